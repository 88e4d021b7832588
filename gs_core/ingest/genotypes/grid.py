"""The cells of a plain table of genotypes, without the rows, columns and wells that hold no calls."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import compress, count, islice

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import blocks
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.genotypes.formats.calls import (
    Orientation,
    mixed_ploidy,
)
from gs_core.ingest.genotypes.formats.wells import (
    is_empty_well,
    is_named_as_well,
    is_no_call,
    marks_empty_well,
    wells_note,
)
from gs_core.ingest.genotypes.limits import check_sides
from gs_core.ingest.tables.numbers import is_missing, is_unknown
from gs_core.ingest.tables.table import ID_WORDS, Table

ANNOTATIONS = ID_WORDS | {
    *names.MAP,
    *names.FAMILY,
    *names.ENTRY_TYPE,
    "fid",
    "sex",
    "ploidy",
    *names.REMARKS,
    *names.QUALITY,
}


@dataclass(frozen=True)
class Grid:
    """A table's calls, as `codes` that index its distinct `spellings`, which are few.

    `corner` is the keyword of the heading above the rows' names. `families` is by row name.
    """

    table: Table
    corner: str
    row_names: list[str]
    row_numbers: list[int]
    column_names: list[str]
    column_numbers: list[int]
    codes: np.ndarray
    spellings: list[str]
    notes: list[Message]
    families: dict[str, str]

    def locate(self, marked: np.ndarray) -> Message:
        """Name the first cell whose spelling is marked in a mask over `spellings`."""
        for row, codes in enumerate(self.codes):
            columns = np.flatnonzero(marked[codes])
            if len(columns):
                column = columns[0]
                return Message(
                    "calls.at_cell",
                    file=self.table.name,
                    row=self.row_numbers[row],
                    column=self.column_names[column],
                    call=self.spellings[codes[column]],
                )
        raise ValueError("no cell is marked")

    def lines_and_markers(self, lines_in: Orientation) -> tuple[list[str], list[str]]:
        """Give the names of the lines and of the markers, for a table that lies this way round."""
        if lines_in == "rows":
            return self.row_names, self.column_names
        return self.column_names, self.row_names

    def counts(self) -> np.ndarray:
        """Count the cells that have each spelling."""
        parts = (self.codes[rows].ravel() for rows in blocks(*self.codes.shape))
        return np.sum([np.bincount(part, minlength=len(self.spellings)) for part in parts], axis=0)


def without_empty_wells(grid: Grid, lines_in: Orientation) -> Grid:
    """Leave out the samples that are wells without DNA, and the spellings that only they have."""
    samples, codes = (grid.row_names, grid.codes) if lines_in == "rows" else (grid.column_names, grid.codes.T)
    has_marks = any(map(marks_empty_well, grid.spellings))
    kept = np.ones(len(samples), bool)
    for at, name in enumerate(samples):
        if has_marks or is_named_as_well(name):
            calls = {grid.spellings[code]: n for code, n in enumerate(np.bincount(codes[at])) if n}
            kept[at] = not is_empty_well(name, calls, grid.table.options.missing)
    if kept.all():
        return grid
    if not kept.any():
        raise InputError(Message("genotypes.only_wells", file=grid.table.name))
    grid.notes.append(wells_note(grid.table.name, compress(samples, ~kept)))
    lines = list(compress(samples, kept))
    if lines_in == "rows":
        numbers = list(compress(grid.row_numbers, kept))
        families = {line: grid.families[line] for line in lines if line in grid.families}
        grid = replace(grid, row_names=lines, row_numbers=numbers, codes=grid.codes[kept], families=families)
    else:
        numbers = list(compress(grid.column_numbers, kept))
        grid = replace(grid, column_names=lines, column_numbers=numbers, codes=grid.codes[:, kept])
    return replace(grid, spellings=[cell if n else "" for cell, n in zip(grid.spellings, grid.counts(), strict=True)])


def read_grid(table: Table) -> Grid:
    """Read a table's calls, leaving out the rows and columns that hold none, with a note on each.

    Annotation columns, rows of summary statistics and leading rows of map positions are left out. A family column gives
    `families`. A row that is too short or has calls but no name is refused, and so are differing values in a ploidy
    column.
    """
    id_column, call_columns, skipped = _columns(table)
    notes = list(table.notes)
    family_columns = [table.header.index(name) for name in skipped if keyword(name) in names.FAMILY][:1]
    skipped = [name for name in skipped if table.header.index(name) not in family_columns]
    if skipped:
        notes.append(Message("genotypes.columns_without_calls", file=table.name, columns=skipped))
    first = call_columns[0]
    last = call_columns[-1]
    ploidy_columns = [at for at, name in enumerate(table.header) if keyword(name) == "ploidy"]
    ploidies: set[str] = set()
    calls_are_adjacent = last - first + 1 == len(call_columns)
    # Each new spelling gets the next integer as its code.
    code_of: dict[str, int] = defaultdict(count().__next__)
    row_names = []
    row_numbers = []
    code_rows: list[np.ndarray] = []
    families = {}
    for number, cells in table.rows():
        check_sides(table.name, len(code_rows), len(call_columns))
        if len(cells) <= max(last, id_column):
            if len(cells) == 1:
                notes.append(Message("genotypes.lone_cell", file=table.name, row=number, cell=cells[0]))
                continue
            raise InputError(
                Message("genotypes.short_row", file=table.name, row=number, n_cells=len(cells), width=len(table.header))
            )
        name = clean(cells[id_column])
        if not name and (all(map(is_missing, cells)) or all(is_no_call(cells[column]) for column in call_columns)):
            continue
        if not name:
            raise InputError(Message("genotypes.unnamed_row", file=table.name, row=number))
        is_summary_row = keyword(name) in (*names.SUMMARY_ROW, "maf", "callrate")
        is_leading_map_row = not code_rows and keyword(name) in names.MAP
        if is_summary_row or is_leading_map_row:
            notes.append(Message("genotypes.row_without_calls", file=table.name, row=number, name=name))
            continue
        calls = cells[first : last + 1] if calls_are_adjacent else [cells[column] for column in call_columns]
        codes = np.fromiter(map(code_of.__getitem__, calls), np.uint32, len(calls))
        code_rows.append(codes.astype(np.min_scalar_type(len(code_of))))
        for family in _known_cells(cells, family_columns):
            families[name] = clean(family)
        ploidies.update(cell.strip() for cell in _known_cells(cells, ploidy_columns))
        if len(ploidies) > 1:
            raise mixed_ploidy(table.name, [name])
        row_names.append(name)
        row_numbers.append(number)
    if not code_rows:
        raise InputError(Message("genotypes.no_rows", file=table.name))
    return Grid(
        table=table,
        corner=keyword(table.header[id_column]),
        row_names=row_names,
        row_numbers=row_numbers,
        column_names=[table.header[column] for column in call_columns],
        column_numbers=[column + 1 for column in call_columns],
        codes=np.vstack(code_rows),
        spellings=list(code_of),
        notes=notes,
        families=families,
    )


def _known_cells(cells: list[str], columns: list[int]) -> list[str]:
    """Take a row's cells in these columns, where it has them and they are not blank or missing."""
    return [cells[at] for at in columns if at < len(cells) and not is_unknown(cells[at])]


