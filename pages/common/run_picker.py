"""Choosing among a project's finished runs, and naming or deleting one. The address holds the choice."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.domain.messages import tr
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project
from gs_core.store.run_names import distinctions, run_title
from gs_core.store.updating import finished_successor, latest_update
from pages.common.display import when
from pages.common.job_card import follow_jobs
from pages.common.messages import guarded
from pages.common.routes import RESULT_PAGES
from pages.common.staleness import FOLLOWED, mark_out_of_date, show_what_moved, staleness_of


def _chosen(project: Project, runs: dict[str, Job], kind: str) -> str:
    """Give the ID of the run that the address names, or else of the newest.

    If this visitor had that run brought up to date, the address moves on to its successor.
    """
    parameter = RESULT_PAGES[kind][1]
    wanted = st.query_params.get(parameter, "")
    if wanted in st.session_state.get(FOLLOWED, ()):
        successor = finished_successor(project, latest_update(project), wanted)
        if successor:
            st.session_state[FOLLOWED].remove(wanted)
            wanted = st.query_params[parameter] = successor.id
    return wanted if wanted in runs else next(iter(runs))


def chosen_run(project: Project, kind: str) -> Job | None:
    """Give the run that `run_picker` would show, without drawing it. None if there is no finished run."""
    runs = {run.id: run for run in project.runs(kind)}
    return runs[_chosen(project, runs, kind)] if runs else None


def run_picker(
    project: Project, kind: str, is_offered: Callable[[Job], bool] = bool, label: str = ""
) -> tuple[Job, DeltaGenerator] | None:
    """Draw a select box of finished runs, and return the chosen run and a row for further widgets.

    Active jobs, and the newest job if it did not finish, are shown above. If there are only those, the page stops here.
    A run that is out of date is marked. Returns None if there is nothing to show at all.
    """
    jobs = [job for job in project.jobs() if job.kind == kind and is_offered(job)]
    runs = {run.id: run for run in project.runs(kind) if is_offered(run)}
    pending = [job for job in jobs if job.active or (job is jobs[0] and job.state != DONE)]
    if pending:
        follow_jobs(project, pending)
        if not runs:
            st.stop()
    if not runs:
        return None
    key = f"{kind} run picker"
    parameter = RESULT_PAGES[kind][1]
    st.session_state[key] = _chosen(project, runs, kind)
    staleness = staleness_of(project)
    reasons = {run.id: staleness.reasons(run) for run in runs.values()}
    particulars = distinctions(project, list(runs.values()))
    labels = {}
    for index, run in enumerate(runs.values()):
        details = [*(item.worded("page") for item in particulars[run.id]), when(run.created)]
        if reasons[run.id]:
            details.append(tr("out of date"))
        labels[run.id] = f"{len(runs) - index}. {run_title(run)} ({', '.join(details)})"

    def remember() -> None:
        st.query_params[parameter] = st.session_state[key]
        # A run that the visitor picks on purpose is shown, even if it has a successor.
        st.session_state.get(FOLLOWED, set()).discard(st.session_state[key])

    left, right = st.columns(2)
    with left, st.container(horizontal=True, vertical_alignment="bottom"):
        label = label or tr("Run")
        run = runs[st.selectbox(label, labels, format_func=labels.__getitem__, key=key, on_change=remember)]
        if project.is_editable:
            with st.popover(tr("Edit"), key=f"{run.id} naming"), guarded():
                _name_or_delete(project, run, parameter)
    mark_out_of_date(project, reasons[run.id], run.id, run)
    show_what_moved(project, run)
    return run, right.container(horizontal=True)


def _name_or_delete(project: Project, run: Job, parameter: str) -> None:
    """Offer to name a run and to delete it. `parameter` is the part of the address that names it."""
    name = st.text_input(tr("Name of the run"), run_title(run), key=f"{run.id} name")
    if st.button(tr("Save name"), key=f"{run.id} save name"):
        # A usual title that is left as it is goes on being shown in each reader's language.
        project.name_run(run, run.title if name == run_title(run) else name)
        st.rerun()
    is_sure = st.checkbox(tr("I want to delete it. Shortlists that use it stay whole."), key=f"{run.id} sure")
    if st.button(tr("Delete run"), disabled=not is_sure, key=f"{run.id} delete"):
        project.remove(run)
        st.query_params.pop(parameter, None)
        st.rerun()
