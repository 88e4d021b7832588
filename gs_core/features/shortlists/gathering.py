"""Joins a shortlist's columns into its pool of candidates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, counted, quoted
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.features.data import genotypes_of
from gs_core.features.markers import MarkersResult, copies_of
from gs_core.features.shortlists.columns import values_of
from gs_core.features.shortlists.covariances import with_covariances
from gs_core.features.shortlists.spec import Column, Library, Requirement, Run
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.genetics.alignment import align
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.selection.shortlist.pool import Pool

SAMPLE_MARKERS = 1000
PLURALS = {"line": "lines", "family": "families", "plant": "plants"}


def gather(columns: Sequence[Column], library: Library, required: Sequence[Requirement] = ()) -> Pool:
    """A family's value stands for each of its lines or plants."""
    found = {column.label: values_of(column, library) for column in columns}
    lead, tables, notes = found[columns[0].label], {}, []
    entries = lead.table[["family", "entry_type"]].rename_axis("entry")
    shared = {label for label, own in found.items() if own.unit == "family" and lead.unit != "family"}
    for label, own in found.items():
        by_family = label in shared
        tables[label] = own.table.reindex(entries["family"] if by_family else entries.index).set_axis(entries.index)
        if by_family:
            # The error of a family's mean is not that of a member, which also differs from its sibs.
            tables[label]["error_variance"] = np.nan
        if lacking := int(tables[label].loc[lead.table["value"].notna(), "value"].isna().sum()):
            notes.append(f"No value of {quoted(label)} for {counted(lacking, lead.unit, PLURALS[lead.unit])}.")
    joint: dict[tuple[str, str], tuple[str, ...]] = {}
    for column in (column for column in columns if found[column.label].is_joint):
        joint[column.run, column.model] = (*joint.get((column.run, column.model), ()), column.label)
    wide = (
        pd.DataFrame({label: table[name] for label, table in tables.items()}, dtype=float)
        for name in ("value", "error_variance", "reliability")
    )
    values, errors, reliabilities = wide
    adjusted = pd.DataFrame({label: own.adjusted for label, own in found.items()})
    frequencies = None
    # A project may have been imported without its genotypes.
    with suppress(InputError):
        genotypes = next(filter(None, (genotypes_behind(library.run(own.run), library) for own in columns)), None)
        frequencies = genotypes and _frequencies(genotypes, entries.index)
    checks = tuple(dict.fromkeys(name for own in found.values() for name in own.checks))
    about = frequencies, tuple(joint.values()), None, lead.unit, tuple(notes), checks
    pool = Pool(entries, values, errors, reliabilities, adjusted, *about)
    barred = (own for rule in required for own in _lacking(rule, entries.index, library.run(columns[0].run), library))
    factors = {
        label: own.error_factors.reindex(entries.index) for label, own in found.items() if own.error_factors is not None
    }
    pool = replace(pool, barred=tuple(barred), error_factors=factors)
    return with_covariances(pool, [column for column in columns if column.label not in shared], library)


def _lacking(rule: Requirement, entries: pd.Index, lead: Run, library: Library) -> list[tuple[pd.Series, str]]:
    """Who lacks it, and of whom that is unknown. The candidates' calls are matched to the marker run's alleles."""
    run = library.run(rule.run)
    scanned = library.dataset(run.spec.data).require_genotypes()
    own = genotypes_behind(lead, library) or scanned
    aligned = own if own is scanned else align(own, scanned).genotypes
    copies = copies_of(MarkersResult.decoded(run.outcome), aligned, rule.name, rule.kind)
    copies = copies.reindex(entries)
    return [(copies < rule.copies, f"lacks {rule}"), (copies.isna(), f"no call for {rule.name}")]


def genotypes_behind(run: Run, library: Library) -> Genotypes | None:
    if run.kind == "scoring":
        markers = Known(markers=frozenset(run.outcome.tables["markers"]["marker"]))
        return genotypes_of(run.spec.candidates, library.files, markers, [])[0]
    return library.dataset(run.spec.data).genotypes if run.kind == "prediction" else None


def _frequencies(genotypes: Genotypes, entries: pd.Index) -> pd.DataFrame | None:
    if (lines := entries[entries.isin(genotypes.line_index)]).empty:
        return None
    sample = genotypes.dosages[:, spread_over(len(genotypes.markers), SAMPLE_MARKERS)]
    calls = as_floats(sample[genotypes.rows_of(lines)]) / genotypes.ploidy
    calls = calls[:, ~np.isnan(calls).all(axis=0)]
    return pd.DataFrame(np.where(np.isnan(calls), np.nanmean(calls, axis=0), calls), lines)
