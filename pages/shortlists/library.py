"""Runs, pools and lists kept between clicks, so that moving a weight only applies the rules again."""

from pathlib import Path

import streamlit as st

from gs_core.domain.plain import to_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.shortlists import Column, Library, Pool, Requirement, ShortlistSpec, gather, make_shortlist
from gs_core.store.projects import Project
from gs_core.store.runs import load_run
from gs_core.store.shortlists import Version, finished_run
from pages.common.loading import KEYS, RememberedFiles, dataset_of, remembered

BY_CONTENT = KEYS | {Column: to_json, Requirement: to_json}
_run = st.cache_resource(hash_funcs=KEYS, max_entries=24, show_spinner="Reading...")(finished_run)


def library_of(project: Project) -> Library:
    return Library(
        lambda key: _run(project, key), RememberedFiles(project), lambda data: dataset_of(project, data), project
    )


@st.cache_resource(hash_funcs=BY_CONTENT, max_entries=8, show_spinner="Gathering the candidates...")
def _pool(project: Project, columns: tuple[Column, ...], required: tuple[Requirement, ...], n_uploads: int) -> Pool:
    return gather(columns, library_of(project), required)


def pool_of(project: Project, spec: ShortlistSpec) -> Pool:
    """Gathered anew after an upload, which may be the genotypes that an import lacked."""
    return _pool(project, spec.columns, spec.required, len(project.files.held()))


def worked_out(project: Project, spec: ShortlistSpec) -> Outcome:
    return make_shortlist(spec, pool_of(project, spec), library_of(project))


@remembered
def _saved(folder: str) -> Outcome:
    return load_run(Path(folder))


def saved_outcome(version: Version) -> Outcome:
    return _saved(str(version.folder))
