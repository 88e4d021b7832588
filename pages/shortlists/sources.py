"""Choosing where a shortlist's values come from: a run, one of its models, and a kind of value."""

from collections.abc import Iterable
from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.families import PlantFiles
from gs_core.features.shortlists import Column, models_of, offers_columns, plant_files_for, traits_with_breeding_values
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from pages.common.display import when
from pages.common.glossary import explain
from pages.common.options import distinct
from pages.shortlists.library import library_of

# By whether the values are breeding values.
PURPOSES = {False: phrase("Varieties (genetic values)"), True: phrase("Parents (breeding values)")}


def usable_runs(project: Project) -> list[Job]:
    """List the finished runs that a shortlist can take values from, the newest first."""
    return [job for job in project.jobs() if job.state == DONE and offers_columns(job.kind)]


def source_choice(project: Project, runs: list[Job], key: str, *, run_id: str = "", model: str = "") -> Column:
    """Ask for a run and its model, starting at `run_id` and `model`. Returns them as a column without a trait."""
    titles = distinct({run.id: f"{run_title(run)} ({when(run.created)})" for run in runs})
    run_id = st.selectbox(
        tr("Run"), titles, index=_position(run_id, titles), format_func=titles.__getitem__, key=f"{key} run"
    )
    run = library_of(project).run(run_id)
    models = models_of(run)
    model = st.selectbox(
        tr("Values from"),
        models,
        index=_position(model, models),
        format_func=lambda name: models[name].worded("page"),
        help=explain("Values from"),
        key=f"{key} {run.id} model",
    )
    source = Column(label="", run=run.id, trait="", model=model)
    plant_files = plant_files_for(run, project.draft("plants", PlantFiles))
    if not plant_files:
        return source
    names = [plant_file.file.name for plant_file in plant_files]
    name = st.selectbox(tr("Plants"), names, key=f"{key} plants")
    return replace(source, plants=plant_files[names.index(name)])


def _position(wanted: str, options: Iterable[str]) -> int:
    """Find an option's position, or give that of the first if it is not among them."""
    names = list(options)
    return names.index(wanted) if wanted in names else 0


def kind_choice(project: Project, source: Column, key: str, *, for_parents: bool = False) -> Column:
    """Ask whether to take genetic values or breeding values, if the source's run gives both."""
    if not traits_with_breeding_values(library_of(project).run(source.run), source.model):
        return source
    breeding_values = st.radio(
        tr("Select for"),
        PURPOSES,
        index=int(for_parents),
        format_func=lambda kind: tr(PURPOSES[kind]),
        key=f"{key} kind",
        help=explain("Select for"),
    )
    return replace(source, breeding_values=breeding_values)
