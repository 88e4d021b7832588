"""Joins a shortlist's columns into its pool of candidates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.domain.plants import POSITION
from gs_core.features.shortlists.alleles import carriers_for, genotypes_behind
from gs_core.features.shortlists.candidates import with_candidates
from gs_core.features.shortlists.covariances import with_covariances
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.shortlists.values import Values, adjustment_of, values_of
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.selection.shortlist.pool import Pool, count_of

# Diversity and likeness are measured at this many markers, spread evenly over the genome.
SAMPLE_MARKERS = 1000


def gather(spec: ShortlistSpec, library: Library) -> Pool:
    """Collect every column's values for the entries of the first, with their markers and genetic covariances.

    If the entries are lines or plants, a family's value stands for each of its members. The spec's rules play no part.
    """
    columns = spec.columns
    by_label = {column.label: values_of(column, library) for column in columns}
    first = by_label[columns[0].label]
    entries = first.table.filter(["family", "entry_type", *POSITION]).rename_axis("entry")
    tables = {label: _aligned(values, first, entries) for label, values in by_label.items()}
    standards = {name: kind for values in by_label.values() for name, kind in values.standards.items()}
    checks = [*entries.index[entries["entry_type"] == CHECK], *(name for name in standards if standards[name] == CHECK)]

    barred = []
    required_alleles = []
    for requirement in spec.required:
        carriers = carriers_for(requirement, library.run(columns[0].run), library)
        barred += carriers.faults(entries.index, requirement.name)
        required_alleles.append(carriers.description)
    error_factors = {
        label: values.error_factors.reindex(entries.index)
        for label, values in by_label.items()
        if values.error_factors is not None
    }
    pool = Pool(
        entries=entries.assign(entry_type=entries["entry_type"].mask(entries.index.isin(checks), CHECK)),
        values=_side_by_side(tables, "value"),
        error_variances=_side_by_side(tables, "error_variance"),
        reliabilities=_side_by_side(tables, "reliability"),
        adjusted=pd.DataFrame({label: values.adjusted for label, values in by_label.items()}),
        frequencies=_allele_frequencies(columns, entries.index, library),
        together=_predicted_together(columns, by_label),
        unit=first.unit,
        notes=_missing_value_notes(tables, first),
        known_checks=tuple(standards),
        checks=tuple(dict.fromkeys(checks)),
        barred=tuple(barred),
        required_alleles=tuple(required_alleles),
        transformed=tuple(
            column.label for column in columns if adjustment_of(column, library).transformation != "none"
        ),
        deviations=tuple(label for label, values in by_label.items() if values.are_deviations),
        breeding_values=tuple(column.label for column in columns if column.breeding_values),
        error_factors=error_factors,
    )
    of_the_entries = [column for column in columns if not _stands_for_members(by_label[column.label], first)]
    return with_candidates(with_covariances(pool, of_the_entries, library), spec, library)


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


def _allele_frequencies(columns: Sequence[Column], entries: pd.Index, library: Library) -> pd.DataFrame | None:
    """Give `Pool.frequencies` from the genotypes of the first column that has any."""
    for column in columns:
        try:
            genotypes = genotypes_behind(library.run(column.run), library)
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
