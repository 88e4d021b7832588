"""MAPpoly's dosage table: a marker's name, its two parents' dosages, its sequence and position, then the progeny."""

import re
from collections.abc import Iterable

import numpy as np

from gs_core.data.errors import InputError, listed
from gs_core.data.genotypes import Genotypes, as_stored, transposed
from gs_core.readers import names
from gs_core.readers.cells import Row
from gs_core.readers.coding import find_coding
from gs_core.readers.formats.calls import GenotypeOptions, GenotypeReading, reading_of, refuse_repeats
from gs_core.readers.formats.letters import locator
from gs_core.readers.formats.marker_rows import marker_rows, named_width
from gs_core.readers.formats.positions import place_of
from gs_core.readers.names import clean, keyword

# MAPpoly takes its columns by their order. These are the headings in its own files and in those of MAPpoly2.
MAP_HEADINGS = re.compile(r"(sequence|seq) (sequence|seq)?pos(ition)?|chr(om)? (sequence|seq|genome[0-9]*)pos(ition)?")
SEQUENCE, POSITION = 3, 4


def _name_column(header: list[str]) -> int | None:
    """Find the column of markers, which R's row names may precede. None if the table is not MAPpoly's."""
    for at in (0, 1):
        if MAP_HEADINGS.fullmatch(" ".join(map(keyword, header[at + SEQUENCE : at + POSITION + 1]))):
            return at
    return None


def is_mappoly(header: list[str]) -> bool:
    return _name_column(header) is not None


def read_mappoly(file: str, header: list[str], below: Iterable[Row], options: GenotypeOptions) -> GenotypeReading:
    """Read the parents and the progeny as lines, and the sequence and position as the markers' places."""
    name, width, notes = _name_column(header) or 0, named_width(header), list[str]()
    further = [at for at in range(name + POSITION + 1, width) if keyword(header[at]) in names.MAP + names.QUALITY]
    if further:
        notes.append(f"{file}: columns that hold no calls were left out: {listed(header[at] for at in further)}.")
    about = [name, name + SEQUENCE, name + POSITION, *range(name), *further]
    samples = [at for at in range(width) if at not in about]

    def with_calls_last(row: Row) -> Row:
        number, cells = row
        return row if len(cells) < width else (number, [cells[at] for at in about + samples] + cells[width:])

    rows = marker_rows(file, map(with_calls_last, below), len(about), width)
    lines, markers = tuple(clean(header[at]) for at in samples), tuple(rows.column(0))
    if "" in markers:
        raise InputError(f"{file}, row {rows.numbers[markers.index('')]}: the row has no name. Give it one.")
    refuse_repeats(file, markers, "marker", "rows", rows.numbers)
    values = rows.numbers_spelled(options.table.missing)
    locate = locator(file, rows.codes, rows.spellings, markers, lines)
    if (values < 0).any():
        raise InputError(f"{locate(values < 0)} is not a dosage. Correct it, or list it as missing (--missing).")
    if np.isnan(values).all():
        raise InputError(f"{file}: every call is missing. Check the export.")
    counts = np.bincount(rows.codes.ravel(), minlength=len(values))
    coding = find_coding(values, counts, name="dosage", ploidy=options.ploidy, locate=locate)
    dosages = transposed(as_stored(coding.dosages(values))[rows.codes])
    places = tuple(map(place_of, rows.column(1), rows.column(2)))
    genotypes = Genotypes(lines, markers, dosages, coding.ploidy, places=places)
    return reading_of(file, "MAPpoly dosage", genotypes, "columns", notes)
