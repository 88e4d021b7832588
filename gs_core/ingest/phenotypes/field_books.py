"""Winnow's own field books as tables: their plot IDs, their columns, and the names that their traits travel under."""

import re
from itertools import islice, zip_longest

import pandas as pd

from gs_core.domain.designs import BOOK_COLUMNS, FIELD_KEY_LENGTH
from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword, spelling_key
from gs_core.domain.messages import Message, phrase
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import SAMPLE_ROWS, read_cells, sheet_names
from gs_core.ingest.tables.frame import MAX_COLUMNS, text_frame
from gs_core.ingest.tables.table import Table, TableOptions, read_table

FIELD_BOOK = phrase("Winnow field book")
# A book's key, the site's number and the plot's. The ID of a plant adds its number in the plot.
UNIT_ID = re.compile(r"(?P<plot_id>(?P<key>W[0-9A-F]{8})_[0-9]+_(?P<plot>[0-9]+))(?:_(?P<plant>[0-9]+))?")
# What a table has to say of each plot to be analysed by its design.
NEEDED_COLUMNS = ("location", "replicate", "block", "row", "column", "line", "type")
PLOT_COLUMNS = (*NEEDED_COLUMNS, "trial", "year", "family")
# The Field Book app adds a `location` of its own to an export, so its files call the location `site`.
OWN_HEADINGS = {keyword(name): name for name in (*BOOK_COLUMNS, "plant_id", "plant")} | {"site": "location"}
# Columns with numbers that are no traits, unless the user says so.
NOT_MEASURED = frozenset(("trait", "rep", "col", "range", "latitude", "longitude")).union(
    OWN_HEADINGS, names.ABOUT_A_MEASUREMENT, names.LINE
)
# The app cannot take these in a name. Each travels as its full-width twin, which looks alike and can be turned back.
TO_APP = {ord(character): ord(character) + 0xFEE0 for character in "/\\?<>*|\"'`[]"}
FROM_APP = {twin: character for character, twin in TO_APP.items()}
FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def as_id(cell: str) -> str:
    """Write an ID as a book does, in capitals and without spaces."""
    return spelling_key(cell).upper()


def unguarded(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from taking a name for a formula."""
    return FORMULA_GUARD.sub("", text)


def experiment_name(trial: str, key: str) -> str:
    """Name a book's trial among the records. The key tells two trials of one name apart, but not books of one field."""
    return f"{trial} {key[:FIELD_KEY_LENGTH]}".strip()


def id_position(table: Table) -> int | None:
    """Find the column of a field book's IDs by its first cells, or give None. Plants' IDs come before plots'."""
    if len(table.header) > MAX_COLUMNS:
        return None
    rows = [cells for _, cells in islice(table.rows(), SAMPLE_ROWS)]
    found = {}
    for position, cells in enumerate(zip_longest(*rows, fillvalue="")):
        matches = [UNIT_ID.fullmatch(as_id(cell)) for cell in cells if cell.strip()]
        ids = [match for match in matches if match]
        if ids and 2 * len(ids) >= len(matches):
            found[position] = (any(match["plant"] for match in ids), len(ids))
    return max(found, key=found.__getitem__, default=None)


def keys_in(source: Source) -> set[str]:
    """Find the keys of the field books whose IDs stand in a file, on any of its sheets."""
    keys: set[str] = set()
    for sheet in sheet_names(source) or (None,):
        try:
            cells = read_cells(source, sheet=sheet, encoding=None, raw_numbers=True)
            for number, (_, row) in enumerate(cells.rows()):
                keys.update(match["key"] for match in map(UNIT_ID.fullmatch, map(as_id, row)) if match)
                if number > 2 * SAMPLE_ROWS and not keys:
                    break
        except InputError:
            # The reading of the file will say what is wrong with it.
            continue
    return keys


def own_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """Take the columns that a field book has too, under the book's names for them."""
    found = {}
    for heading in sorted(cells, key=lambda heading: keyword(heading) == "site"):
        if keyword(heading) in OWN_HEADINGS:
            found[OWN_HEADINGS[keyword(heading)]] = cells[heading].map(unguarded)
    for column in found.keys() & {"year", "replicate", "block", "row", "column", "plant"}:
        found[column] = found[column].str.replace(r"[.,]0$", "", regex=True)
    return pd.DataFrame(found, index=cells.index)


def read_book(source: Source) -> pd.DataFrame:
    """Read a field book's `PLOT_COLUMNS` as text, indexed by plot ID."""
    plots = own_columns(text_frame(read_table(source, TableOptions()), []))
    absent = [column for column in ("plot_id", *NEEDED_COLUMNS) if column not in plots]
    if absent:
        raise InputError(Message("book.columns_absent", file=source.name, columns=absent))
    ids = plots["plot_id"].map(as_id)
    is_faulty = ids.duplicated() | ~ids.str.fullmatch(UNIT_ID.pattern)
    if is_faulty.any():
        raise InputError(Message("book.not_as_written", file=source.name, row=is_faulty.idxmax()))
    return plots.reindex(columns=PLOT_COLUMNS, fill_value="").set_axis(pd.Index(ids))
