"""Joins a shortlist's columns into its pool of candidates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.features.data import genotypes_of
from gs_core.features.markers import MarkersResult, copies_of
from gs_core.features.prediction import PredictionResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.covariances import with_covariances
from gs_core.features.shortlists.library import Library, Run
from gs_core.features.shortlists.spec import Column, Requirement
from gs_core.features.shortlists.values import Values, values_of
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.genetics.alignment import align
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.selection.shortlist.pool import Fault, Pool, count_of

# Diversity and likeness are measured at this many markers, spread evenly over the genome.
SAMPLE_MARKERS = 1000


def gather(columns: Sequence[Column], library: Library, required: Sequence[Requirement] = ()) -> Pool:
    """Collect every column's values for the entries of the first, with their markers and genetic covariances.

    If the entries are lines or plants, a family's value stands for each of its members.
    """
    by_label = {column.label: values_of(column, library) for column in columns}
    first = by_label[columns[0].label]
    entries = first.table[["family", "entry_type"]].rename_axis("entry")
    tables = {label: _aligned(values, first, entries) for label, values in by_label.items()}

    barred = []
    for requirement in required:
        barred += _non_carriers(requirement, entries.index, library.run(columns[0].run), library)
    error_factors = {
        label: values.error_factors.reindex(entries.index)
        for label, values in by_label.items()
        if values.error_factors is not None
    }
    pool = Pool(
        entries=entries,
        values=_side_by_side(tables, "value"),
        error_variances=_side_by_side(tables, "error_variance"),
        reliabilities=_side_by_side(tables, "reliability"),
        adjusted=pd.DataFrame({label: values.adjusted for label, values in by_label.items()}),
        frequencies=_allele_frequencies(columns, entries.index, library),
        together=_predicted_together(columns, by_label),
        unit=first.unit,
        notes=_missing_value_notes(tables, first),
        known_checks=tuple(dict.fromkeys(name for values in by_label.values() for name in values.checks)),
        barred=tuple(barred),
        error_factors=error_factors,
    )
    of_the_entries = [column for column in columns if not _stands_for_members(by_label[column.label], first)]
    return with_covariances(pool, of_the_entries, library)


def _stands_for_members(values: Values, first: Values) -> bool:
    """Say whether these are families' values, in a shortlist of lines or plants."""
    return values.unit == "family" and first.unit != "family"


def _aligned(values: Values, first: Values, entries: pd.DataFrame) -> pd.DataFrame:
    """Give a column's table with a row for each entry."""
    if not _stands_for_members(values, first):
        return values.table.reindex(entries.index)
    table = values.table.reindex(entries["family"]).set_axis(entries.index)
    # The error of a family's mean is not that of a member, which also differs from its sibs.
    return table.assign(error_variance=np.nan)


def _side_by_side(tables: dict[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """Take the same column from each trait's table, as entries × traits."""
    return pd.DataFrame({label: table[name] for label, table in tables.items()}, dtype=float)


def _missing_value_notes(tables: dict[str, pd.DataFrame], first: Values) -> tuple[Message, ...]:
    """Count, for each column, the entries that have a value in the first column and none in this one."""
    has_first_value = first.table["value"].notna()
    notes = []
    for label, table in tables.items():
        n_missing = int(table.loc[has_first_value, "value"].isna().sum())
        if n_missing:
            notes.append(Message("shortlist.values_missing", trait=label, entries=count_of(first.unit, n_missing)))
    return tuple(notes)


def _predicted_together(columns: Sequence[Column], by_label: dict[str, Values]) -> tuple[tuple[str, ...], ...]:
    """Group the labels of the columns that come from the same multi-trait fit."""
    by_fit: dict[tuple[str, str], list[str]] = {}
    for column in columns:
        if by_label[column.label].is_joint:
            by_fit.setdefault((column.run, column.model), []).append(column.label)
    return tuple(tuple(labels) for labels in by_fit.values())


def _non_carriers(requirement: Requirement, entries: pd.Index, first_run: Run, library: Library) -> list[Fault]:
    """Find the entries with too few copies of a required allele, and those with no call for it.

    The candidates' calls are first matched to the alleles of the marker run.
    """
    scan = library.run(requirement.run).result_as(MarkersResult)
    scanned = library.dataset(scan.summary.spec.data).require_genotypes()
    genotypes = _genotypes_behind(first_run, library) or scanned
    if genotypes is not scanned:
        genotypes = align(genotypes, scanned).genotypes
    copies = copies_of(scan, genotypes, requirement.name, requirement.kind).reindex(entries)
    return [
        Fault(copies < requirement.copies, Message("shortlist.lacks_allele", requirement=requirement.description)),
        Fault(copies.isna(), Message("shortlist.no_call", marker=requirement.name)),
    ]


def _genotypes_behind(run: Run, library: Library) -> Genotypes | None:
    """Read the genotypes of the lines that a run predicted or scored, if it had any."""
    result = run.result
    if isinstance(result, ScoringResult):
        markers = Known(markers=frozenset(result.markers["marker"]))
        return genotypes_of(result.summary.spec.candidates, library.files, markers, [])[0]
    if isinstance(result, PredictionResult):
        return library.dataset(result.summary.spec.data).genotypes
    return None


def _allele_frequencies(columns: Sequence[Column], entries: pd.Index, library: Library) -> pd.DataFrame | None:
    """Give `Pool.frequencies` from the genotypes of the first column that has any."""
    for column in columns:
        try:
            genotypes = _genotypes_behind(library.run(column.run), library)
        except InputError:
            # A project may have been imported without its genotypes.
            return None
        if genotypes is not None:
            return _sampled_frequencies(genotypes, entries)
    return None


def _sampled_frequencies(genotypes: Genotypes, entries: pd.Index) -> pd.DataFrame | None:
    """Give the genotyped entries' dosages over the ploidy at a sample of markers. A missing call gets the mean."""
    lines = entries[entries.isin(genotypes.line_index)]
    if lines.empty:
        return None
    sample = genotypes.dosages[:, spread_over(len(genotypes.markers), SAMPLE_MARKERS)]
    calls = as_floats(sample[genotypes.rows_of(lines)]) / genotypes.ploidy
    calls = calls[:, ~np.isnan(calls).all(axis=0)]
    return pd.DataFrame(np.where(np.isnan(calls), np.nanmean(calls, axis=0), calls), lines)
