"""Numbers as people write them: either decimal mark, grouped thousands, and marks for missing values."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pandas as pd

from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.names import UNITS
from gs_core.ingest.tables.cells import SAMPLE_ROWS
from gs_core.ingest.tables.table import Table

MISSING_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nd", "n.d.", "missing", ".", "-", "--", "–", "—"]
) | {"?", "*", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
MISSING_CODES = (-9, -99, -999, -9999)
MARKS = {"point": ".", "comma": ","}
OTHER_MARK = {".": ",", ",": "."}
LARGEST = 1e30
LOST_PLOT = (999, 9999)
# Yields reach thousands in kg/ha, lb/ac and g/m², and never in t/ha or dt/ha.
LEAST_KG_OF_A_LARGE_UNIT = 50

_PLAIN = r"[-+]?(?:[0-9]+(?:{0}[0-9]*)?|{0}[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}(?:[{1} \u00a0\u202f'\u2019][0-9]{{3}})+(?:{0}[0-9]*)?"
_SPELLING = {
    mark: re.compile(f"{_PLAIN}|{_GROUPED}".format(re.escape(mark), other)) for mark, other in OTHER_MARK.items()
}


def _reading(cell: str, mark: str) -> float | None:
    """Read a cell as a number with this decimal mark, or give None if it is no such number."""
    text = cell.strip().replace("−", "-").removesuffix("%").rstrip()
    if not _SPELLING[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(mark, "."))
    return value if abs(value) < LARGEST else None


def _readings(cell: str) -> dict[str, float]:
    """Read a cell with each decimal mark under which it is a number."""
    by_mark = {mark: _reading(cell, mark) for mark in OTHER_MARK}
    return {mark: value for mark, value in by_mark.items() if value is not None}


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return any(_reading(cell, mark) is not None for mark in OTHER_MARK)


def is_missing(cell: str, also: Iterable[str] = ()) -> bool:
    """Whether a cell is blank, is a usual mark for a missing value, or is among the marks `also`."""
    return cell.strip().casefold() in MISSING_MARKS or cell.strip() in also


def is_unknown(label: str) -> bool:
    """Whether a label marks a missing name. ND may be North Dakota, and None a treatment, so they do not."""
    return is_missing(label) and label.strip().casefold() not in ("nd", "none")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Find the decimal marks that some cell proves: 1,5 proves the comma, and 1,500 proves nothing."""
    proved = set()
    for cell in cells:
        for mark, other in OTHER_MARK.items():
            undecided = mark not in proved and mark in cell
            if undecided and _reading(cell, mark) is not None and _reading(cell, other) is None:
                proved.add(mark)
    return proved


@dataclass(frozen=True)
class Numbers:
    """The distinct cells of a column, read as numbers.

    `values` has each readable cell, NaN if missing. `faults` says what is wrong with each other cell.
    """

    values: dict[str, float]
    faults: dict[str, Message]


def read_numbers(cells: Iterable[str], table: Table, marks_elsewhere: Iterable[str] | None = None) -> Numbers:
    """Reads the distinct cells of one column. A Series brings its heading, whose unit may settle the decimal mark.

    `marks_elsewhere` is what the rest of the file proves. Without it, the table's first rows are searched.
    """
    distinct = list(dict.fromkeys(cells))
    present = [cell for cell in distinct if not is_missing(cell, table.options.missing)]
    heading = str(cells.name) if isinstance(cells, pd.Series) else ""
    evidence = _Evidence(present, heading, table, marks_elsewhere)
    missing_codes = {_reading(code, ".") for code in table.options.missing}
    values = dict.fromkeys(distinct, math.nan)
    faults = {}
    for cell in present:
        readings = _readings(cell)
        if len(set(readings.values())) > 1:
            mark = evidence.decimal_mark(cell)
            if mark is None:
                faults[cell] = Message("number.decimal_unclear", with_point=readings["."], with_comma=readings[","])
                continue
            readings = {mark: readings[mark]}
        if not readings:
            faults[cell] = Message("number.unreadable")
            continue
        value = next(iter(readings.values()))
        if value not in missing_codes:
            values[cell] = value
    return Numbers(values, faults)


@dataclass(frozen=True)
class _Evidence:
    """What tells the decimal mark of a column's cells such as 1.234 and 1,234. It is weighed only if there is one."""

    column: list[str]
    heading: str
    table: Table
    marks_elsewhere: Iterable[str] | None

    def decimal_mark(self, cell: str) -> str | None:
        """Tell the decimal mark of a cell that could have either. None if the evidence leaves a doubt."""
        if self._is_stored_as_number(cell):
            return "."
        if self.table.options.decimal:
            return MARKS[self.table.options.decimal]
        return self._mark_of_cells_with_a_point if "." in cell else self._mark_of_cells_with_a_comma

    def _is_stored_as_number(self, cell: str) -> bool:
        cells = self.table.cells
        return cells.separator is None and "." in cell and clean(cell) not in cells.marked_texts

    @cached_property
    def _proved_elsewhere(self) -> set[str]:
        """The decimal marks that the file's other columns prove."""
        if self.marks_elsewhere is not None:
            return set(self.marks_elsewhere)
        if self.table.options.raw_numbers:
            return set()
        return decimal_marks(cell for _, row in islice(self.table.rows(), SAMPLE_ROWS) for cell in row)

    @cached_property
    def _mark_of_cells_with_a_comma(self) -> str | None:
        return _sole(decimal_marks(self.column) or self._proved_elsewhere)

    @cached_property
    def _mark_of_cells_with_a_point(self) -> str | None:
        # A workbook's numbers say nothing of how its text was typed.
        proved = decimal_marks(cell for cell in self.column if not self._is_stored_as_number(cell))
        if proved:
            return _sole(proved)
        elsewhere = self._proved_elsewhere
        if self.table.cells.separator is None:
            elsewhere = elsewhere & decimal_marks(self.table.cells.marked_texts)
        if "," in elsewhere:
            return None
        return "." if elsewhere or not self._may_be_thousands() else None

    def _may_be_thousands(self) -> bool:
        """Whether 1.234 may well mean 1234, in a file that proves neither mark."""
        separator = self.table.cells.separator
        whole = [int(cell) for cell in self.column if re.fullmatch(r"\s*[0-9]{1,7}\s*", cell)]
        if self.table.options.raw_numbers:
            return separator == ";" and any(100 <= number < 1000 for number in whole)
        kg_per_ha = _kg_per_ha(self.heading)
        if separator == "," or (kg_per_ha and kg_per_ha >= LEAST_KG_OF_A_LARGE_UNIT):
            return False
        if kg_per_ha or any(number >= 100 and number not in LOST_PLOT for number in whole):
            return True
        # Semicolons go with the decimal comma, unless the column has small whole numbers, as in 1.875, 2, 2.125.
        return separator == ";" and not any(0 < number < 100 for number in whole)


def _sole(marks: set[str]) -> str | None:
    """Give the mark if there is exactly one, and otherwise None."""
    return next(iter(marks)) if len(marks) == 1 else None


def _kg_per_ha(heading: str) -> float | None:
    """The size of the unit of yield that ends a heading: 1000 for `Yield (t/ha)`. None if it names no such unit."""
    words = re.findall(r"[a-z]+|[0-9]+", unicodedata.normalize("NFKD", heading).casefold())
    for n_words in (3, 2, 1):
        size = UNITS["mass_per_area"].get("".join(words[-n_words:]))
        if size:
            # Sacks and bushels have no fixed weight, and are large units.
            return LEAST_KG_OF_A_LARGE_UNIT if math.isnan(size) else size
    return None
