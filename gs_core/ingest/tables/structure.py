"""What a column's values show of its purpose, whatever its heading: numbers, years, counts or the names of lines."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gs_core.domain.labels import keyword, spelling_key
from gs_core.ingest import names
from gs_core.ingest.names import LINE
from gs_core.ingest.tables.numbers import is_missing, is_number

FEW_LEVELS = 20
# Only so many of a column's commonest cells are looked at to tell numbers from words.
MOST_CELLS_TRIED = 500
YEAR_OF_A_TRIAL = r"(?:19[5-9]|20[0-5])[0-9](?:[.,]0|[/-](?:19|20)?[0-9]{2})?"
# A blank corner of a header is named so when it is read.
NAMING_HEADINGS = frozenset([*LINE, "column1"])
WHOLE_NUMBER = r"[0-9]+(?:[.,]0+)?"


def holds_numbers(cells: pd.Series) -> bool:
    """Whether most filled cells are numbers, so that a trait with a slip in it is still seen as a trait."""
    commonest = cells.value_counts().head(MOST_CELLS_TRIED)
    counts = {cell: n for cell, n in commonest.items() if not is_missing(cell)}
    n_numbers = sum(n for cell, n in counts.items() if is_number(cell))
    return n_numbers > sum(counts.values()) / 2


def levels_of(cells: pd.Series) -> pd.Series:
    """Give the distinct cells that are filled."""
    return pd.Series([cell for cell in cells.unique() if not is_missing(cell)], dtype=object)


def rough_numbers(cells: pd.Series) -> pd.Series:
    """The cells as numbers, with a comma taken as a decimal mark. They serve the checks, and never an analysis."""
    codes, texts = pd.factorize(cells)
    plain_texts = pd.Series(texts, dtype=object).str.replace(",", ".").str.rstrip("% ")
    numbers = pd.to_numeric(plain_texts, errors="coerce")
    numbers = numbers.astype(float).where(np.isfinite(numbers))
    return pd.Series(numbers.to_numpy()[codes], cells.index)


def holds_whole_numbers(cells: pd.Series) -> bool:
    """Whether some cells are filled, and all of those are whole numbers."""
    levels = levels_of(cells)
    return len(levels) > 0 and bool(levels.str.fullmatch(WHOLE_NUMBER).all())


def holds_entry_numbers(cells: pd.Series) -> bool:
    """Whether most distinct cells are whole numbers. A few may be a check's code, or the label of a summary."""
    return bool(levels_of(cells).str.fullmatch(WHOLE_NUMBER).mean() > 0.6)


def years_in(cells: pd.Series) -> pd.Series:
    """Read the year of four digits in each cell, also where a spreadsheet has marked its thousands, as in 2.027."""
    unmarked = cells.str.replace("^([12])[., '\u00a0\u202f]([0-9]{3})$", r"\1\2", regex=True)
    return unmarked.str.extract(names.YEAR_VALUE)[0].astype(float)


def holds_years(cells: pd.Series) -> bool:
    """Whether every filled cell is a year, or a season such as 2020/21."""
    levels = levels_of(cells)
    return len(levels) > 0 and bool(levels.str.fullmatch(YEAR_OF_A_TRIAL).all())


def holds_measurements(cells: pd.Series) -> bool:
    """Whether the cells are many different numbers with decimals, as no replicate, block or plot is labelled."""
    levels = levels_of(cells)
    if len(levels) <= FEW_LEVELS or not holds_numbers(cells):
        return False
    return bool(levels.str.fullmatch(WHOLE_NUMBER).mean() < 0.5)


def counts_up(cells: pd.Series) -> bool:
    """Whether the distinct cells are whole numbers that mostly follow one another."""
    if not holds_whole_numbers(cells):
        return False
    steps = np.diff(np.unique(rough_numbers(levels_of(cells))))
    return len(steps) > 0 and bool((steps == 1).mean() >= 0.8)


def numbers_rows(cells: pd.Series) -> bool:
    """Whether the cells give each row a running number or a rank."""
    if not cells.is_unique or not counts_up(cells):
        return False
    # A few scores may follow one another by chance, so a short column also has to start at 1.
    return bool(len(cells) >= 10 or rough_numbers(cells).min() == 1)