def _columns(table: Table) -> tuple[int, list[int], list[str]]:
    """Find the column of names, the columns of calls, and the headings of annotation columns."""
    words = [keyword(name) for name in table.header]
    sample = [cells for _, cells in islice(table.rows(), 200)]
    id_column, has_row_numbers = _name_column(words, sample)
    calls = []
    skipped = []
    for column, name in enumerate(table.header):
        if column == id_column or (column == 0 and has_row_numbers):
            continue
        if words[column] in ANNOTATIONS:
            skipped.append(name)
        elif name:
            calls.append(column)
        elif not all(is_no_call(cells[column]) for cells in sample if column < len(cells)):
            raise InputError(
                Message("genotypes.unnamed_column", file=table.name, row=table.header_row, column=column + 1)
            )
    if not calls:
        raise InputError(Message("genotypes.no_call_columns", file=table.name))
    return id_column, calls, skipped


def _name_column(words: list[str], sample: list[list[str]]) -> tuple[int, bool]:
    """Find the column of the rows' names, and tell whether the first column merely numbers the rows.

    `words` are the headings' keywords. The names are in the first column, unless a later column is headed like an ID
    and either the first holds row numbers or an annotation, or the only ID heading is the last.
    """
    id_columns = [column for column, word in enumerate(words) if word in ID_WORDS]
    first_cells = [cells[0].strip() for cells in sample]
    counts_up = any(first_cells == [str(start + at) for at in range(len(sample))] for start in (0, 1))
    is_unheaded_before_ids = not words[0] and id_columns[:1] == [1]
    has_row_numbers = counts_up or is_unheaded_before_ids
    names_come_later = has_row_numbers or words[0] in ANNOTATIONS or id_columns == [len(words) - 1]
    return (id_columns[0] if id_columns and names_come_later else 0), has_row_numbers
