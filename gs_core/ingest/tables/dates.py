"""Dates as people write them. Where day and month could be either way round, the user has to say."""

from typing import Literal

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.table import Table

DateOrder = Literal["day-first", "month-first"]
YEAR_FIRST = r"^(?=[0-9]{8}|[0-9]{4}[-/.][0-9]+[-/.])([0-9]{4})[-/.]?([0-9]{1,2})[-/.]?([0-9]{1,2})(?:[ T].*)?$"
YEAR_LAST = r"^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})(?:[ T].*)?$"
# Given less than a day, a month's name and a year, the parser would make up the rest.
WITH_MONTH_NAME = (
    r"[^0-9]*[0-9]{1,4}[^0-9]*[A-Za-z]{3}[^0-9]*[0-9]{1,4}(?:[ T].*)?"
    r"|[^0-9]*[A-Za-z]{3}[^0-9]*[0-9]{1,2}[^0-9]+[0-9]{4}(?:[ T].*)?"
)


def proved_order(cells: pd.Series) -> DateOrder | None:
    """Tell the order of day and month from a number above 12. None if no date shows it, or if dates disagree."""
    day_first, month_first, _ = cells.drop_duplicates().str.extract(YEAR_LAST).astype(float).max() > 12
    if day_first == month_first:
        return None
    return "day-first" if day_first else "month-first"


def read_dates(cells: pd.Series, table: Table, order: DateOrder | None) -> pd.Series:
    """Read a column as dates without any time. A missing one is NaT."""
    texts = pd.Series([cell for cell in cells.unique() if not is_missing(cell, table.options.missing)], dtype=str)
    dates = _from_parts(texts.str.extract(YEAR_FIRST).astype(float))
    parts = texts.str.extract(YEAR_LAST).astype(float)
    if parts.notna().any(axis=None):
        # A year in two digits lies between 1970 and 2069.
        parts[2] = parts[2].mask(parts[2] < 100, 1970 + (parts[2] + 30) % 100)
        unsure = (parts[0] - parts[1]).abs() > 0
        if not order and unsure.any():
            cell = texts[unsure].iloc[0]
            raise InputError(
                Message(
                    "date.order_unclear", file=table.name, row=cells.eq(cell).idxmax(), column=cells.name, cell=cell
                )
            )
        dates = dates.fillna(_from_parts(parts[[2, 1, 0] if order == "day-first" else [2, 0, 1]]))
    named = dates.isna() & texts.str.fullmatch(WITH_MONTH_NAME)
    if named.any():
        dates[named] = pd.to_datetime(texts[named], format="mixed", errors="coerce").dt.tz_localize(None).dt.normalize()
    unread = texts[~dates.dt.year.between(1900, 2200)]
    if len(unread):
        cell = unread.iloc[0]
        raise InputError(
            Message("date.unreadable", file=table.name, row=cells.eq(cell).idxmax(), column=cells.name, cell=cell)
        )
    return dates.set_axis(texts).reindex(cells).set_axis(cells.index)


def _from_parts(parts: pd.DataFrame) -> pd.Series:
    """Make dates from three columns of year, month and day. An impossible date is NaT."""
    numbers = parts.to_numpy() @ [10_000, 100, 1]
    texts = pd.Series(numbers, index=parts.index).fillna(0).astype(int).astype(str)
    return pd.to_datetime(texts, format="%Y%m%d", errors="coerce").astype("datetime64[ns]")
