"""HapMap text: eleven columns about each marker, then calls of one, two or more letters."""

from collections.abc import Iterable

from gs_core.data.genotypes import Genotypes
from gs_core.readers.cells import Row
from gs_core.readers.formats.calls import GenotypeOptions, GenotypeReading, marker_names, reading_of
from gs_core.readers.formats.letters import UNKNOWN_ALLELES, alleles_in, count_alleles, locator
from gs_core.readers.formats.marker_rows import marker_rows, named_width
from gs_core.readers.names import clean, keyword

FIXED_COLUMNS = 11


def is_hapmap(header: list[str]) -> bool:
    words = [keyword(cell) for cell in header[:FIXED_COLUMNS]]
    return (
        len(header) > FIXED_COLUMNS
        and words[1] == "alleles"
        and (words[10] == "qccode" or words[5].startswith("assembly"))
    )


def read_hapmap(file: str, header: list[str], below: Iterable[Row], options: GenotypeOptions) -> GenotypeReading:
    notes: list[str] = []
    rows = marker_rows(file, below, FIXED_COLUMNS, named_width(header))
    lines = tuple(map(clean, header[FIXED_COLUMNS : named_width(header)]))
    places = tuple(f"{cells[2]}:{cells[3]}" for cells in rows.about)
    markers = marker_names(file, rows.column(0), places, notes)
    listed = [
        [name for name in cell.upper().split("/") if name not in (*UNKNOWN_ALLELES, "NA", "")]
        for cell in rows.column(1)
    ]
    calls, locate = (
        alleles_in(rows.spellings, options.table.missing, hapmap=True),
        locator(file, rows.codes, rows.spellings, markers, lines),
    )
    found = count_alleles(file, rows.codes, lines, calls, locate, options.ploidy, notes, listed)
    genotypes = Genotypes(
        lines, markers, found.dosages, found.ploidy, found.counted_alleles, found.other_alleles, places
    )
    return reading_of(file, "HapMap", genotypes, "columns", notes)
