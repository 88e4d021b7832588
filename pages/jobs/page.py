"""The Jobs page: the project's recent and active jobs, with their progress and logs."""

import streamlit as st

from gs_core.domain.messages import tr
from pages.common.job_card import follow_jobs
from pages.common.routes import nothing_yet
from pages.common.session import require_project
from pages.jobs.device_check import device_check
from pages.jobs.update_view import update_view

RECENT = 15

st.title(tr("Jobs"), anchor=False)
project = require_project()
device_check(project)
jobs = project.jobs()
if not jobs:
    nothing_yet(tr("No jobs yet"), tr("Work that you launch shows its progress here."), "train", tr("Go to Train"))
update_view(project)
st.caption(tr("Jobs run one at a time, and go on if you close this tab or stop the dashboard."))
cards = st.container()
show_all = len(jobs) <= RECENT or st.toggle(tr("Show all {total:,} jobs", total=len(jobs)))
if not show_all:
    jobs = jobs[:RECENT] + [job for job in jobs[RECENT:] if job.active]
with cards:
    follow_jobs(project, jobs)
