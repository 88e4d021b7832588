"""Cached readings of a project's files and results, which last between clicks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from gs_core.domain.messages import phrase
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.plain import content_key
from gs_core.features.common.result import Result
from gs_core.features.data import (
    LAYOUTS,
    Dataset,
    DataSpec,
    FileRef,
    MarkerRules,
    Names,
    PhenotypeFile,
    PhenotypeOptions,
    PhenotypeReading,
    Records,
    SiteFile,
    SiteReading,
    Source,
    TableOptions,
    compare_names,
    load_dataset,
    marker_statistics,
    pedigree_in_files,
    read_records,
    read_table,
    sheet_names,
    text_frame,
)
from gs_core.features.registry import analyses
from gs_core.store.files import ProjectFiles
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.caching import cached

T = TypeVar("T")
R = TypeVar("R", bound=Result)
remembered = cached(12, phrase("Reading..."))
# A project may have a file for each season, sheet or station, and each click asks for them all.
remembered_by_file = cached(100, phrase("Reading..."))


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
    """A project's files, with each reading kept in Streamlit's cache.

    `unsaved` are further files, which the project will store only if a job is launched on them.
    """

    def __init__(self, project: Project, unsaved: Sequence[Source] = ()) -> None:
        super().__init__(project.files.folder)
        self.unsaved = {source.sha256: source for source in unsaved}

    def source(self, file: FileRef) -> Source:
        """Open an unsaved file, or else a stored upload."""
        return self.unsaved.get(file.sha256) or super().source(file)

    def once(self, spec: object, read: Callable[[], T]) -> T:
        """Give the cached reading for this spec, and call `read` if there is none."""
        return _reading(str(self.folder), content_key(type(spec).__name__, spec), read)

    def phenotypes(self, entry: PhenotypeFile) -> PhenotypeReading:
        """Read a phenotype file through the cache."""
        if entry.file.sha256 in self.unsaved:
            return self.once(entry, partial(super().phenotypes, entry))
        return _phenotypes(str(self.folder), entry)

    def site_table(self, kind: str, entry: SiteFile) -> SiteReading:
        """Read a further table of this kind, such as weather or a pedigree, through the cache."""
        if entry.file.sha256 in self.unsaved:
            return self.once((kind, entry), partial(super().site_table, kind, entry))
        return _site_table(str(self.folder), kind, entry)


@remembered_by_file
def sheets_of(project: Project, file: FileRef) -> tuple[str, ...]:
    """List the names of the sheets in an upload."""
    return sheet_names(project.files.source(file))


@remembered_by_file
def cells_of(project: Project, file: FileRef, options: TableOptions, kind: str = "") -> pd.DataFrame:
    """Read an upload's cells as text, in the layout of this `kind` of table if one is given."""
    source = project.files.source(file)
    table = LAYOUTS[kind].table(source, options) if kind else read_table(source, options)
    return text_frame(table, [])


@remembered_by_file
def _records(project: Project, entry: PhenotypeFile) -> Records:
    files = project.files
    return read_records(files.source(entry.file), entry.options, [files.source(book) for book in entry.books])


def records_of(project: Project, entry: PhenotypeFile) -> Records:
    """Read an upload as field records. Options that play no part in that are left out of the cache key."""
    options = entry.options
    needed = PhenotypeOptions(options.table, stacked=options.stacked, sown=options.sown)
    return _records(project, replace(entry, options=needed))


@remembered
def _names(project: Project, spec: DataSpec) -> Names:
    return compare_names(spec, RememberedFiles(project))


def names_of(project: Project, spec: DataSpec) -> Names:
    """Compare the line names in the data's files. Marker rules and repeats are left out of the cache key."""
    return _names(project, replace(spec, markers=MarkerRules(), repeats={}))


def dataset_of(project: Project, spec: DataSpec) -> Dataset:
    """Load the dataset that a spec describes, through the cache."""
    return load_dataset(spec, RememberedFiles(project))


def phenotypes_of(project: Project, spec: DataSpec) -> Phenotypes:
    """Load a spec's phenotypes without reading its genotypes."""
    return dataset_of(project, spec.records_only).phenotypes


@remembered
def pedigree_in(project: Project, spec: DataSpec) -> pd.DataFrame | None:
    """Read the spec's pedigree files as one table, with its corrections. None if it has no pedigree."""
    return pedigree_in_files(spec, project.files)


@remembered
def _statistics(project: Project, spec: DataSpec) -> pd.DataFrame:
    return marker_statistics(dataset_of(project, spec).require_genotypes())


def marker_statistics_of(project: Project, spec: DataSpec) -> pd.DataFrame:
    """Compute each marker's statistics, which are cached apart from the spec's marker rules."""
    return _statistics(project, replace(spec, markers=MarkerRules()))


@remembered
def _result(project: Project, run: Job) -> Any:
    return project.result(run, analyses()[run.kind].result)


def result_of(project: Project, run: Job, kind: type[R]) -> R:
    """Read a finished run's result through the cache. It has to be of this kind."""
    result = _result(project, run)
    assert isinstance(result, kind)
    return result


@cached(100)
def _answer(project: Project, question: str, _work_out: Callable[[], Any]) -> Any:
    return _work_out()


def once_for(project: Project, question: tuple, work_out: Callable[[], T]) -> T:
    """Cache a small answer that is slow to find.

    `question` is the cache key: a name, followed by the specs that the answer depends on.
    """
    return _answer(project, content_key(*question), work_out)
