"""Runs, pools and saved lists, kept between clicks so that moving a weight only applies the rules again."""

import streamlit as st

from gs_core.domain.plain import to_json
from gs_core.features.shortlists import (
    Column,
    Library,
    Pool,
    Requirement,
    ShortlistResult,
    ShortlistSpec,
    gather,
    make_shortlist,
)
from gs_core.store.projects import Project
from gs_core.store.shortlists import Version, finished_run
from pages.common.facts import facts_of
from pages.common.loading import KEYS, RememberedFiles, dataset_of

CACHE_KEYS = KEYS | {Column: to_json, Requirement: to_json, Version: lambda version: str(version.folder)}
_run = st.cache_resource(hash_funcs=KEYS, max_entries=24, show_spinner="Reading...")(finished_run)


def library_of(project: Project) -> Library:
    """Give the project's library, which remembers the runs and the data that it has read."""
    return Library(
        run=lambda run_id: _run(project, run_id),
        files=RememberedFiles(project),
        dataset=lambda data: dataset_of(project, data),
        drafts=project,
        facts=facts_of(project),
    )


@st.cache_resource(hash_funcs=CACHE_KEYS, max_entries=8, show_spinner="Gathering the candidates...")
def _pool(project: Project, columns: tuple[Column, ...], required: tuple[Requirement, ...], n_uploads: int) -> Pool:
    return gather(columns, library_of(project), required)


def pool_of(project: Project, spec: ShortlistSpec) -> Pool:
    """Give a spec's candidates. They are gathered anew after an upload, which may bring genotypes that were absent."""
    return _pool(project, spec.columns, spec.required, len(project.files.held()))


def worked_out(project: Project, spec: ShortlistSpec) -> ShortlistResult:
    """Make the shortlist that a spec gives now."""
    return make_shortlist(spec, pool_of(project, spec), library_of(project))


@st.cache_resource(hash_funcs=CACHE_KEYS, max_entries=12, show_spinner="Reading...")
def saved_result(version: Version) -> ShortlistResult:
    """Read the shortlist that a version holds."""
    return version.result()
