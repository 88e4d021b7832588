"""A user's own cross-validation folds: a table of line and fold."""

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import sheet_names
from gs_core.ingest.tables.frame import text_frame
from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.roles import assign_roles
from gs_core.ingest.tables.table import TableOptions, read_table


def read_folds(source: Source, options: TableOptions) -> pd.Series:
    """Read the fold of each line, as text. A line with a blank fold is left out."""
    if len(sheet_names(source)) > 1 and options.sheet is None:
        raise InputError(Message("folds.several_sheets", file=source.name))
    table = read_table(source, options)
    frame = text_frame(table, [])
    fold = next((column for column in frame.columns if keyword(column) in ("fold", "folds")), None)
    if fold is None:
        raise InputError(Message("folds.no_column", file=source.name, columns=frame.columns))
    roles = assign_roles(frame, {fold: "ignore"}, source.name)
    line = next(column for column, role in roles.items() if role == "line")
    pairs = frame.loc[(frame[line] != "") & ~frame[fold].map(is_missing), [line, fold]].drop_duplicates()
    repeated = pairs[line].duplicated()
    if repeated.any():
        row = repeated.idxmax()
        name = pairs.at[row, line]
        raise InputError(Message("folds.line_twice", file=table.name, row=row, column=line, line=name))
    return pd.Series(pairs[fold].to_numpy(), index=pd.Index(pairs[line], name="line"), name="fold")
