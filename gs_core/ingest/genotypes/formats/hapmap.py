"""HapMap text: eleven columns about each marker, then calls of one, two or more letters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, GenotypeReading, marker_names, reading_of
from gs_core.ingest.genotypes.formats.letters import UNKNOWN_ALLELES, alleles_in, count_alleles, locator
from gs_core.ingest.genotypes.formats.marker_rows import MarkerRows, marker_rows, named_width
from gs_core.ingest.genotypes.formats.positions import place_of
from gs_core.ingest.tables.cells import Row

FIXED_COLUMNS = 11
# TASSEL writes every heterozygote that has an insertion or a deletion as 0, whatever its other allele.
INDEL_HETEROZYGOTE = "0"
INDELS = frozenset("+-")


def is_hapmap(header: list[str]) -> bool:
    """Whether a row is the header of a HapMap file: `alleles` comes second, and `assembly` sixth or `QCcode` 11th."""
    if len(header) <= FIXED_COLUMNS:
        return False
    words = [keyword(cell) for cell in header[:FIXED_COLUMNS]]
    return words[1] == "alleles" and (words[5].startswith("assembly") or words[10] == "qccode")


def read_hapmap(file: str, header: list[str], below: Iterable[Row], options: GenotypeOptions) -> GenotypeReading:
    """Read a HapMap file. The first of a marker's listed alleles is its reference, if the calls bear that out."""
    notes: list[Message] = []
    rows = marker_rows(file, below, FIXED_COLUMNS, named_width(header))
    lines = tuple(map(clean, header[FIXED_COLUMNS : named_width(header)]))
    places = tuple(place_of(cells[2], cells[3]) for cells in rows.about)
    markers = marker_names(file, rows.column(0), places, notes)
    listed = [
        [name for name in cell.upper().split("/") if name not in (*UNKNOWN_ALLELES, "NA", "")]
        for cell in rows.column(1)
    ]
    if INDEL_HETEROZYGOTE not in options.table.missing:
        rows = _with_indel_heterozygotes(file, rows, listed, options.table.missing, notes)
    calls = alleles_in(rows.spellings, options.table.missing, hapmap=True)
    locate = locator(file, rows.codes, rows.spellings, markers, lines)
    found = count_alleles(file, rows.codes, lines, calls, locate, options.ploidy, notes, listed)
    genotypes = found.labelled(lines, markers, places)
    return reading_of(file, "HapMap", genotypes, "columns", notes)


def _with_indel_heterozygotes(
    file: str, rows: MarkerRows, listed: Sequence[Sequence[str]], also_missing: Sequence[str], notes: list[Message]
) -> MarkerRows:
    """Spell out each 0 as its marker's two alleles, such as A/-. Where those are not plain, it is a missing call."""
    is_zero = np.array([cell.strip() == INDEL_HETEROZYGOTE for cell in rows.spellings])
    if not is_zero.any():
        return rows
    calls = alleles_in(rows.spellings, also_missing, hapmap=True)
    spellings = list(rows.spellings)
    codes = rows.codes
    n_unclear = 0
    for marker, row in enumerate(rows.codes):
        zeros = is_zero[row]
        if not zeros.any():
            continue
        alleles = {allele for code in np.unique(row) for allele in calls[code] or ()}
        if len(alleles) < 2:
            alleles.update(listed[marker])
        if len(alleles) != 2 or not alleles & INDELS:
            n_unclear += int(zeros.sum())
            continue
        heterozygote = "/".join(sorted(alleles))
        if heterozygote not in spellings:
            spellings.append(heterozygote)
            codes = codes.astype(np.min_scalar_type(len(spellings)), copy=False)
        codes[marker, zeros] = spellings.index(heterozygote)
    if n_unclear:
        notes.append(Message("hapmap.zeros_missing", file=file, count=n_unclear))
    return replace(rows, codes=codes, spellings=spellings)
