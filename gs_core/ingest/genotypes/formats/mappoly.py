"""MAPpoly's dosage table: a marker's name, its two parents' dosages, its sequence and position, then the progeny."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_stored, transposed
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message, phrase
from gs_core.ingest import names
from gs_core.ingest.genotypes.coding import find_coding
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, GenotypeReading, reading_of, refuse_repeats
from gs_core.ingest.genotypes.formats.letters import locator
from gs_core.ingest.genotypes.formats.marker_rows import marker_rows, named_width
from gs_core.ingest.genotypes.formats.positions import place_of
from gs_core.ingest.tables.cells import Row

# The headings of the map's two columns in MAPpoly's own files, and in those of MAPpoly2.
SEQUENCE = re.compile(r"sequence|seq|chr|chrom")
POSITION = re.compile(r"(sequence|seq|genome[0-9]*)pos(ition)?")
# MAPpoly itself goes by the order of the columns, so in their usual place a plainer heading will do.
USUAL_MAP_COLUMNS = (3, 4)
PLAIN_HEADINGS = re.compile(r"(sequence|seq) pos(ition)?")
MAP_WITHIN = 40
FEWEST_SAMPLES = 3
NO_SAMPLES = frozenset([*names.MAP, *names.QUALITY, *names.REMARKS])


def _map_columns(header: list[str]) -> tuple[int, int] | None:
    """Find the columns of sequences and of positions. None if the table is not MAPpoly's."""
    words = [keyword(cell) for cell in header[:MAP_WITHIN]]
    sequences = [at for at, word in enumerate(words) if SEQUENCE.fullmatch(word)]
    positions = [at for at, word in enumerate(words) if POSITION.fullmatch(word)]
    if sequences and positions:
        return sequences[0], positions[0]
    return USUAL_MAP_COLUMNS if PLAIN_HEADINGS.fullmatch(" ".join(words[3:5])) else None


def is_mappoly(header: list[str]) -> bool:
    """Whether the header has MAPpoly's map columns and, unlike a mere map, two parents and some progeny."""
    placed = _map_columns(header)
    if not placed:
        return False
    others = [cell for at, cell in enumerate(header) if at not in placed and cell.strip()]
    return sum(keyword(cell) not in NO_SAMPLES for cell in others) > FEWEST_SAMPLES


def _without_summaries(file: str, rows: Iterable[Row], name: int, notes: list[Message]) -> Iterator[Row]:
    """Skip the rows whose cell in the column `name` is a word such as `Mean`."""
    for number, cells in rows:
        if name < len(cells) and keyword(cells[name]) in names.SUMMARY_ROW:
            notes.append(Message("genotypes.row_without_calls", file=file, row=number, name=cells[name]))
        else:
            yield number, cells


def read_mappoly(file: str, header: list[str], below: Iterable[Row], options: GenotypeOptions) -> GenotypeReading:
    """Read the parents and the progeny as lines, and the sequence and position as the markers' places."""
    width = named_width(header)
    placed = _map_columns(header) or USUAL_MAP_COLUMNS
    notes: list[Message] = []
    # R's row names may stand first, under no heading.
    unnamed = [] if header[0].strip() or placed == USUAL_MAP_COLUMNS else [0]
    name = next((at for at in range(width) if keyword(header[at]) in names.MARKER), len(unnamed))
    further = [at for at in range(width) if at not in (name, *placed) and keyword(header[at]) in NO_SAMPLES]
    if further:
        notes.append(Message("genotypes.columns_without_calls", file=file, columns=(header[at] for at in further)))
    about = [name, *placed, *unnamed, *further]
    samples = [at for at in range(width) if at not in about]

    def with_calls_last(row: Row) -> Row:
        number, cells = row
        return row if len(cells) < width else (number, [cells[at] for at in about + samples] + cells[width:])

    below = _without_summaries(file, below, name, notes)
    rows = marker_rows(file, map(with_calls_last, below), len(about), width)
    lines = tuple(clean(header[at]) for at in samples)
    markers = tuple(rows.column(0))
    if "" in markers:
        raise InputError(Message("mappoly.unnamed_row", file=file, row=rows.numbers[markers.index("")]))
    refuse_repeats(file, markers, "marker", "rows", rows.numbers)
    values = rows.numbers_spelled(options.table.missing)
    locate = locator(file, rows.codes, rows.spellings, markers, lines)
    if (values < 0).any():
        raise InputError(Message("mappoly.not_a_dosage", cell=locate(values < 0)))
    if np.isnan(values).all():
        raise InputError(Message("calls.all_missing", file=file))
    counts = np.bincount(rows.codes.ravel(), minlength=len(values))
    coding = find_coding(values, counts, name="dosage", ploidy=options.ploidy, locate=locate)
    dosages = transposed(as_stored(coding.dosages(values))[rows.codes])
    places = tuple(map(place_of, rows.column(1), rows.column(2)))
    genotypes = Genotypes(lines, markers, dosages, coding.ploidy, places=places)
    return reading_of(file, phrase("MAPpoly dosage"), genotypes, "columns", notes)
