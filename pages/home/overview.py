"""The open project's season, analyses and open decisions, side by side."""

import streamlit as st

from gs_core.domain.messages import Message, phrase, tr
from gs_core.store.overview import Awaited, awaited, latest_analyses, latest_season
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from pages.common.facts import facts_of
from pages.common.loading import phenotypes_of
from pages.common.messages import for_page, guarded
from pages.common.routes import RESULT_PAGES, page
from pages.common.session import current_data
from pages.common.staleness import staleness_of

# By the kind of thing awaited: the page on which it is settled, and the words of the link to it.
SETTLED_ON = {
    "data": ("data", phrase("Confirm or discard them")),
    "meeting": ("advancement", phrase("Go to the meeting")),
    "shortlist": ("shortlists", phrase("Go to the list")),
    "field book": ("designs", phrase("Go to the books")),
}


def overview(project: Project) -> None:
    """Draw where a project stands, with a link to each thing that is named."""
    season, analysed, waiting = st.columns(3, gap="medium")
    with season, st.container(gap="xsmall"), guarded():
        st.markdown(f"**:material/calendar_month: {tr('Latest season')}**")
        _season(project)
    with analysed, st.container(gap="xsmall"), guarded():
        st.markdown(f"**:material/analytics: {tr('Analysed')}**")
        _analyses(project)
    with waiting, st.container(gap="xsmall"), guarded():
        st.markdown(f"**:material/hourglass_top: {tr('Waiting for you')}**")
        _waiting(project)


def _season(project: Project) -> None:
    data = current_data(project)
    if data is None or not data.spec.phenotypes:
        st.caption(tr("No field records are confirmed yet."))
        return
    st.markdown(for_page(latest_season(phenotypes_of(project, data.spec))))


def _analyses(project: Project) -> None:
    """Link to the pages that have results, and count the runs that an update would repeat."""
    runs = latest_analyses(project)
    if not runs:
        st.caption(tr("Nothing is analysed yet."))
        return
    with st.container(horizontal=True, gap="xsmall"):
        for route in dict.fromkeys(RESULT_PAGES[run.kind][0] for run in runs):
            st.page_link(page(route))
    stale = staleness_of(project).runs_to_update()
    if stale:
        st.markdown(f":material/history: {for_page(Message('overview.out_of_date', count=len(stale)))}")
        st.text("\n".join(run_title(run) for run in stale))
    else:
        st.caption(tr("All results in use are up to date."))


def _waiting(project: Project) -> None:
    """Say what is awaited, with a link to the first item of each kind."""
    items = awaited(project, facts_of(project))
    if not items:
        st.caption(tr("Nothing awaits a decision."))
    for kind, (route, label) in SETTLED_ON.items():
        of_kind = [item for item in items if item.kind == kind]
        if of_kind:
            st.markdown(" ".join(for_page(item.about) for item in of_kind))
            st.page_link(page(route), label=tr(label), query_params=_address_of(of_kind[0]))


def _address_of(item: Awaited) -> dict[str, str]:
    """Give the parameters with which a page opens on this very item."""
    if item.kind == "field book":
        return {"step": "books", "book": item.key}
    return {item.kind: item.key} if item.key else {}
