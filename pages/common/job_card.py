"""One job: how it stands, and what can be done with it."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.prediction.figures import loss_curve
from gs_core.features.registry import analyses
from gs_core.store.jobs import CANCELLED, DONE, FAILED, QUEUED, RUNNING, Job
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from pages.common.display import duration, plot, when
from pages.common.messages import show_error
from pages.common.routes import RESULT_PAGES, go_to
from pages.common.ticks import accept_ticks_once_drawn

# By a job's state, the colour and the word of its badge.
BADGES = {
    QUEUED: ("gray", phrase("Queued")),
    RUNNING: ("blue", phrase("Running")),
    DONE: ("green", phrase("Done")),
    FAILED: ("red", phrase("Failed")),
    CANCELLED: ("orange", phrase("Cancelled")),
}
LOG_LINES = 300


def job_card(project: Project, job: Job) -> None:
    """Draw a job's state, buttons, progress, loss curve and log."""
    queue = project.workspace.queue
    with st.container(border=True, key=f"job-{job.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            colour, state = BADGES[job.state]
            st.markdown(f":{colour}-badge[{tr(state)}]", width="content")
            with st.container(gap=None):
                st.text(run_title(job))
                times = [tr("Launched {time}", time=when(job.created))]
                if job.state == DONE:
                    times.append(tr("took {time}", time=duration(job.seconds_taken)))
                st.caption(" · ".join(times))
            _buttons(project, job)
        if job.active:
            _progress(job)
        losses = queue.losses(job) if job.state == RUNNING else []
        if losses:
            st.caption(
                tr("The loss of the network last trained. It keeps the epoch at which the dashed line is lowest.")
            )
            plot(loss_curve(losses), f"loss {job.id}")
        if job.error:
            show_error(job.error)
        with st.expander(tr("Log"), key=f"log {job.id}"):
            log = queue.text(job, "log.txt").splitlines()[-LOG_LINES:]
            st.code("\n".join(log) or tr("Nothing yet."), language=None, height=200, wrap_lines=True)
            fault = queue.text(job, "fault.txt") if job.state == FAILED else ""
            if fault:
                st.download_button(tr("Download details for a bug report"), fault, "fault.txt", key=f"fault {job.id}")


def _buttons(project: Project, job: Job) -> None:
    """Offer a finished job's results. An editor can cancel an active job, and retry or remove any other."""
    if job.state == DONE:
        if st.button(tr("See results"), type="primary", key=f"see {job.id}"):
            route, parameter = RESULT_PAGES[job.kind]
            go_to(route, **{parameter: job.id})
        return
    actions = (
        {tr("Cancel"): project.cancel} if job.active else {tr("Retry"): project.retry, tr("Remove"): project.remove}
    )
    if analyses()[job.kind].needs_permit:
        # Its own page resumes it, with the visitor's token.
        actions.pop(tr("Retry"), None)
    for label, action in actions.items():
        if project.is_editable and st.button(label, key=f"{label} {job.id}"):
            action(job)
            st.rerun()


def _progress(job: Job) -> None:
    if job.state == QUEUED:
        st.progress(0, tr("Waiting for its turn: jobs run one at a time"))
        return
    left = "" if job.seconds_left is None else " · " + tr("about {time} left", time=duration(job.seconds_left))
    st.progress(job.progress, f"{job.progress:.0%}{left}")
    st.text(job.present_stage.worded("page"))


def follow_jobs(project: Project, jobs: list[Job]) -> None:
    """Draw a card for each job. The cards refresh themselves, and redraw the whole page when a job ends."""
    active = {job.id for job in jobs if job.active}

    @st.fragment(run_every=0.5 if active else None)
    def cards() -> None:
        now = {job.id: job for job in project.jobs()}
        if any(job_id not in now or not now[job_id].active for job_id in active):
            st.rerun()
        if active:
            accept_ticks_once_drawn(min(active))
        for job in jobs:
            job_card(project, now.get(job.id, job))

    cards()
