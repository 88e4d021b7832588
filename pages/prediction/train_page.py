"""The Train page: choose traits, families, models and a validation, and start the run."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.traits import Target
from gs_core.features.data import Dataset, DataSpec, lost_trait_notes
from gs_core.features.prediction import (
    Adjustment,
    ModelChoice,
    PredictionSpec,
    ValidationOffer,
    candidate_families,
    device_offer,
    device_title,
    helper_offer,
    model_offer,
    preview_of,
    proposed_spec,
    proposed_traits,
    training_adjustments,
    validation_offer,
    with_scheme_chosen,
)
from gs_core.store.projects import Project
from pages.common.adjustments import latest_adjustments, show_changed_exclusions
from pages.common.caching import cached
from pages.common.drafts import keep_edits
from pages.common.facts import facts_of, target_choice
from pages.common.glossary import explain
from pages.common.launching import launch_button
from pages.common.loading import dataset_of, once_for
from pages.common.messages import code, for_page, guarded, literal, show_notes
from pages.common.options import family_choice
from pages.common.routes import go_to
from pages.common.session import data_for_new_runs, require_project
from pages.markers.choices import predictor_choice
from pages.prediction.model_choice import model_choices
from pages.prediction.set_aside_records import kept_records, offer_to_keep, plain_adjustment
from pages.prediction.validation_choice import decision_choice, validation_choice

Families = tuple[str, ...] | None
devices_here = cached(1, phrase("Looking for a GPU..."))(device_offer)


def trait_choice(
    project: Project, data: DataSpec, dataset: Dataset, earlier: PredictionSpec, key: str
) -> dict[str, Target]:
    """Ask for the traits, and return each with its target. An earlier trait that the data no longer give is named."""
    show_notes(lost_trait_notes(dataset.phenotypes, earlier.traits))
    left, right = st.columns(2)
    traits = left.multiselect(
        tr("Traits to predict"),
        dataset.phenotypes.traits,
        default=proposed_traits(dataset, earlier.traits),
        wrap=True,
        help=explain("Traits to predict"),
        key=f"{key} traits",
    )
    with right:
        return {
            trait: target_choice(project, data, trait, code(trait), f"{key} way {trait}", earlier.target(trait))
            for trait in traits
        }


def families_choice(dataset: Dataset, earlier: PredictionSpec, key: str) -> tuple[Families, Families]:
    """Ask for the families to train on and those to rank, if there are several. None stands for all."""
    families = candidate_families(dataset)
    if len(families) <= 1:
        return None, None
    about = explain("Choosing families")
    left, right = st.columns(2)
    with left:
        to_train_on = family_choice(tr("Families to train on"), families, earlier.train_families, key, about)
    with right:
        to_rank = family_choice(tr("Families to rank"), families, earlier.rank_families, key, about)
    return to_train_on, to_rank


def adjustment_choice(
    project: Project, dataset: Dataset, traits: tuple[str, ...], earlier: PredictionSpec, key: str
) -> tuple[bool, dict[str, Adjustment]]:
    """Ask whether to train on each trial's BLUEs. Returns the answer, and each trait's adjustment."""
    use_design = True
    if dataset.phenotypes.has_design:
        label = phrase("Train on each trial's BLUEs")
        use_design = st.toggle(tr(label), value=earlier.use_design, help=explain(label), key=f"{key} design")
    if dataset.phenotypes.has_design and use_design:
        latest = latest_adjustments(project)
        adjustments = {trait: latest.get(trait, Adjustment()) for trait in traits}
        described = "; ".join(
            tr("{trait} for {terms}", trait=code(trait), terms=for_page(adjustments[trait].description))
            for trait in traits
        )
        st.caption(
            tr("Adjusted as on the Trials page, and weighted by their precision: {described}.", described=described)
        )
        show_changed_exclusions(project, traits)
    else:
        adjustments = {
            trait: plain_adjustment(dataset.phenotypes, trait, earlier.adjustments.get(trait, Adjustment()), key)
            for trait in traits
        }
    return use_design, adjustments


def helper_choice(
    dataset: Dataset, traits: tuple[str, ...], models: tuple[ModelChoice, ...], earlier: PredictionSpec, key: str
) -> tuple[str, ...]:
    """Ask for helper traits, if a chosen model can use them."""
    offered = helper_offer(dataset, traits, models)
    if offered is None:
        return ()
    helpers = st.multiselect(
        tr("Helper traits"),
        offered,
        default=[trait for trait in earlier.helpers if trait in offered],
        help=explain("Helper traits"),
        placeholder=tr_as("traits", "None"),
        key=f"{key} helpers",
    )
    return tuple(helpers)


def with_device_and_seed(spec: PredictionSpec, earlier: PredictionSpec, key: str) -> PredictionSpec:
    """Ask for the device and the seed, and put them in the spec."""
    left, right, _ = st.columns([2, 1, 2])
    devices = devices_here()
    device = left.selectbox(
        tr("Device"),
        devices.names,
        format_func=lambda kind: tr("Automatic") if kind == "auto" else device_title(devices.names[kind]),
        help=explain("Device"),
        key=f"{key} device",
    )
    seed = right.number_input(
        tr("Seed"), min_value=0, max_value=2**31, value=earlier.seed, help=explain("Seed"), key=f"{key} seed"
    )
    if devices.advice:
        st.info(devices.advice.worded("page"), icon=":material/memory:")
    return replace(spec, device=device, seed=seed)


def show_plan(draft: PredictionSpec, offer: ValidationOffer) -> None:
    """Say which models will be fitted and how they will be tested, so that the experts' section can stay closed."""
    validation = draft.validation
    if validation is None:
        test = tr("The ranking will not be tested, so nothing will tell you how far to trust it.")
    elif validation.folds:
        test = tr("The ranking will be tested on your own folds.")
    else:
        test = offer.meaning(validation.scheme).worded("page")
    with st.container(border=True, gap="xsmall"):
        titles = ", ".join(choice.key.title for choice in draft.models)
        st.markdown(tr("**Fitted with:** {models}", models=literal(titles or tr("no model"))))
        st.markdown(tr("**The test:** {test}", test=test))


