"""How each trait's plots are adjusted, for every page that fits them."""

from collections.abc import Iterable

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.trials import (
    Adjustment,
    Transformation,
    TrialsSpec,
    adjustments_by_trait,
)
from gs_core.store.projects import Project
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.messages import show_notes

TRANSFORMATIONS: dict[Transformation, str] = {
    "none": phrase("None"),
    "sqrt": phrase("Square root"),
    "log": phrase("Log(1 + value)"),
}


def latest_adjustments(project: Project) -> dict[str, Adjustment]:
    """The adjustment with which each trait was last fitted on the Trials page. The trait fitted last comes last."""
    return adjustments_by_trait(launched(project, TrialsSpec), facts_of(project))


def show_changed_exclusions(project: Project, traits: Iterable[str]) -> None:
    """Tell of these traits' excluded plots that have a new value in the latest data, or are no longer there."""
    facts = facts_of(project)
    show_notes(note for trait in traits for note in facts.excluded(trait).notes)


def transformation_choice(before: Transformation, key: str) -> Transformation:
    """Ask which scale the trait is to be fitted on."""
    return st.selectbox(
        tr("Transformation"),
        TRANSFORMATIONS,
        list(TRANSFORMATIONS).index(before),
        lambda transformation: tr(TRANSFORMATIONS[transformation]),
        help=explain("Transformation"),
        key=f"{key} transformation",
    )
