"""Which other computers a visitor may have this server reach, and the jobs that do."""

import os
from collections.abc import Callable

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.fetching import refuse_unlisted
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project
from pages.common.job_card import follow_jobs
from pages.common.visitor import is_local


def check_reachable(address: str) -> None:
    """Refuse an address that a team server's administrator has not listed. A single user may reach any."""
    hosts = os.environ.get("WINNOW_ALLOWED_HOSTS", "").split()
    # A team may reach the server on loopback, through tunnels.
    if hosts or os.environ.get("WINNOW_TRUSTED_NETWORK") == "1" or not is_local():
        refuse_unlisted(address, hosts)


def latest_fetch(project: Project, kind: str, offer_to_resume: Callable[[Job], None]) -> Job | None:
    """Give the project's latest fetch of this kind if it is done. One that is not is shown, and stands for nothing."""
    job = next((job for job in project.jobs() if job.kind == kind), None)
    if job is None or job.state == DONE:
        return job
    follow_jobs(project, [job])
    if not job.active and project.is_editable:
        offer_to_resume(job)
    return None


def resume_button(job: Job) -> bool:
    """Draw the button that resumes a fetch, and say whether it was clicked."""
    return st.button(tr("Resume the fetch"), type="primary", icon=":material/resume:", key=f"resume {job.id}")
