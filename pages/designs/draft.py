"""The trial that a project is planning, the widgets that edit it, and the way from other pages to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.designs import DesignSpec, EntryList, Site, next_season, started_from
from gs_core.store.projects import Project
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.routes import go_to

DRAFT = "design"
NEXT_STEP = "designs next step"
ENTRY_NOTES = "designs entry notes"


def draft_of(project: Project) -> DesignSpec:
    """Give the trial that is being planned, or else an empty one for the next season."""
    first_site = Site(tr("Site {number}", number=1))
    return project.draft(DRAFT, DesignSpec) or DesignSpec(
        name=tr("Trial"), sites=(first_site,), year=_next_season(project)
    )


def _next_season(project: Project) -> int:
    facts = facts_of(project)
    if not facts.version:
        return next_season()
    years = facts.snapshot_of(facts.version).plots.labels["year"].dropna().unique()
    return next_season(int(year) for year in years)


def edit(project: Project, change: Callable[[DesignSpec], DesignSpec]) -> None:
    """Change the draft as it now stands, so that what somebody else has changed meanwhile is kept."""
    project.save_draft(DRAFT, change(draft_of(project)))


def bound(project: Project, name: str, value: object, change: Callable[[DesignSpec, Any], DesignSpec]) -> dict:
    """Give the arguments that make a widget show a `value` of the draft, and apply `change` with what is entered."""
    key = f"{project.id} design {name}"
    # Setting a widget to the value that it has would wipe out what is being typed into it.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def store() -> None:
        edit(project, lambda spec: change(spec, st.session_state[key]))

    return {"key": key, "on_change": store, "disabled": not project.is_editable}


def bound_field(project: Project, spec: DesignSpec, field: str) -> dict:
    """Give the arguments that bind a widget to one field of the draft."""
    return bound(project, field, getattr(spec, field), lambda draft, value: replace(draft, **{field: value}))


def open_next(step: str) -> None:
    """Have the page open this step when it is next drawn."""
    st.session_state[NEXT_STEP] = step


def start_trial(project: Project, listed: EntryList, name: str) -> None:
    """Replace the draft's entries with these, as a new trial of this name for the next season."""
    year = _next_season(project)
    edit(project, lambda spec: replace(started_from(spec, listed, name), year=max(spec.year, year)))
    st.session_state[ENTRY_NOTES] = listed.notes
    open_next("entries")


def offer_trial(project: Project, entries: Callable[[], EntryList], name: str) -> None:
    """Show a button that opens the Designs page with these entries."""
    label = phrase("Plan a trial")
    if st.button(tr(label), icon=":material/grid_view:", help=explain(label), disabled=not project.is_editable):
        start_trial(project, entries(), name)
        go_to("designs")
