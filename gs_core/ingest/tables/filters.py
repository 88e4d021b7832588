"""Conditions that keep some rows of a table."""

import re
from dataclasses import dataclass
from typing import Literal, cast

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.tables.numbers import read_numbers
from gs_core.ingest.tables.table import Table

Comparison = Literal["=", "!=", ">=", "<="]


@dataclass(frozen=True)
class RowFilter:
    """A condition on one column.

    With `=` a row has to hold one of the values, and with `!=` none. `>=` and `<=` take one number.
    """

    column: str
    comparison: Comparison
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {', '.join(self.values)}"

    def keeps(self, cells: pd.Series, table: Table) -> pd.Series:
        """Mark the cells of the column that meet the condition."""
        if self.comparison in ("=", "!="):
            return cells.isin(self.values) == (self.comparison == "=")
        bound = read_numbers(self.values, table, marks_elsewhere=".").values[self.values[0]]
        if pd.isna(bound):
            raise InputError(Message("filter.needs_number", filter=str(self)))
        numbers = read_numbers(cells, table)
        faulty = cells[cells.isin(list(numbers.faults))]
        if len(faulty):
            row = faulty.index[0]
            cell = faulty.iloc[0]
            raise InputError(
                Message(
                    "cell.faulty", file=table.name, row=row, column=self.column, cell=cell, fault=numbers.faults[cell]
                )
            )
        values = cells.map(numbers.values)
        return values >= bound if self.comparison == ">=" else values <= bound


def parse_filters(conditions: list[str]) -> tuple[RowFilter, ...]:
    """Read conditions such as `COLUMN=VALUE`. Several `=` on one column mean any of those values."""
    filters: list[RowFilter] = []
    for condition in conditions:
        match = re.fullmatch(r"(.+?)(!=|>=|<=|=)(.*)", condition, flags=re.DOTALL)
        if not match:
            raise InputError(Message("filter.malformed", filter=condition))
        column = match[1].strip()
        comparison = cast(Comparison, match[2])
        value = match[3].strip()
        values = (value,)
        for earlier in filters:
            if comparison == earlier.comparison == "=" and earlier.column == column:
                filters.remove(earlier)
                filters.append(RowFilter(column, comparison, earlier.values + values))
                break
        else:
            filters.append(RowFilter(column, comparison, values))
    return tuple(filters)
