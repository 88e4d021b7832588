"""The way from a shortlist to the Crosses page."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.crosses import CrossesSpec, crosses_from_shortlist, shortlist_parents
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.hand_over import state_of
from gs_core.store.projects import Project
from gs_core.store.shortlists import Shortlist, shortlists_of
from pages.common.facts import present_of
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.routes import go_to
from pages.common.session import current_data
from pages.shortlists.library import library_of, worked_out


def offer_crosses(project: Project, shortlist: ShortlistResult) -> None:
    """Show a button that opens the Crosses page with the shortlist's lines and values, if they can be crossed."""
    data = current_data(project)
    if data is None or not shortlist_parents(shortlist):
        return
    if st.button(
        tr("Plan crosses"), icon=":material/join:", help=explain("Plan crosses"), disabled=not project.is_editable
    ):
        draft = project.draft("crosses", CrossesSpec)
        spec = crosses_from_shortlist(shortlist, library_of(project), data.spec, draft)
        if stored := _working_copy_that_gives(project, shortlist):
            spec = replace(spec, shortlist=stored.id, shortlist_state=state_of(stored, present_of(project)))
        project.save_draft("crosses", spec)
        go_to("crosses", after=str(len(launched(project, CrossesSpec))))


def _working_copy_that_gives(project: Project, shown: ShortlistResult) -> Shortlist | None:
    """Find the shortlist that is open, unless it shows a saved version that differs from its working copy."""
    same_rules = [shortlist for shortlist in shortlists_of(project) if shortlist.spec == shown.summary.spec]
    opened = st.query_params.get("shortlist")
    shortlist = next((shortlist for shortlist in same_rules if opened in (shortlist.id, None)), None)
    if shortlist and worked_out(project, shortlist.spec).fingerprint == shown.fingerprint:
        return shortlist
    return None
