"""Numbers as people write them: either decimal mark, grouped thousands, and marks for missing values."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from gs_core.readers.table import Table

MISSING_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nd", "n.d.", "missing", ".", "-", "--", "–", "—"]
) | {"?", "*", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
MISSING_CODES = (-9, -99, -999, -9999)
MARKS = {"point": ".", "comma": ","}
OTHER_MARK = {".": ",", ",": "."}
LARGEST = 1e30

_PLAIN = r"[-+]?(?:[0-9]+(?:{0}[0-9]*)?|{0}[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}(?:[{1} \u00a0\u202f'\u2019][0-9]{{3}})+(?:{0}[0-9]*)?"
_SPELLING = {
    mark: re.compile(f"{_PLAIN}|{_GROUPED}".format(re.escape(mark), other)) for mark, other in OTHER_MARK.items()
}


def _reading(cell: str, mark: str) -> float | None:
    text = cell.strip().replace("−", "-").removesuffix("%").rstrip()
    if not _SPELLING[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(mark, "."))
    return value if abs(value) < LARGEST else None


def is_number(cell: str) -> bool:
    return any(_reading(cell, mark) is not None for mark in OTHER_MARK)


def is_missing(cell: str, also: Iterable[str] = ()) -> bool:
    return cell.strip().casefold() in MISSING_MARKS or cell.strip() in also


def is_unknown(label: str) -> bool:
    """As `is_missing`, for names: ND may be North Dakota, and None a treatment."""
    return is_missing(label) and label.strip().casefold() not in ("nd", "none")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves: 1,5 proves the comma, and 1,500 proves nothing."""
    proved = set()
    for cell in cells:
        for mark, other in OTHER_MARK.items():
            undecided = mark not in proved and mark in cell
            if undecided and _reading(cell, mark) is not None and _reading(cell, other) is None:
                proved.add(mark)
    return proved


@dataclass(frozen=True)
class Numbers:
    """`values` has each readable cell, NaN if missing. `faults` says what is wrong with each other cell."""

    values: dict[str, float]
    faults: dict[str, str]


def read_numbers(cells: Iterable[str], table: Table, marks_elsewhere: Iterable[str] = ()) -> Numbers:
    """Reads the distinct cells of one column. `marks_elsewhere` is what the rest of the file proves."""
    distinct = list(dict.fromkeys(cells))
    options = table.options
    present = [cell for cell in distinct if not is_missing(cell, options.missing)]
    proved = {MARKS[options.decimal]} if options.decimal else decimal_marks(present)
    missing_codes = {_reading(code, ".") for code in options.missing}
    hints = set(marks_elsewhere)
    # In a file of semicolons, 1.234 beside 987 may well be a thousand and more.
    if table.cells.separator == ";" and not hints and any(re.fullmatch(r"\s*[0-9]{3}\s*", c) for c in present):
        hints = set(OTHER_MARK)
    values, faults = dict.fromkeys(distinct, math.nan), {}
    for cell in present:
        readings = {mark: value for mark in OTHER_MARK if (value := _reading(cell, mark)) is not None}
        if len(set(readings.values())) > 1:
            mark = _settle(cell, proved, hints, in_workbook=table.cells.separator is None)
            if mark is None:
                faults[cell] = (
                    f"could be {readings['.']:g} or {readings[',']:g}. "
                    "Say which decimal mark the file uses (--decimal point or --decimal comma)."
                )
                continue
            readings = {mark: readings[mark]}
        if not readings:
            faults[cell] = "is not a number. Correct it, leave it blank, or list it as a missing value (--missing)."
        elif (value := next(iter(readings.values()))) not in missing_codes:
            values[cell] = value
    return Numbers(values, faults)


def _settle(cell: str, proved: set[str], hints: set[str], *, in_workbook: bool) -> str | None:
    """The decimal mark of a cell such as 1.234 or 1,234, if the evidence leaves no doubt."""
    if "." in cell and in_workbook:
        return "."
    if proved:
        return next(iter(proved)) if len(proved) == 1 else None
    if "." in cell:
        return None if "," in hints else "."
    return next(iter(hints)) if len(hints) == 1 else None
