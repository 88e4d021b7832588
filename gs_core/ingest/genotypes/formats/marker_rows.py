"""Rows that each hold one marker: some columns about it, then a call for each sample."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.limits import check_sides
from gs_core.ingest.tables.cells import Row
from gs_core.ingest.tables.numbers import MISSING_CODES, is_missing

DOSAGE = re.compile(r"[0-9]{1,9}([.,][0-9]*)?([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True, eq=False)
class MarkerRows:
    """The rows of a file with one marker in each.

    `about` has each row's cells before the calls, and `numbers` its row in the file. `codes` is markers × samples, of
    indexes into `spellings`.
    """

    about: list[list[str]]
    numbers: list[int]
    codes: np.ndarray
    spellings: list[str]

    def column(self, at: int) -> list[str]:
        """Give one of the columns that stand before the calls."""
        return [cells[at] for cells in self.about]

    def numbers_spelled(self, also_missing: Collection[str]) -> np.ndarray:
        """Give the number behind each spelling: NaN for a missing call, and -1 for what is no dosage."""
        marks = [*also_missing, *map(str, MISSING_CODES)]
        values = np.full(len(self.spellings), -1.0)
        for at, cell in enumerate(self.spellings):
            if is_missing(cell, marks):
                values[at] = np.nan
            elif DOSAGE.fullmatch(cell.strip()):
                values[at] = float(cell.replace(",", "."))
        return values


def marker_rows(file: str, rows: Iterable[Row], first_call: int, width: int) -> MarkerRows:
    """Read rows of `width` cells whose calls start at the column `first_call`."""
    code_of: dict[str, int] = defaultdict(count().__next__)
    about = []
    numbers = []
    codes: list[np.ndarray] = []
    for number, cells in rows:
        check_sides(file, len(codes), width - first_call)
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise InputError(Message("calls.wrong_width", file=file, row=number, n_cells=len(cells), width=width))
        row = np.fromiter(map(code_of.__getitem__, cells[first_call:width]), np.uint32, width - first_call)
        codes.append(row.astype(np.min_scalar_type(len(code_of))))
        about.append([clean(cell) for cell in cells[:first_call]])
        numbers.append(number)
    if not codes or width <= first_call:
        raise InputError(Message("calls.no_rows", file=file))
    return MarkerRows(about, numbers, np.vstack(codes), list(code_of))


def named_width(header: list[str]) -> int:
    """Count a header's cells up to the last that has a name."""
    return max(at + 1 for at, cell in enumerate(header) if cell.strip())
