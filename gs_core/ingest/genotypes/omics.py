"""Further measurements of the lines, such as transcripts, metabolites, spectra or a crop model's outputs."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, listed
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.source import Source
from gs_core.ingest.tables.numbers import read_numbers
from gs_core.ingest.tables.roled_table import SiteOptions, SiteReading
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.table import read_table

MOST_CELLS = 20_000_000


def read_omics(source: Source, options: SiteOptions) -> SiteReading:
    """Names stand in the first column and the header. Which of the two are the lines' is left to the data set."""
    table, rows, numbers = read_table(source, options.table), [], []
    for number, cells in table.rows():
        rows.append(cells + [""] * (len(table.header) - len(cells)))
        numbers.append(number)
        if len(rows) * len(table.header) > MOST_CELLS:
            raise InputError(Message("omics.too_large", file=table.name, most=MOST_CELLS))
    typed, notes = np.array(rows, object), list(table.notes)
    # Only the first few columns are ever annotations.
    words = [at for at in range(1, min(10, len(table.header))) if not holds_numbers(pd.Series(typed[:, at]))]
    if not (kept := [at for at in range(1, len(table.header)) if at not in words]):
        raise InputError(Message("omics.no_numbers", file=table.name))
    if words:
        notes.append(f"{table.name}: without numbers, and so not used: {listed(table.header[at] for at in words)}.")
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