def train_page() -> None:
    """Gather a prediction spec, keep it as the user's draft, show what it would do, and offer to launch it."""
    st.title(tr("Train"), anchor=False)
    project = require_project()
    data = data_for_new_runs(project)
    dataset = dataset_of(project, data.spec)
    key = f"train {data.id}"
    earlier = project.draft("train", PredictionSpec) or proposed_spec(data.spec, dataset)
    earlier = earlier.in_present_names(facts_of(project))

    targets = trait_choice(project, data.spec, dataset, earlier, key)
    traits = tuple(targets)
    decision_place = st.container()
    train_families, rank_families = families_choice(dataset, earlier, key)
    use_design, adjustments = adjustment_choice(project, dataset, traits, earlier, key)
    set_aside_place = st.container()
    plan_place = st.container()

    experts = st.expander(tr("For experts: models, validation and seed"), icon=":material/tune:", key=f"{key} experts")
    with experts:
        st.subheader(tr("Models"), anchor=False)
        models = model_choices(model_offer(dataset, traits), earlier.models, key)
        helpers = helper_choice(dataset, traits, models, earlier, key)
        predictors, fixed_markers = predictor_choice(dataset, earlier, models, key)
    unvalidated = PredictionSpec(
        data=data.spec,
        traits=traits,
        models=models,
        train_families=train_families,
        rank_families=rank_families,
        use_design=use_design,
        adjustments=training_adjustments((*traits, *helpers), adjustments, kept_records(project)),
        helpers=helpers,
        predictors=predictors,
        fixed_markers=fixed_markers,
    ).with_targets(targets)

    with guarded(st.bottom):
        offer = once_for(project, ("validation offer", unvalidated), lambda: validation_offer(unvalidated, dataset))
        with decision_place:
            decision_choice(offer, earlier.validation, key)
        with experts:
            st.subheader(tr("Validation"), anchor=False)
            validation = validation_choice(project, offer, earlier.validation, key)
            draft = with_device_and_seed(replace(unvalidated, validation=validation), earlier, key)
        with plan_place:
            show_plan(draft, offer)
        # The draft keeps the scheme auto, so that it goes on following the data and the families chosen.
        keep_edits(project, "train", draft, key)
        spec = once_for(project, ("chosen", draft), lambda: with_scheme_chosen(draft, dataset))
        preview = once_for(project, ("preview", spec), lambda: preview_of(spec, dataset, project.files))
        with set_aside_place:
            offer_to_keep(project, preview.set_aside, key)
        show_notes(preview.notes)
        about = for_page(preview.about)
        if preview.notes:
            about = tr("**See the note at the foot of the page.**") + " " + about
        with st.bottom:
            if launch_button(project, spec, tr("Start training"), about):
                project.save_draft("train", draft)
                project.launch(spec)
                go_to("jobs")


train_page()
