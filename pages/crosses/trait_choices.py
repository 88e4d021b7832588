"""The choice of what crosses are ranked on: traits with their targets and weights, or a shortlist's index."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.crosses import (
    CrossesProposal,
    CrossesSpec,
    label_in_words,
    signed,
    source_in_words,
    without_shortlist,
)
from gs_core.features.data import DataSpec, lost_trait_notes
from gs_core.store.projects import Project
from pages.common.adjustments import latest_adjustments, show_changed_exclusions
from pages.common.display import show_table
from pages.common.facts import target_choice
from pages.common.glossary import explain
from pages.common.messages import code, show_notes


def trait_choices(
    project: Project, data: DataSpec, phenotypes: Phenotypes, proposal: CrossesProposal, key: str
) -> CrossesSpec:
    """Ask for one trait and its target, or for several traits with their targets and weights."""
    show_notes(lost_trait_notes(phenotypes, proposal.spec.weights))
    left, right = st.columns(2)
    traits = left.multiselect(
        tr("Traits"), phenotypes.traits, proposal.traits, help=explain("Several traits"), wrap=True, key=f"{key} traits"
    )
    if not traits:
        raise InputError(Message("crosses.no_trait"))
    show_changed_exclusions(project, traits)
    if len(traits) == 1:
        (trait,) = traits
        with right:
            label = tr("Direction")
            target = target_choice(project, data, trait, label, f"{key} way {trait}", proposal.targets[trait])
        return proposal.for_traits({trait: signed(1.0, target.direction)}, {trait: target}, latest_adjustments(project))

    st.caption(
        tr(
            "A weight is what one unit of the trait is worth, and is negative where less is better. With an optimum, "
            "it is what one unit of distance costs. A trait that you add starts with the weight that makes its SD "
            "count as 1."
        )
    )
    weights = {}
    targets = {}
    for trait in traits:
        left, right = st.columns(2)
        with right:
            label = tr("Direction of {trait}", trait=code(trait))
            targets[trait] = target_choice(project, data, trait, label, f"{key} way {trait}", proposal.targets[trait])
        weights[trait] = left.number_input(
            tr("Weight of {trait}", trait=code(trait)),
            value=proposal.index_weight(trait, phenotypes),
            format="%g",
            help=explain("Trait weight"),
            # A new direction gives the weight its sign anew.
            key=f"{key} weight {trait} {proposal.targets[trait].direction}",
        )
    spec = proposal.for_traits(weights, targets, latest_adjustments(project))
    against = [trait for trait in traits if targets[trait].optimum is None]
    against = [trait for trait in against if weights[trait] != signed(weights[trait], targets[trait].direction)]
    if against:
        show_notes([Message("crosses.weight_against_direction", traits=against)])
    return spec


def show_shortlist_index(project: Project, spec: CrossesSpec) -> None:
    """Show the columns that a shortlist handed over, and offer to choose traits in their place."""
    st.caption(tr("The values come from the shortlist's own models, environments and candidates, on the present data."))
    rows = [
        {
            "trait": label_in_words(column.label),
            "target": column.target.description,
            "weight": spec.weights[column.label] if len(spec.columns) > 1 else None,
            "source": source_in_words(column),
        }
        for column in spec.columns
    ]
    weight = st.column_config.NumberColumn(tr("Weight"), format="%.4g", help=explain("Trait weight"))
    show_table(
        pd.DataFrame(rows),
        {"trait": tr("Trait"), "target": tr("Direction"), "weight": weight, "source": tr("Values from")},
    )
    if st.button(tr("Choose other traits"), help=explain("Choose other traits"), disabled=not project.is_editable):
        project.save_draft("crosses", without_shortlist(spec))
        st.rerun()
