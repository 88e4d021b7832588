"""Choosing among a project's finished runs. The address holds the choice."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project
from pages.common.display import when
from pages.common.job_card import follow_jobs
from pages.common.routes import RESULT_PAGES


def _chosen(runs: dict[str, Job], kind: str) -> str:
    """Give the ID of the run that the address names, or else of the newest."""
    wanted = st.query_params.get(RESULT_PAGES[kind][1], "")
    return wanted if wanted in runs else next(iter(runs))


def chosen_run(project: Project, kind: str) -> Job | None:
    """Give the run that `run_picker` would show, without drawing it. None if there is no finished run."""
    runs = {run.id: run for run in project.runs(kind)}
    return runs[_chosen(runs, kind)] if runs else None


def run_picker(
    project: Project, kind: str, is_offered: Callable[[Job], bool] = bool, label: str = "Run"
) -> tuple[Job, DeltaGenerator] | None:
    """Draw a select box of finished runs, and return the chosen run and a row for further widgets.

    Active jobs, and the newest job if it did not finish, are shown above. If there are only those, the page stops here.
    Returns None if there is nothing to show at all.
    """
    jobs = [job for job in project.jobs() if job.kind == kind and is_offered(job)]
    runs = {job.id: job for job in jobs if job.state == DONE}
    pending = [job for job in jobs if job.active or (job is jobs[0] and job.state != DONE)]
    if pending:
        follow_jobs(project, pending)
        if not runs:
            st.stop()
    if not runs:
        return None
    key = f"{kind} run picker"
    st.session_state[key] = _chosen(runs, kind)
    labels = {
        run.id: f"{len(runs) - index}. {run.title} ({when(run.created)})" for index, run in enumerate(runs.values())
    }

    def remember() -> None:
        st.query_params[RESULT_PAGES[kind][1]] = st.session_state[key]

    left, right = st.columns(2)
    chosen = left.selectbox(label, labels, format_func=labels.__getitem__, key=key, on_change=remember)
    return runs[chosen], right.container(horizontal=True)
