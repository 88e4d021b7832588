"""What a data set knows of its lines beside their own markers: parents, hybrids and omics."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.ingest.relatives.parents import SIDES, unknown_parents, without_marks
from gs_core.ingest.relatives.pedigree import refuse_loops
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.methods.genetics.ancestry import with_hybrids

FEWEST_MEASURED = 5


def with_recorded_parents(
    pedigree: pd.DataFrame | None, plots: pd.DataFrame, source: str, aliases: Mapping[str, str], notes: list[Message]
) -> pd.DataFrame | None:
    """Add the parents that the phenotypes name, for the lines to which the pedigree gives none."""
    rows = plots[["line", *SIDES]].drop_duplicates().set_index("line").rename_axis("name")
    marks = unknown_parents(rows if pedigree is None else pd.concat([pedigree, rows]))
    rows = without_marks(rows, marks, source, notes).map(lambda name: aliases.get(name, name))
    # A line's rows may mark the same unknown parent in different ways.
    rows = rows.reset_index().drop_duplicates().set_index("name")
    # A check is often entered as its own parent, and a trial of whole families names no lines.
    rows = rows[(rows != "").any(axis=1) & ~rows.eq(rows.index, axis=0).any(axis=1)]
    disagreeing = rows.index[rows.index.duplicated()].unique()
    if len(disagreeing):
        notes.append(Message("pedigree.rows_disagree", file=source, lines=disagreeing))
    known = [] if pedigree is None else pedigree.index[(pedigree != "").any(axis=1)]
    rows = rows.drop(disagreeing.union(known), errors="ignore")
    if rows.empty:
        return pedigree
    joined = rows if pedigree is None else pd.concat([pedigree.drop(rows.index, errors="ignore"), rows])
    refuse_loops(joined, source)
    return joined


def hybrids_in(pedigree: pd.DataFrame | None, tested: pd.Index, genotyped: pd.Index) -> pd.DataFrame | None:
    """Give the hybrids' parents, or None if the tested lines are no hybrids.

    They are hybrids if most are each a cross of its own, and they either lack markers or outnumber their parents.
    """
    if pedigree is None:
        return None
    crosses = pedigree[(pedigree != "").all(axis=1) & (pedigree["mother"] != pedigree["father"])]
    tested_crosses = crosses[crosses.index.isin(tested)]
    parents = pd.Index(tested_crosses.to_numpy().ravel()).unique()
    if len(tested_crosses) <= len(tested) / 2 or tested_crosses.duplicated().mean() > 0.1:
        return None
    if tested_crosses.index.isin(genotyped).mean() > 0.5 and len(tested_crosses) <= len(parents):
        return None
    return crosses[crosses.index.isin(tested) | ~crosses.index.isin(crosses.to_numpy().ravel())].rename_axis(None)


def with_inferred(genotypes: Genotypes, hybrids: pd.DataFrame, notes: list[Message]) -> Genotypes:
    """Add the genotypes of the hybrids that have none, as the mean of their parents'."""
    lacking = hybrids[~hybrids.index.isin(genotypes.line_index)]
    possible = lacking.isin(set(genotypes.lines)).all(axis=1)
    if possible.any() and not possible.all():
        absent = sorted(set(lacking[~possible].to_numpy().ravel()) - set(genotypes.lines))
        notes.append(Message("hybrids.parent_without_markers", count=int((~possible).sum()), parents=absent))
    if not possible.any():
        return genotypes
    notes.append(Message("hybrids.inferred", count=int(possible.sum())))
    return with_hybrids(genotypes, lacking[possible])


def omics_of(
    readings: Sequence[SiteReading], lines: pd.Index, aliases: Mapping[str, str], notes: list[Message]
) -> dict[str, pd.DataFrame]:
    """Give each omics file as lines × measurements, whichever way it lies. A line's replicates are averaged.

    Other names are dropped: beside genes in rows, a column of their lengths would pass for a line, and swamp the
    scaling.
    """
    tables = {}
    for reading in readings:
        ways = [way.rename(index=aliases) for way in (reading.rows, reading.rows.T)]
        table = max(ways, key=lambda way: lines.isin(way.index).sum()).groupby(level=0).mean()
        named = table.index
        table = table[table.index.isin(lines)].dropna(how="all")
        n_known = len(table)
        if n_known < FEWEST_MEASURED or not (table.std() > 0).any():
            raise InputError(
                Message("omics.too_few_lines", file=reading.file, least=FEWEST_MEASURED, lines=lines, named=named)
            )
        others = named.difference(lines)
        if len(others):
            notes.append(Message("omics.other_names", file=reading.file, names=others))
        if n_known < len(lines):
            notes.append(Message("omics.lacks_lines", file=reading.file, count=len(lines) - n_known))
        tables[reading.file] = table.set_axis(range(table.shape[1]), axis=1)
    return tables
