"""Further measurements of the lines, such as transcripts, metabolites, spectra or a crop model's outputs."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.source import Source
from gs_core.ingest.tables.numbers import read_numbers
from gs_core.ingest.tables.roled_table import SiteOptions, SiteReading
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.table import read_table

MOST_CELLS = 20_000_000


def read_omics(source: Source, options: SiteOptions) -> SiteReading:
    """Read a table of numbers with names in its first column and header. The data set decides which are lines."""
    table = read_table(source, options.table)
    rows = []
    numbers = []
    for number, cells in table.rows():
        rows.append(cells + [""] * (len(table.header) - len(cells)))
        numbers.append(number)
        if len(rows) * len(table.header) > MOST_CELLS:
            raise InputError(Message("omics.too_large", file=table.name, most=MOST_CELLS))
    typed = np.array(rows, object)
    notes = list(table.notes)
    # Only the first few columns are ever annotations.
    text_columns = [at for at in range(1, min(10, len(table.header))) if not holds_numbers(pd.Series(typed[:, at]))]
    kept = [at for at in range(1, len(table.header)) if at not in text_columns]
    if not kept:
        raise InputError(Message("omics.no_numbers", file=table.name))
    if text_columns:
        notes.append(Message("omics.text_columns", file=table.name, columns=(table.header[at] for at in text_columns)))
    codes, distinct = pd.factorize(typed[:, kept].ravel())
    found = read_numbers(distinct, table)
    if found.faults:
        cell, fault = next(iter(found.faults.items()))
        row, column = np.argwhere(typed[:, kept] == cell)[0]
        raise InputError(
            Message(
                "cell.faulty",
                file=table.name,
                row=numbers[row],
                column=table.header[kept[column]],
                cell=cell,
                fault=fault,
            )
        )
    values = np.array([found.values[cell] for cell in distinct])[codes].reshape(len(rows), -1)
    frame = pd.DataFrame(values, list(map(clean, typed[:, 0])), [table.header[at] for at in kept])
    return SiteReading(table.name, {}, "row", frame, tuple(notes))
