"""A column that holds each line's year of release."""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.ingest.tables.numbers import is_missing

# Historical series of varieties reach back further than any trial's year.
YEAR_OF_RELEASE = r"(?<![0-9])((?:1[789]|2[01])[0-9]{2})(?![0-9])"
# A year as a spreadsheet may save it, or a season such as 1995/96.
ONLY_A_YEAR = YEAR_OF_RELEASE + r"(?:[.,]0+|[-/][0-9]{2}|[-/][0-9]{4})?"
# A spreadsheet may group the thousands of a year as it does those of any number.
GROUPED = "^([12])[.,\u00a0\u202f ]([0-9]{3})$"


def holds_release_years(cells: pd.Series) -> bool:
    """Whether most of the different filled cells are years. The rest may say that a line was never released."""
    filled = _ungrouped(_filled(cells))
    return len(filled) > 0 and bool(filled.str.fullmatch(ONLY_A_YEAR).mean() > 0.5)


def release_years(cells: pd.Series, file: str, notes: list[Message]) -> pd.Series:
    """Read each cell's year of four digits. A cell without one gives NaN, and is noted unless it is empty."""
    filled = _filled(cells)
    years = _ungrouped(filled).str.extract(YEAR_OF_RELEASE)[0].astype(float)
    if years.isna().any():
        notes.append(Message("released.not_years", file=file, column=cells.name, cells=filled[years.isna()]))
    return cells.map(dict(zip(filled, years, strict=True))).astype(float)


def _ungrouped(cells: pd.Series) -> pd.Series:
    """Write 1,860 and 1.860 as 1860."""
    return cells.str.replace(GROUPED, r"\1\2", regex=True)


def _filled(cells: pd.Series) -> pd.Series:
    """List the different cells that are not marks for a missing value."""
    return pd.Series([cell for cell in cells.unique() if not is_missing(cell)], dtype=str)
