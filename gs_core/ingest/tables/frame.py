"""A table of records as a data frame of clean text, indexed by the row numbers of its file."""

from itertools import islice

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.tables.table import Table

MAX_COLUMNS = 1000
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000


def text_frame(table: Table, notes: list[Message]) -> pd.DataFrame:
    """Read the rows below the header as cleaned text, indexed by their row numbers in the file.

    Short rows are filled with blanks. A column without a heading is named by its number, or dropped if it is empty.
    """
    width = len(table.header)
    if width > MAX_COLUMNS:
        raise InputError(Message("table.too_wide", file=table.name, width=width, most=MAX_COLUMNS))
    most = min(MAX_ROWS, MAX_CELLS // width)
    rows = dict(islice(table.rows(), most + 1))
    if len(rows) > most:
        raise InputError(Message("table.too_long", file=table.name, most=most))
    if not rows:
        raise InputError(Message("table.no_records", file=table.name))
    named_width = max(at + 1 for at, name in enumerate(table.header) if name or at == 0)
    short = [number for number, cells in rows.items() if 1 < len(cells) < named_width]
    if short:
        notes.append(Message("table.short_rows", file=table.name, count=len(short), row=short[0]))
    frame = pd.DataFrame([cells + [""] * (width - len(cells)) for cells in rows.values()], list(rows), dtype=object)
    columns: dict[str, pd.Series] = {}
    for at, heading in enumerate(table.header):
        cells = frame[at].map({cell: clean(cell) for cell in frame[at].unique()})
        name = heading or f"column {at + 1}"
        if name in columns:
            raise InputError(Message("table.duplicate_column", file=table.name, row=table.header_row, column=name))
        if heading or (cells != "").any():
            columns[name] = cells
    return pd.DataFrame(columns)
