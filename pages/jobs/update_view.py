"""What is out of date in the whole project, and what its latest update moved."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from gs_core.store.shortlists import shortlists_of
from gs_core.store.updating import finished_successor, latest_update
from pages.common.messages import code, guarded
from pages.common.staleness import mark_out_of_date, show_what_moved, staleness_of
from pages.shortlists.updated import show_shortlist_moves


def update_view(project: Project) -> None:
    """List the stale runs and shortlists that are in use, with the button that updates them, and the last moves."""
    staleness = staleness_of(project)
    stale_runs = staleness.runs_to_update()
    reasons = dict.fromkeys(reason for run in stale_runs for reason in staleness.reasons(run))
    mark_out_of_date(project, list(reasons), "project")
    names = [run_title(run) for run in stale_runs] + [shortlist.name for shortlist in staleness.stale_shortlists]
    if names:
        st.text("\n• ".join([tr("To be brought up to date:"), *names]))

    update = latest_update(project)
    successors = {run.id: run for old in update.runs if (run := finished_successor(project, update, old))}
    if not successors:
        return
    st.subheader(tr("What the last update moved"), anchor=False)
    for shortlist in shortlists_of(project):
        with guarded():
            show_shortlist_moves(shortlist, code(shortlist.name))
    for run in successors.values():
        show_what_moved(project, run, code(run_title(run)))
    st.subheader(tr("All jobs"), anchor=False)
