"""What the tables of environments, weather and soil share: columns with roles, and rows that name a place."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells, read_cells
from gs_core.ingest.tables.dates import DateOrder, proved_order, read_dates
from gs_core.ingest.tables.frame import text_frame
from gs_core.ingest.tables.numbers import decimal_marks, is_unknown
from gs_core.ingest.tables.roles import named
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.summaries import without_margins
from gs_core.ingest.tables.table import Table, TableOptions, table_in
from gs_core.ingest.tables.trait_columns import refuse_unlabelled, trait_values

IGNORE = "ignore"
BRACKETS = re.compile(r"\s*[(\[\uff08].*")
DATED = ("planting", "harvest", "previous-harvest")
PLACE_WORDS = {"environment": names.ENVIRONMENT + names.TRIAL, "location": names.LOCATION}


@dataclass(frozen=True)
class SiteOptions:
    table: TableOptions = field(default_factory=TableOptions)
    roles: dict[str, str] = field(default_factory=dict)
    dates: DateOrder | None = None
    place: str | None = None


@dataclass(frozen=True)
class Layout:
    """`words` propose the roles that one column has. Any number of columns may have the role `rest`.

    `prepare` mends what a program's export has in the way of a plain table.
    """

    words: Mapping[str, tuple[str, ...]]
    rest: str
    is_rest: Callable[[pd.Series], bool]
    prepare: Callable[[Cells], Cells] = lambda cells: cells

    def table(self, source: Source, options: TableOptions) -> Table:
        cells = read_cells(source, sheet=options.sheet, encoding=options.encoding, raw_numbers=options.raw_numbers)
        return table_in(source.name, cells if options.header_row else self.prepare(cells), options)

    def roles(self, cells: pd.DataFrame, chosen: Mapping[str, str]) -> dict[str, str]:
        columns, known = list(cells), (*self.words, self.rest, IGNORE)
        roles = {
            column: role for name, role in chosen.items() if role in known and (column := find_column(name, columns))
        }
        for role, words in self.words.items():
            if role not in roles.values():
                free = {BRACKETS.sub("", column): column for column in columns[::-1] if column not in roles}
                found = named(words, columns, roles) or [free[name] for name in named(words, list(free), {})]
                roles.update(dict.fromkeys(found[:1], role))
        return {
            column: roles.get(column) or (self.rest if self.is_rest(cells[column]) else IGNORE) for column in columns
        }


class SiteTable:
    """A file being read. Its columns are asked for by role, and one that it lacks comes back blank."""

    def __init__(self, source: Source, options: SiteOptions, layout: Layout) -> None:
        self.table, self.options = layout.table(source, options.table), options
        self.name, self.notes = self.table.name, list(self.table.notes)
        cells = text_frame(self.table, self.notes)
        self.roles = layout.roles(cells, options.roles)
        self.column = {role: column for column, role in self.roles.items() if role in layout.words}
        self.rest = [column for column, role in self.roles.items() if role == layout.rest]
        if twice := [c for c, role in self.roles.items() if role in layout.words and self.column[role] != c]:
            raise InputError(Message("table.role_taken", file=self.name, column=twice[0]))
        first = next(iter(role for role in layout.words if role in self.column), None)
        numeric = [column for column in cells if holds_numbers(cells[column])]
        self.cells = without_margins(
            cells, self.column.get(first or "", cells.columns[0]), numeric, self.table, self.notes
        )
        self.marks = decimal_marks(cell for column in numeric for cell in cells[column].unique())

    def require(self, *roles: str) -> str:
        """The first of these roles that a column has. None of its cells may be blank."""
        if (role := next((role for role in roles if role in self.column), None)) is None:
            raise InputError(
                Message("table.role_absent", file=self.name, roles=roles, role=roles[0], columns=self.cells.columns)
            )
        refuse_unlabelled(self.cells, [self.column[role]], self.table)
        return role

    def labels(self, role: str) -> pd.Series:
        cells = self.cells[self.column[role]] if role in self.column else pd.Series("", index=self.cells.index)
        return cells.mask(cells.isin([cell for cell in cells.unique() if is_unknown(cell)]), "")

    def numbers_in(self, column: str | None) -> pd.Series:
        if column is None:
            return pd.Series(float("nan"), index=self.cells.index)
        return trait_values(self.cells[column], self.table, self.marks, self.notes)

    def numbers(self, role: str) -> pd.Series:
        return self.numbers_in(self.column.get(role))

    def dates(self, role: str) -> pd.Series:
        order = self.options.dates or proved_order(pd.concat(self.labels(dated) for dated in {role, *DATED}))
        return read_dates(self.labels(role).rename(self.column.get(role)), self.table, order)

    def refuse(self, faulty: pd.Series, role: str, fault: Message) -> None:
        """Refuse the first cell that is marked as `faulty` in the column of this role."""
        if faulty.any():
            row = faulty.idxmax()
            column = self.column[role]
            raise InputError(
                Message(
                    "cell.faulty",
                    file=self.table.name,
                    row=row,
                    column=column,
                    cell=self.cells.at[row, column],
                    fault=fault,
                )
            )


@dataclass(frozen=True, eq=False)
class SiteReading:
    """`rows` are indexed by the environment or, if `by` says so, the location that they describe.

    Weather that names no place is by station, and `stations` has what its file says of each.
    """

    file: str
    roles: dict[str, str]
    by: str
    rows: pd.DataFrame
    notes: tuple[str, ...]
    stations: pd.DataFrame = field(default_factory=pd.DataFrame)
