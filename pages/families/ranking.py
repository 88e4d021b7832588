"""Step 1: choose what to rank the families on, and read their effects."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr, trait_word
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.plain import content_key
from gs_core.domain.traits import MORE, Target
from gs_core.features.families import (
    GAIN_OVER_CHECKS,
    CaneYield,
    FamiliesResult,
    FamiliesSpec,
    check_rows,
    exclusion_notes,
    family_records,
    lost_choice_notes,
    propose_traits,
    propose_weight,
    rankable_traits,
    updated_families,
    weight_notes,
    with_checks_pinned,
)
from gs_core.features.families.figures import family_effects
from gs_core.runtime.demos import true_values
from gs_core.store.jobs import Job
from gs_core.store.projects import DataVersion, Project
from pages.common.adjustments import show_changed_exclusions, transformation_choice
from pages.common.display import DIRECTIONS, decimals_for, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.facts import facts_of, present_of, target_choice
from pages.common.fit_view import fit_view
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched, show_notes_of
from pages.common.loading import phenotypes_of, result_of
from pages.common.messages import code, for_page, guarded, show_notes
from pages.common.reading_options import optional_choice, required_area
from pages.common.routes import nothing_yet
from pages.common.run_picker import run_picker
from pages.common.screening import changes_view
from pages.common.session import data_for_new_runs


def rank_families(project: Project) -> None:
    """Ask what to rank the families on, and show the ranking chosen."""
    data = data_for_new_runs(project)
    phenotypes = phenotypes_of(project, data.spec.at_family_stage)
    earlier = launched(project, FamiliesSpec)
    if not phenotypes.has("family") and not earlier:
        advice = tr("Give the role **Family** to the column that names them, or add a pedigree. No markers are needed.")
        nothing_yet(tr("No families yet"), advice, "data", tr("Go to Data"))
    facts = facts_of(project)
    # The form starts from the newest ranking, which is the first, updated to the present data's trait names.
    last = (earlier[0] if earlier else FamiliesSpec(data.spec, ())).carried(facts)
    lost = lost_choice_notes(last, phenotypes)
    show_notes(lost)
    form = st.expander(
        tr("What to rank on"), expanded=not earlier or bool(lost), key=f"rank {len(earlier)} {bool(lost)}"
    )
    with form, guarded():
        spec = _ask_spec(project, data, phenotypes, last, f"families {data.id} {content_key(data.spec.trial_set)}")
        show_notes(weight_notes(spec, facts))
        _show_exclusions(project, spec)
        show_notes_of(project, spec, lambda notes: family_records(spec, phenotypes, notes))
        if launch_button(project, spec, tr("Rank families")):
            launch_here(project, spec)
    picked = run_picker(project, "families")
    if picked:
        run, _ = picked
        _show_ranking(project, run)


def _ask_spec(
    project: Project, data: DataVersion, phenotypes: Phenotypes, earlier: FamiliesSpec, key: str
) -> FamiliesSpec:
    """Ask for the traits, their weights and the direction, starting from the `earlier` ranking."""
    cane = None
    if st.toggle(
        tr("Derive tonnes of cane and sugar per hectare"),
        earlier.cane is not None,
        help=explain("Deriving cane and sugar"),
        key=f"{key} cane",
    ):
        cane = _ask_cane_columns(phenotypes, earlier.cane, key)
    known = rankable_traits(phenotypes, cane)
    usual = propose_traits(known, cane, earlier)
    left, right = st.columns(2)
    traits = left.multiselect(
        tr("Traits"), known, usual, trait_word, help=explain("Several traits"), wrap=True, key=f"{key} traits {known}"
    )
    with right:
        target = _ask_target(project, data, traits, earlier, key)
    weights = {}
    if len(traits) > 1:
        st.caption(tr("A weight is what one unit of the trait is worth. Make it negative where less is better."))
        with st.container(horizontal=True):
            for trait in traits:
                proposed = propose_weight(trait, earlier, facts_of(project), lower_is_better=target.lower_is_better)
                weights[trait] = st.number_input(
                    tr("Weight of {trait}", trait=code(trait_word(trait))),
                    value=proposed,
                    format="%g",
                    help=explain("Trait weight"),
                    key=f"{key} weight {trait}",
                )
    spec = replace(earlier.for_traits(traits), data=data.spec, weights=weights, cane=cane)
    if len(traits) == 1:
        with left:
            spec = replace(spec, transformation=transformation_choice(spec.transformation, f"{key} {traits}"))
    return spec.with_target(target)


def _ask_target(project: Project, data: DataVersion, traits: list[str], earlier: FamiliesSpec, key: str) -> Target:
    """Ask for the target of one trait, which the project remembers, or for the direction of a weighted sum."""
    if len(traits) == 1:
        usual = earlier.target if earlier.traits == tuple(traits) else MORE
        return target_choice(project, data.spec, traits[0], tr("Direction"), f"{key} way {traits}", usual)
    index = int(len(earlier.traits) > 1 and earlier.lower_is_better)
    direction = st.radio(
        tr("Direction"), DIRECTIONS, index, tr, horizontal=True, help=explain("Direction"), key=f"{key} way"
    )
    return Target.of(lower_is_better=direction == DIRECTIONS[1])


def _show_exclusions(project: Project, spec: FamiliesSpec) -> None:
    """Say how many plots of the ranked traits the user has excluded."""
    if spec.data.excluded:
        for note in exclusion_notes(spec, phenotypes_of(project, spec.data)):
            st.caption(for_page(note))


def _ask_cane_columns(phenotypes: Phenotypes, before: CaneYield | None, key: str) -> CaneYield:
    """Ask for the columns and the plot area from which cane and sugar yields are derived."""
    names = {trait: trait for trait in phenotypes.traits}
    st.caption(
        tr("Cane is stalk number × mean stalk weight × 10 / area. Brix in place of Pol gives all soluble solids.")
    )
    with st.container(horizontal=True):
        stalks = optional_choice(tr("Stalk number"), names, before and before.stalks, key, tr("Choose"))
        weight = optional_choice(tr("Mean stalk weight (kg)"), names, before and before.stalk_weight, key, tr("Choose"))
        sugar = optional_choice(tr("Pol or Brix (% of cane)"), names, before and before.sugar, key, tr("(none)"))
        area = required_area(tr("Plot area (m²)"), before.area if before else None, key, "Plot area")
    if stalks is None or weight is None:
        raise InputError(Message("cane.columns_needed"))
    return CaneYield(stalks, weight, area, sugar)


def _show_ranking(project: Project, run: Job) -> None:
    """Show a run's family effects and its fit."""
    result = result_of(project, run, FamiliesResult)
    summary = result.summary
    spec = summary.spec
    families = result.families
    effects_on = {f"effect on {trait}": tr("effect on {trait}", trait=trait) for trait in spec.traits}
    table = with_checks_pinned(result, families).rename(columns=effects_on)
    facts = facts_of(project)
    show_notes([*result.notes, *weight_notes(spec, facts)])
    _show_exclusions(project, spec)
    show_changed_exclusions(project, spec.carried(facts).measured_traits)
    # This lists what the screening changed. If the user overrules it, the ranking is run again.
    overruling = changes_view(project, result.set_aside, spec, run.id)
    if overruling:
        overruled = replace(spec, kept=overruling.kept, screened=overruling.screened)
        launch_here(project, updated_families(overruled, present_of(project)))
    if summary.can_rank:
        st.caption(
            tr(
                "{description} Effects are deviations from the mean of {mean:.5g}, with 95% intervals. The "
                "heritability of family means is {heritability:.2f}.",
                description=for_page(spec.target.description),
                mean=summary.mean,
                heritability=summary.heritability,
            )
        )
        figure = family_effects(families, spec.label, check_rows(result), summary.target_of_effects.optimum)
        plot(figure, "family_effects")
        number = st.column_config.NumberColumn
        places = decimals_for(families["effect"])
        columns = {
            "rank": tr("Rank"),
            "family": tr("Family"),
            "entry_type": tr("Entry type"),
            "status": tr("Status"),
            "last_year": number(tr("Last grown"), format="%d"),
            "effect": number(tr("Effect"), format=places, help=explain("Family effect")),
            GAIN_OVER_CHECKS: number(tr("Gain over checks"), format=places),
            "low": number(tr("95% from"), format=places),
            "high": number(tr("to"), format=places),
            "reliability": share_column(tr("Reliability")),
            "records": tr("Records"),
            "sites": tr("Sites"),
        }
        columns = {name: column for name, column in columns.items() if name in table}
        show_table(table, columns | {name: number(format="%.4g") for name in table if name not in columns})
        downloads(table, tr("family effects"), trait_word(spec.label))
        truth = true_values(project, spec.data)
        r = None if truth is None else result.accuracy(truth)
        if r is not None:
            st.caption(
                tr("These data are simulated, so the truth is known. The effects correlate with it at {r:.2f}.", r=r)
            )
    st.subheader(tr("The model fitted"), anchor=False)
    fit_view(summary)
