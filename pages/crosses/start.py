"""The way from a shortlist to the Crosses page."""

import streamlit as st

from gs_core.features.crosses import CrossesSpec, crosses_from_shortlist, shortlist_parents
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.projects import Project
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.routes import go_to
from pages.common.session import current_data
from pages.shortlists.library import library_of


def offer_crosses(project: Project, shortlist: ShortlistResult) -> None:
    """Show a button that opens the Crosses page with the shortlist's lines and values, if they can be crossed."""
    data = current_data(project)
    if data is None or not shortlist_parents(shortlist):
        return
    if st.button(
        "Plan crosses", icon=":material/join:", help=explain("Plan crosses"), disabled=not project.is_editable
    ):
        draft = project.draft("crosses", CrossesSpec)
        project.save_draft("crosses", crosses_from_shortlist(shortlist, library_of(project), data.spec, draft))
        go_to("crosses", after=str(len(launched(project, CrossesSpec))))
