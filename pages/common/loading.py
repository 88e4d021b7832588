"""Readings kept between clicks. Keys are specs with content hashes: Streamlit hashes only a sample of an array."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.plain import content_key, to_json
from gs_core.features.common.result import Result
from gs_core.features.data import (
    LAYOUTS,
    Dataset,
    DataSpec,
    FileRef,
    GenotypeFile,
    MarkerRules,
    Names,
    PhenotypeFile,
    PhenotypeReading,
    Records,
    SiteFile,
    SiteReading,
    TableOptions,
    compare_names,
    load_dataset,
    marker_statistics,
    pedigree_of,
    read_records,
    read_table,
    sheet_names,
    text_frame,
)
from gs_core.features.registry import analyses
from gs_core.store.files import ProjectFiles
from gs_core.store.jobs import Job
from gs_core.store.projects import Project

T = TypeVar("T")
R = TypeVar("R", bound=Result)
KEYS: dict = {
    **dict.fromkeys([DataSpec, FileRef, GenotypeFile, PhenotypeFile, SiteFile, TableOptions], to_json),
    Project: lambda project: str(project.files.folder),
    Job: lambda job: job.id,
}
remembered = st.cache_resource(hash_funcs=KEYS, max_entries=12, show_spinner="Reading...")
# A project may have a file for each season, sheet or station, and each click asks for them all.
remembered_by_file = st.cache_resource(hash_funcs=KEYS, max_entries=100, show_spinner="Reading...")


@remembered_by_file
def _phenotypes(folder: str, entry: PhenotypeFile) -> PhenotypeReading:
    return ProjectFiles(Path(folder)).phenotypes(entry)


@remembered_by_file
def _site_table(folder: str, kind: str, entry: SiteFile) -> SiteReading:
    return ProjectFiles(Path(folder)).site_table(kind, entry)


@remembered
def _reading(folder: str, key: str, _read: Callable[[], Any]) -> Any:
    return _read()


class RememberedFiles(ProjectFiles):
    def __init__(self, project: Project) -> None:
        super().__init__(project.files.folder)

    def once(self, spec: object, read: Callable[[], T]) -> T:
        return _reading(str(self.folder), content_key(type(spec).__name__, spec), read)

    def phenotypes(self, entry: PhenotypeFile) -> PhenotypeReading:
        return _phenotypes(str(self.folder), entry)

    def site_table(self, kind: str, entry: SiteFile) -> SiteReading:
        return _site_table(str(self.folder), kind, entry)


@remembered_by_file
def sheets_of(project: Project, file: FileRef) -> tuple[str, ...]:
    return sheet_names(project.files.source(file))


@remembered_by_file
def cells_of(project: Project, file: FileRef, options: TableOptions, kind: str = "") -> pd.DataFrame:
    source = project.files.source(file)
    return text_frame(LAYOUTS[kind].table(source, options) if kind else read_table(source, options), [])


@remembered_by_file
def records_of(project: Project, file: FileRef, options: TableOptions, stacked: tuple[str, ...]) -> Records:
    return read_records(project.files.source(file), options, stacked)


@remembered
def _names(project: Project, spec: DataSpec) -> Names:
    return compare_names(spec, RememberedFiles(project))


def names_of(project: Project, spec: DataSpec) -> Names:
    return _names(project, replace(spec, markers=MarkerRules(), repeats={}))


def dataset_of(project: Project, spec: DataSpec) -> Dataset:
    return load_dataset(spec, RememberedFiles(project))


def phenotypes_of(project: Project, spec: DataSpec) -> Phenotypes:
    return dataset_of(project, spec.records_only).phenotypes


@remembered
def pedigree_in(project: Project, spec: DataSpec) -> pd.DataFrame | None:
    return pedigree_of([project.files.site_table("pedigree", entry) for entry in spec.pedigree], spec.aliases)


@remembered
def _statistics(project: Project, spec: DataSpec) -> pd.DataFrame:
    return marker_statistics(dataset_of(project, spec).require_genotypes())


def marker_statistics_of(project: Project, spec: DataSpec) -> pd.DataFrame:
    return _statistics(project, replace(spec, markers=MarkerRules()))


@remembered
def _result(project: Project, run: Job) -> Any:
    return project.result(run, analyses()[run.kind].result)


def result_of(project: Project, run: Job, kind: type[R]) -> R:
    """A finished run's result, which has to be of this kind."""
    result = _result(project, run)
    assert isinstance(result, kind)
    return result


@st.cache_resource(hash_funcs=KEYS, max_entries=100, show_spinner=False)
def _answer(project: Project, question: str, _work_out: Callable[[], Any]) -> Any:
    return _work_out()


def once_for(project: Project, question: tuple, work_out: Callable[[], T]) -> T:
    """For a small answer that is slow to find. `question` has a name, and the specs that the answer depends on."""
    return _answer(project, content_key(*question), work_out)
