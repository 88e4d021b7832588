"""What the values of an entry-type column mean: candidate, check, parent or filler."""

import pandas as pd

from gs_core.domain.labels import keyword
from gs_core.domain.phenotypes import CANDIDATE, CHECK, FILLER, PARENT
from gs_core.ingest.names import VALUES
from gs_core.ingest.tables.numbers import is_missing

MOST_ENTRY_TYPES = 12


def usual_entry_type(value: str) -> str | None:
    """What a value usually means, or None if it is no known word."""
    word = keyword(value.removesuffix(".0"))
    if is_missing(value) or word in VALUES["candidate"]:
        return CANDIDATE
    if word in VALUES["filler"] or word.removesuffix("entry") in VALUES["filler"]:
        return FILLER
    for entry_type in (CHECK, PARENT):
        if word in VALUES[f"{entry_type}_marks"]:
            return entry_type
        if any(stem in word for stem in VALUES[f"{entry_type}_stems"]):
            return CANDIDATE if word.startswith(VALUES["negations"]) else entry_type
    return None


def holds_entry_types(cells: pd.Series, lines: pd.Series) -> bool:
    """Whether a column under any heading gives each line one of a few words, such as check or parent for some."""
    if not 1 < cells.nunique() <= MOST_ENTRY_TYPES or cells.groupby(lines).nunique().max() > 1:
        return False
    by_line = cells.groupby(lines).first()
    spelled_out = [value for value in by_line.unique() if len(value) > 4]
    set_apart = [value for value in spelled_out if usual_entry_type(value) in (CHECK, PARENT, FILLER)]
    return by_line.nunique() < len(by_line) / 2 and 0 < by_line.isin(set_apart).mean() < 0.5


def unclear_entry_types(cells: pd.Series, lines: pd.Series, meanings: dict[str, str | None]) -> list[str]:
    """List the values of an entry-type column whose meaning the user must be asked for.

    These are the values with no known meaning. If the column would otherwise make every line a candidate, ambiguous
    marks such as `T` are listed too. The value that most lines have is taken to mean candidate, and is never listed.
    """
    rarer = lines.groupby(cells).nunique().sort_values(ascending=False, kind="stable").index[1:]
    marks_nothing = set(meanings.values()) <= {CANDIDATE, None}
    is_doubtful = {value: marks_nothing and keyword(value) in VALUES["doubtful_candidate"] for value in rarer}
    return [value for value in rarer if meanings[value] is None or is_doubtful[value]]


def names_a_filler(line: str) -> bool:
    """Whether a line's name is a word for a filler, such as `Filler`."""
    return line.isascii() and keyword(line) in VALUES["filler_names"]
