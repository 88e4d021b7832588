from dataclasses import replace

import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.data import Dataset
from gs_core.features.prediction import (
    CATALOGUE,
    CUDA_ADVICE,
    CUDA_COMMAND,
    SEVERAL_TRAITS,
    Adjustment,
    PredictionSpec,
    available_devices,
    has_classes,
    has_idle_card,
    line_table,
    preview_of,
    proposed_spec,
    suited_scheme,
    with_scheme_chosen,
)
from pages.common.display import DIRECTIONS
from pages.common.glossary import explain
from pages.common.launching import launch_button
from pages.common.loading import dataset_of, once_for
from pages.common.messages import code, guarded, literal, show_notes
from pages.common.options import family_choice
from pages.common.routes import go_to
from pages.common.session import data_caption, require_data, require_project
from pages.markers.choices import predictor_choice
from pages.prediction.model_choice import model_choices
from pages.prediction.set_aside_records import offer_to_keep, plain_adjustment, with_kept_records
from pages.prediction.validation_choice import further_checks, validation_choice
from pages.trials.settings import latest_adjustments

devices_here = st.cache_resource(show_spinner="Looking for a GPU...")(available_devices)


def trait_choice(dataset: Dataset, earlier: PredictionSpec, key: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The traits, and those of them of which less is better."""
    known = dataset.phenotypes.traits
    left, right = st.columns(2)
    usual = [trait for trait in earlier.traits if trait in known] or known[:1]
    traits = left.multiselect(
        "Traits to predict", known, usual, wrap=True, help=explain("Traits to predict"), key=f"{key} traits"
    )
    lower = []
    for trait in traits:
        at = int(trait in earlier.lower_is_better)
        if (
            right.radio(
                code(trait), DIRECTIONS, at, horizontal=True, help=explain("Direction"), key=f"{key} way {trait}"
            )
            == DIRECTIONS[1]
        ):
            lower.append(trait)
    return tuple(traits), tuple(lower)


st.title("Train", anchor=False)
project = require_project()
data = require_data(project)
dataset, key = dataset_of(project, data.spec), f"train {data.id}"
earlier = project.draft("train", PredictionSpec) or proposed_spec(data.spec, dataset)
data_caption(project, data)

traits, lower_is_better = trait_choice(dataset, earlier, key)
lines = line_table(dataset)
families = sorted(set(lines.loc[lines["entry_type"] == CANDIDATE, "family"]), key=natural_order)
train_families = rank_families = None
if len(families) > 1:
    left, right = st.columns(2)
    with left:
        train_families = family_choice(
            "Families to train on", families, earlier.train_families, key, explain("Choosing families")
        )
    with right:
        rank_families = family_choice(
            "Families to rank", families, earlier.rank_families, key, explain("Choosing families")
        )

use_design, adjustments = True, {}
if dataset.phenotypes.has_design:
    label = "Train on each trial's BLUEs"
    use_design = st.toggle(label, earlier.use_design, help=explain(label), key=f"{key} design")
if dataset.phenotypes.has_design and use_design:
    latest = latest_adjustments(project)
    adjustments = {trait: latest.get(trait, Adjustment()) for trait in traits}
    described = "; ".join(f"{code(trait)} for {literal(str(adjustment))}" for trait, adjustment in adjustments.items())
    st.caption(f"Adjusted as on the Trials page, and weighted by their precision: {described}.")
else:
    for trait in traits:
        before = earlier.adjustments.get(trait, Adjustment())
        adjustments[trait] = plain_adjustment(dataset.phenotypes, trait, before, key)
set_aside_place = st.container()

st.subheader("Models", anchor=False)
records = dataset.phenotypes.records_of(traits[0]) if traits else dataset.phenotypes.records
facts = {"traits": len(traits) > 1, "classes": has_classes(records)}
sizes = records["line"].nunique(), len(dataset.genotypes.markers) if dataset.genotypes else 0, len(records)
offers = dataset.offers | {name for name, holds in facts.items() if holds}
models = model_choices(offers, earlier.models, lambda entry, settings: entry.seconds(*sizes, settings), key)
helpers: list[str] = []
if any(SEVERAL_TRAITS in CATALOGUE[choice.name].abilities for choice in models):
    others = [trait for trait in dataset.phenotypes.traits if trait not in traits]
    usual = [trait for trait in earlier.helpers if trait in others]
    helpers = st.multiselect(
        "Helper traits", others, usual, help=explain("Helper traits"), placeholder="None", key=f"{key} helpers"
    )

predictors, fixed_markers = predictor_choice(dataset, earlier, models, key)

spec = PredictionSpec(
    data.spec,
    traits,
    models,
    lower_is_better,
    train_families,
    rank_families,
    use_design=use_design,
    adjustments={name: with_kept_records(project, adjustments.get(name, Adjustment())) for name in (*traits, *helpers)},
    helpers=tuple(helpers),
    predictors=predictors,
    fixed_markers=fixed_markers,
)

st.subheader("Validation", anchor=False)
with guarded(st.bottom):
    n_families = len(set(train_families or families) - {""})
    suited = once_for(project, ("scheme", spec), lambda: suited_scheme(spec, dataset))
    validation = validation_choice(project, dataset, earlier.validation, suited, n_families, key)
    validation = validation and further_checks(
        validation,
        earlier.validation,
        suited,
        key,
        has_helpers=bool(helpers),
        has_map=dataset.marker_map is not None and predictors.kind == "snps",
    )

    left, right, _ = st.columns([2, 1, 2])
    devices = {device.kind: device.name for device in devices_here()}
    device = left.selectbox(
        "Device", devices, format_func=devices.__getitem__, help=explain("Device"), key=f"{key} device"
    )
    seed = right.number_input("Seed", 0, 2**31, earlier.seed, help=explain("Seed"), key=f"{key} seed")
    if has_idle_card(devices_here()):
        st.info(f"{CUDA_ADVICE} `{CUDA_COMMAND}` and start Winnow again.", icon=":material/memory:")

    # The draft keeps the scheme auto, so that it goes on following the data and the families chosen.
    project.save_draft("train", draft := replace(spec, validation=validation, seed=seed, device=device))
    spec = once_for(project, ("chosen", draft), lambda: with_scheme_chosen(draft, dataset))
    expected = once_for(project, ("preview", spec), lambda: preview_of(spec, dataset, project.files))
    with set_aside_place:
        offer_to_keep(project, expected.set_aside, key)
    show_notes(expected.notes)
    about = f"**See the note at the foot of the page.** {expected.about}" if expected.notes else expected.about
    with st.bottom:
        if launch_button(project, spec, "Start training", about):
            project.launch(spec)
            go_to("jobs")
