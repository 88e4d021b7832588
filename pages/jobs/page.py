import streamlit as st

from pages.common.job_card import follow_jobs
from pages.common.routes import nothing_yet
from pages.common.session import require_project

RECENT = 15

st.title("Jobs", anchor=False)
project = require_project()
jobs = project.jobs()
if not jobs:
    nothing_yet("No jobs yet", "Work that you launch shows its progress here.", "train", "Go to Train")
st.caption("Jobs run one at a time, and go on if you close this tab or stop the dashboard.")
cards = st.container()
everything = len(jobs) <= RECENT or st.toggle(f"Show all {len(jobs):,} jobs")
with cards:
    follow_jobs(project, [job for at, job in enumerate(jobs) if everything or at < RECENT or job.active])
