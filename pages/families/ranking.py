"""Step 1: choose what to rank the families on, and read their effects."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Target
from gs_core.features.families import (
    CaneYield,
    FamiliesResult,
    FamiliesSpec,
    family_records,
    propose_traits,
    rankable_traits,
)
from gs_core.features.families.figures import family_effects
from gs_core.runtime.demos import true_values
from gs_core.store.jobs import Job
from gs_core.store.projects import DataVersion, Project
from pages.common.adjustments import transformation_choice
from pages.common.display import DIRECTIONS, decimals_for, downloads, plot, share_column, show_table
from pages.common.facts import facts_of, target_choice
from pages.common.fit_view import fit_view
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched, show_notes_of
from pages.common.loading import phenotypes_of, result_of
from pages.common.messages import code, guarded, show_notes
from pages.common.reading_options import optional_choice, required_area
from pages.common.routes import nothing_yet
from pages.common.run_picker import run_picker
from pages.common.screening import changes_view
from pages.common.session import data_for_new_runs


def rank_families(project: Project) -> None:
    """Ask what to rank the families on, and show the ranking chosen."""
    data = data_for_new_runs(project)
    phenotypes = phenotypes_of(project, data.spec)
    earlier = launched(project, FamiliesSpec)
    if not phenotypes.has("family") and not earlier:
        advice = "Give the role **Family** to the column that names them, or add a pedigree. No markers are needed."
        nothing_yet("No families yet", advice, "data", "Go to Data")
    with st.expander("What to rank on", expanded=not earlier, key=f"rank {len(earlier)}"), guarded():
        last = earlier[0] if earlier else FamiliesSpec(data.spec, ())
        last = last.carried(facts_of(project))
        spec = _choices(project, data, phenotypes, last, f"families {data.id}")
        show_notes_of(project, spec, lambda notes: family_records(spec, phenotypes, notes))
        if launch_button(project, spec, "Rank families"):
            launch_here(project, spec)
    picked = run_picker(project, "families")
    if picked:
        run, _ = picked
        _ranking(project, run)


def _choices(
    project: Project, data: DataVersion, phenotypes: Phenotypes, earlier: FamiliesSpec, key: str
) -> FamiliesSpec:
    """Ask for the traits, their weights and the direction, starting from the `earlier` ranking."""
    cane = None
    if st.toggle(
        "Derive tonnes of cane and sugar per hectare",
        earlier.cane is not None,
        help=explain("Deriving cane and sugar"),
        key=f"{key} cane",
    ):
        cane = _cane(phenotypes, earlier.cane, key)
    known = rankable_traits(phenotypes, cane)
    usual = propose_traits(known, cane, earlier)
    left, right = st.columns(2)
    traits = left.multiselect(
        "Traits", known, usual, help=explain("Several traits"), wrap=True, key=f"{key} traits {known}"
    )
    with right:
        lower_is_better = _is_less_better(project, data, traits, earlier, key)
    weights = {}
    if len(traits) > 1:
        st.caption("A weight is what one unit of the trait is worth. Make it negative where less is better.")
        with st.container(horizontal=True):
            for trait in traits:
                weights[trait] = st.number_input(
                    f"Weight of {code(trait)}",
                    value=earlier.weight_of(trait),
                    format="%g",
                    help=explain("Trait weight"),
                    key=f"{key} weight {trait}",
                )
    spec = replace(earlier.for_traits(traits), data=data.spec, weights=weights, cane=cane)
    if len(traits) == 1:
        with left:
            spec = replace(spec, transformation=transformation_choice(spec.transformation, f"{key} {traits}"))
    return replace(spec, lower_is_better=lower_is_better)


def _is_less_better(project: Project, data: DataVersion, traits: list[str], earlier: FamiliesSpec, key: str) -> bool:
    """Ask for the direction of one trait, which the project remembers, or for that of a weighted sum."""
    usual = earlier.lower_is_better and earlier.traits == tuple(traits)
    if len(traits) == 1:
        before = Target.of(lower_is_better=usual)
        return target_choice(project, data.spec, traits[0], "Direction", f"{key} way {traits}", before).lower_is_better
    direction = st.radio(
        "Direction", DIRECTIONS, int(usual), horizontal=True, help=explain("Direction"), key=f"{key} way"
    )
    return direction == DIRECTIONS[1]


def _cane(phenotypes: Phenotypes, before: CaneYield | None, key: str) -> CaneYield:
    """Ask for the columns and the plot area from which cane and sugar yields are derived."""
    names = {trait: trait for trait in phenotypes.traits}
    st.caption("Cane is stalk number × mean stalk weight × 10 / area. Brix in place of Pol gives all soluble solids.")
    with st.container(horizontal=True):
        stalks = optional_choice("Stalk number", names, before and before.stalks, key, "Choose")
        weight = optional_choice("Mean stalk weight (kg)", names, before and before.stalk_weight, key, "Choose")
        sugar = optional_choice("Pol or Brix (% of cane)", names, before and before.sugar, key, "(none)")
        area = required_area("Plot area (m²)", before.area if before else None, key, "Plot area")
    if stalks is None or weight is None:
        raise InputError(Message("cane.columns_needed"))
    return CaneYield(stalks, weight, area, sugar)


def _ranking(project: Project, run: Job) -> None:
    """Show a run's family effects and its fit."""
    result = result_of(project, run, FamiliesResult)
    summary = result.summary
    spec = summary.spec
    families = result.families
    show_notes(result.notes)
    overruling = changes_view(project, result.set_aside, spec, run.id)
    if overruling:
        launch_here(project, replace(spec, kept=overruling.kept, screened=overruling.screened))
    if summary.can_rank:
        st.caption(
            f"{DIRECTIONS[spec.lower_is_better]}. Effects are deviations from the mean of {summary.mean:.5g}, with "
            f"95% intervals. The heritability of family means is {summary.heritability:.2f}."
        )
        plot(family_effects(families, spec.label), "family_effects")
        number = st.column_config.NumberColumn
        places = decimals_for(families["effect"])
        columns = {
            "rank": "Rank",
            "family": "Family",
            "effect": number("Effect", format=places, help=explain("Family effect")),
            "low": number("95% from", format=places),
            "high": number("to", format=places),
            "reliability": share_column("Reliability"),
            "records": "Records",
            "sites": "Sites",
        }
        show_table(families, columns | {name: number(format="%.4g") for name in families if name not in columns})
        downloads(families, "family effects", spec.label)
        truth = true_values(project, spec.data)
        r = None if truth is None else result.accuracy(truth)
        if r is not None:
            st.caption(f"These data are simulated, so the truth is known. The effects correlate with it at {r:.2f}.")
    st.subheader("The model fitted", anchor=False)
    fit_view(summary)
