"""The choices for an analysis over the seasons, and its button."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import lost_trait_notes
from gs_core.features.seasons import MOST_FACTORS, SeasonsSpec, propose_seasons, propose_traits
from gs_core.store.projects import DataVersion, Project
from pages.common.adjustments import latest_adjustments
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import phenotypes_of
from pages.common.messages import guarded, show_notes


def launch_form(project: Project, data: DataVersion) -> None:
    """Ask for the traits and the few settings, starting from the last run's, and offer to analyse the seasons."""
    facts = facts_of(project)
    earlier = next(iter(launched(project, SeasonsSpec)), None)
    key = f"seasons {data.id} {len(project.jobs())}"
    with st.expander(tr("Analyse the seasons"), expanded=not earlier, key=key), guarded():
        st.caption(
            tr(
                "Each trial is fitted by its design, with any correction last chosen on Trials. All years and "
                "locations then go into one model. Checks, targets and regions are those that you have stated on the "
                "Data page."
            )
        )
        phenotypes = phenotypes_of(project, data.spec)
        earlier_traits = [facts.trait_name(trait) for trait in earlier.adjustments] if earlier else []
        show_notes(lost_trait_notes(phenotypes, earlier_traits))
        proposed = propose_traits(phenotypes, earlier_traits)
        left, middle, right = st.columns([3, 1, 1.4], vertical_alignment="bottom")
        traits = left.multiselect(tr("Traits"), phenotypes.traits, proposed, wrap=True, key=f"{key} traits")
        spec = propose_seasons(data.spec, phenotypes, traits, facts, latest_adjustments(project))
        usual = earlier or spec
        factors = middle.number_input(
            tr("Factors"), 0, MOST_FACTORS, usual.factors, help=explain("Factors"), key=f"{key} factors"
        )
        uses_relatives = usual.uses_relatives
        if data.spec.can_train:
            label = phrase("Use markers and pedigree")
            uses_relatives = right.toggle(tr(label), uses_relatives, help=explain(label), key=f"{key} relatives")
        spec = replace(spec, factors=factors, uses_relatives=uses_relatives)
        if launch_button(project, spec, tr("Analyse seasons")):
            launch_here(project, spec)
