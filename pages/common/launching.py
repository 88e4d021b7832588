"""Pages that launch an analysis and show its outcome in the same place."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.domain.plain import from_json
from gs_core.features.common.budget import check_fits
from gs_core.features.data import Source
from gs_core.features.registry import analyses, analysis_of
from gs_core.store.jobs import DONE
from gs_core.store.projects import Project
from pages.common.display import duration
from pages.common.loading import RememberedFiles, once_for
from pages.common.messages import show_notes
from pages.common.routes import RESULT_PAGES

T = TypeVar("T")


def launched(project: Project, kind: type[T]) -> list[T]:
    """List the specs of this class whose jobs are done, running or queued, the user's latest first."""
    jobs = [
        job
        for job in project.jobs_as_asked()
        if analyses()[job.kind].spec is kind and (job.active or job.state == DONE)
    ]
    return [from_json(kind, job.spec) for job in jobs]


def estimate(project: Project, spec: Any, unsaved: Sequence[Source] = ()) -> str:
    """Word the time and memory that a job would take. Raises InputError if it would not fit in memory."""
    analysis = analysis_of(spec)
    files = RememberedFiles(project, unsaved)
    cost = once_for(project, ("cost", analysis.kind, spec), lambda: analysis.cost(spec, files))
    check_fits(cost)
    return tr(
        "About {time} on two cores, and {gigabytes:,.1f} GB of memory.",
        time=duration(cost.seconds),
        gigabytes=cost.gigabytes,
    )


def launch_button(project: Project, spec: Any, label: str, about: str = "", unsaved: Sequence[Source] = ()) -> bool:
    """Draw the button that launches an analysis, with its estimated cost, and say whether it was clicked.

    `unsaved` are files that the spec names and the project does not hold yet. The click stores them.
    """
    cost = estimate(project, spec, unsaved)
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button(label, type="primary", icon=":material/play_arrow:", disabled=not project.is_editable)
        st.caption(f"{about} {cost}")
    if wanted:
        for source in unsaved:
            project.files.add(source)
    return wanted


def launch_here(project: Project, spec: Any) -> None:
    """Launch an analysis and put its job in the address, so that the page shows the run once it is done."""
    job = project.launch(spec)
    st.query_params[RESULT_PAGES[job.kind][1]] = job.id
    st.rerun()


def show_notes_of(project: Project, spec: Any, check: Callable[[list[Message]], object]) -> None:
    """Show the notes that an analysis would make about its data, before it is launched.

    `check` goes through the data as the job will, and appends to the list that it is given. Its notes are cached.
    """

    def noted() -> list[Message]:
        notes: list[Message] = []
        check(notes)
        return notes

    show_notes(once_for(project, ("notes", analysis_of(spec).kind, spec), noted))
