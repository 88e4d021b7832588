"""Pages that launch an analysis and show its outcome in the same place."""

from typing import Any, TypeVar

import streamlit as st

from gs_core.analyses.kinds import ANALYSES
from gs_core.data.plain import from_json
from gs_core.workspace.jobs import DONE
from gs_core.workspace.projects import Project
from pages.parts.routes import RESULT_PAGES

T = TypeVar("T")


def launched(project: Project, kind: type[T]) -> list[T]:
    """The specs of this kind that have run or are about to, the newest first."""
    jobs = [job for job in project.jobs() if ANALYSES[job.kind].spec is kind and (job.active or job.state == DONE)]
    return [from_json(kind, job.spec) for job in jobs]


def launch_here(project: Project, spec: Any) -> None:
    """The page goes on to the new run as soon as it has finished."""
    job = project.launch(spec, spec.title)
    st.query_params[RESULT_PAGES[job.kind][1]] = job.id
    st.rerun()