def numbers_plants(labels: pd.Series, families: pd.Series) -> bool:
    """Whether the labels are small numbers that recur from family to family: they count plants, and name no line."""
    if not labels.str.fullmatch("[0-9]{0,3}").all():
        return False
    n_families = families.groupby(labels).nunique()
    return bool(n_families.median() > 1)


def heading_is_a_record(frame: pd.DataFrame) -> bool:
    """Whether the columns of numbers are headed by numbers like their own, and not by years or by a count."""
    if keyword(frame.columns[0]) in NAMING_HEADINGS:
        return False
    numeric = [column for column in frame.columns if holds_numbers(frame[column])]
    headings = pd.Series([column for column in numeric if is_number(column) or is_missing(column)], dtype=object)
    if headings.empty or len(headings) < 0.8 * len(numeric):
        return False
    if _are_years_or_a_count(headings, frame[headings]):
        return False
    values = frame[headings].apply(rough_numbers)
    distances = (rough_numbers(headings).set_axis(headings) - values.median()).abs()
    reach = 2 * (values.max() - values.min()) + values.median().abs() / 2
    n_within_reach = (distances <= reach).sum()
    return bool(n_within_reach > distances.count() / 2)


def _are_years_or_a_count(headings: pd.Series, cells: pd.DataFrame) -> bool:
    """Whether headings that are numbers rise as years do, or as the numbers of sites do."""
    steps = rough_numbers(headings).diff().dropna()
    if steps.empty or (steps <= 0).any():
        return False
    if holds_years(headings):
        return True
    # Sites may be headed 1, 2, 3, and so may a first line's scores or calls be, if the cells below hold them too.
    may_be_scores = len(headings) <= 3 and cells.isin(list(headings)).any(axis=None)
    return counts_up(headings) and not may_be_scores


def tells_trials_apart(frame: pd.DataFrame, columns: list[str], beyond: list[str]) -> bool:
    """Whether the filled cells of `columns` differ between some rows that are alike in the columns `beyond`."""
    if not columns:
        return False
    distinct = frame[list(dict.fromkeys([*beyond, *columns]))].drop_duplicates()
    is_blank = distinct[columns].map(is_missing).all(axis=1)
    filled = distinct[~is_blank].map(spelling_key).drop_duplicates()
    n_groups = len(filled[beyond].drop_duplicates()) if beyond else 1
    return len(filled) > n_groups


def share_identified(frame: pd.DataFrame, columns: Sequence[str]) -> float:
    """The number of distinct rows in these columns, as a share of all rows. Lines with their design give about 1."""
    return float(1 - frame.duplicated(list(columns)).mean())


def go_together(frame: pd.DataFrame, first: str, second: str, within: Sequence[str] = ()) -> bool:
    """Whether two columns pair off one to one in each group of `within`, but for a few slips."""
    pairs = frame[list(dict.fromkeys([*within, first, second]))].drop_duplicates()
    return all(share_identified(pairs, [*within, column]) >= 0.9 for column in (first, second))


def matching_column(frame: pd.DataFrame, roles: Mapping[str, str], known: set[str]) -> str | None:
    """A column that has far more of the `known` lines than the column of lines has, and could take its place.

    Parents are known lines too, but identify fewer records. Numbers may match by chance, so they must pair off with it.
    """
    (lines,) = [column for column, role in roles.items() if role == "line"]
    design = [column for column, role in roles.items() if role in ("environment", "experiment", "replicate", "block")]
    best = None
    most_matches = 1.5 * levels_of(frame[lines]).isin(known).sum()
    # No column can have far more known names if most of the present ones are known.
    if most_matches > frame[lines].nunique():
        return None
    free = [column for column, role in roles.items() if role in ("ignore", "trait")]
    for column in free:
        is_known = levels_of(frame[column]).isin(known)
        if is_known.sum() <= max(most_matches, 2) or is_known.mean() < 0.5:
            continue
        if holds_numbers(frame[column]):
            may_be_measured = roles[column] == "trait" and frame[lines].is_unique
            could_name = go_together(frame, column, lines) and not may_be_measured
        else:
            could_name = share_identified(frame, [column, *design]) >= 0.8 * share_identified(frame, [lines, *design])
        if could_name:
            best = column
            most_matches = is_known.sum()
    return best


def is_constant_within(cells: pd.Series, groups: pd.Series | np.ndarray) -> bool:
    """Whether all the cells of each group are equal."""
    return bool(cells.groupby(groups).nunique().max() <= 1)
