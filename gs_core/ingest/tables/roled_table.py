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
    """What the user has settled about a table that holds no genotypes or phenotypes.

    `place` names the location or environment of a weather file that names none itself. `fetched_for` has the
    latitude and longitude of each environment for which a weather file was fetched.
    """

    table: TableOptions = field(default_factory=TableOptions)
    roles: dict[str, str] = field(default_factory=dict)
    dates: DateOrder | None = None
    place: str | None = None
    fetched_for: dict[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    """The roles that the columns of one kind of table may have.

    `words` has the headings that propose each role that only one column can have. Any number of columns may have the
    role `rest`, which `is_rest` proposes.

    `prepare` mends what a program's export has in the way of a plain table.
    """

    words: Mapping[str, tuple[str, ...]]
    rest: str
    is_rest: Callable[[pd.Series], bool]
    prepare: Callable[[Cells], Cells] = lambda cells: cells

    def table(self, source: Source, options: TableOptions) -> Table:
        """Read a file as a table of this kind."""
        cells = read_cells(source, sheet=options.sheet, encoding=options.encoding, raw_numbers=options.raw_numbers)
        return table_in(source.name, cells if options.header_row else self.prepare(cells), options)

    def roles(self, cells: pd.DataFrame, chosen: Mapping[str, str]) -> dict[str, str]:
        """Give every column a role: the user's choice where there is one, and otherwise a proposal."""
        columns = list(cells)
        known = (*self.words, self.rest, IGNORE)
        roles = {}
        for name, role in chosen.items():
            column = find_column(name, columns)
            if column and role in known:
                roles[column] = role
        for role, words in self.words.items():
            if role in roles.values():
                continue
            found = named(words, columns, roles)
            if not found:
                without_units = {BRACKETS.sub("", column): column for column in columns[::-1] if column not in roles}
                found = [without_units[name] for name in named(words, list(without_units), {})]
            if found:
                roles[found[0]] = role
        for column in columns:
            if column not in roles:
                roles[column] = self.rest if self.is_rest(cells[column]) else IGNORE
        return {column: roles[column] for column in columns}


class SiteTable:
    """A table that is being read. Its columns are asked for by role, and one that it lacks comes back blank."""

    def __init__(self, source: Source, options: SiteOptions, layout: Layout) -> None:
        self.table = layout.table(source, options.table)
        self.options = options
        self.name = self.table.name
        self.notes = list(self.table.notes)
        cells = text_frame(self.table, self.notes)
        self.roles = layout.roles(cells, options.roles)
        self.column = {role: column for column, role in self.roles.items() if role in layout.words}
        self.rest = [column for column, role in self.roles.items() if role == layout.rest]
        twice = [column for column, role in self.roles.items() if role in layout.words and self.column[role] != column]
        if twice:
            raise InputError(Message("table.role_taken", file=self.name, column=twice[0]))
        name_column = next((self.column[role] for role in layout.words if role in self.column), cells.columns[0])
        numeric = [column for column in cells if holds_numbers(cells[column])]
        self.cells = without_margins(cells, name_column, numeric, self.table, self.notes)
        self.marks = decimal_marks(cell for column in numeric for cell in cells[column].unique())

    def require(self, *roles: str) -> str:
        """Return the first of these roles that some column has.

        Raises InputError if no column has any of the roles, or if the column found has a blank cell.
        """
        role = next((role for role in roles if role in self.column), None)
        if role is None:
            wanted = [Message("table.column_name", name=name) for name in roles]
            raise InputError(
                Message("table.role_absent", file=self.name, roles=wanted, role=roles[0], columns=self.cells.columns)
            )
        refuse_unlabelled(self.cells, [self.column[role]], self.table)
        return role

    def labels(self, role: str) -> pd.Series:
        """Read the column of this role as text, with "" for what is unknown."""
        cells = self.cells[self.column[role]] if role in self.column else pd.Series("", index=self.cells.index)
        return cells.mask(cells.isin([cell for cell in cells.unique() if is_unknown(cell)]), "")

    def numbers_in(self, column: str | None) -> pd.Series:
        """Read the column of this name as numbers. For None, all are NaN."""
        if column is None:
            return pd.Series(float("nan"), index=self.cells.index)
        return trait_values(self.cells[column], self.table, self.marks, self.notes)

    def numbers(self, role: str) -> pd.Series:
        """Read the column of this role as numbers."""
        return self.numbers_in(self.column.get(role))

    def dates(self, role: str) -> pd.Series:
        """Read the column of this role as dates. Any column of dates may show the order of day and month."""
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
    """What was read from one table.

    `rows` are indexed by what `by` names, such as the environment or the location that they describe.

    Weather that names no place is by station, and `stations` has what its file says of each. `fetched_for` is that
    of the options.
    """

    file: str
    roles: dict[str, str]
    by: str
    rows: pd.DataFrame
    notes: tuple[Message, ...]
    stations: pd.DataFrame = field(default_factory=pd.DataFrame)
    fetched_for: dict[str, tuple[float, float]] = field(default_factory=dict)
