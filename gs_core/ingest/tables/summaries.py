"""Rows and columns that summarise a table, such as means, totals and LSDs, and the row of units under its header."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.errors import listed
from gs_core.domain.labels import keyword, words_of
from gs_core.ingest import names
from gs_core.ingest.tables.numbers import is_missing, is_number
from gs_core.ingest.tables.structure import rough_numbers
from gs_core.ingest.tables.table import Table

STATISTICS = frozenset(names.SUMMARIES["statistics"])
DOUBTFUL_STATISTICS = frozenset(names.SUMMARIES["doubtful_statistics"])
QUALIFIERS = frozenset(names.SUMMARIES["qualifiers"])
SIGNIFICANCE_LEVEL = re.compile(r"[0-9.,]+\s*%|0?[.,][0-9]+")
# "CV 5" and "SE-12" may be lines, and "LSD 5" or "Mean 2024" are not.
CODES_OF_LINES = frozenset(["cv", "se", "sem", "sed", "sum", "mse", "msd", "mds", "dms", "hsd", "moy", "avg"])
# The most that a row or column may equal a mean or total by chance, to be taken for one without a word that says so.
MOST_CHANCE = 1e-4


def names_a_summary(label: str, statistics: frozenset[str] = STATISTICS) -> bool:
    """Whether a label is made of statistics and their qualifiers alone, as `Check mean` and `LSD 10%` are."""
    if keyword(label) in statistics and label.isascii():
        return True
    words = words_of(re.sub(r"\(.*?\)|\[.*?\]", " ", label).replace("C.V.", "CV").replace("D.M.S.", "DMS"))
    found = statistics.intersection(words)
    if not found:
        return False
    others = [word for word in words if word not in statistics | QUALIFIERS | DOUBTFUL_STATISTICS]
    numbers = [word for word in others if is_number(word)]
    if found <= CODES_OF_LINES | DOUBTFUL_STATISTICS and len(words) == len(found) + len(numbers):
        numbers = [word for word in numbers if SIGNIFICANCE_LEVEL.fullmatch(word)]
    return len(numbers) == len(others)


def without_margins(
    frame: pd.DataFrame, line_column: str, traits: list[str], table: Table, notes: list[str], labels: Sequence[str] = ()
) -> pd.DataFrame:
    """Leave out a row of units under the header, and summary rows, which the columns `labels` may also name."""
    first = frame.iloc[0]
    units = [cell for cell in first[traits] if not is_missing(cell)]
    unnamed = not first[line_column] or keyword(first[line_column]) in ("unit", "units", *names.LINE)
    if units and unnamed and not any(map(is_number, units)):
        notes.append(f"{table.name}, row {frame.index[0]}: {listed(units, 3)} taken as units and skipped.")
        frame = frame.iloc[1:]
    elif len(frame) > 1 and all(map(is_missing, first)):
        frame = frame.iloc[1:]
    row_names = frame[line_column].where(frame[line_column] != "", frame.iloc[:, 0])
    is_summary = _with_doubtful_rows(row_names, _are_summaries(row_names))
    is_summary |= _closes_with_summary(frame.loc[~is_summary, traits]).reindex(frame.index, fill_value=False)
    found = list(row_names[is_summary].unique())
    for column in labels:
        is_named = _are_summaries(frame[column])
        # A table may hold nothing but means, and say so in its column of environments.
        if not is_named[~is_summary].all():
            found += list(frame.loc[is_named & ~is_summary, column].unique())
            is_summary |= is_named
    if found:
        notes.append(f"{table.name}: rows named {listed(found, 12)} are summaries and were skipped.")
    return frame[~is_summary]


def summary_columns(frame: pd.DataFrame) -> list[str]:
    """Of columns that seem to be one trait's environments, those that are a total, a mean, a rank or the like."""
    sizes = frame.apply(rough_numbers).abs().median()
    is_like_the_others = (sizes / sizes.median()).between(1 / 3, 3)
    # SD and SE are also a state and a region.
    places = [column for column in frame if len(keyword(column)) <= 2 and is_like_the_others[column]]
    found = [column for column in frame if _heads_a_summary(column) and column not in places]
    others = frame.drop(columns=found)
    numbers = others.apply(rough_numbers)
    for column in others if len(others.columns) > 2 else ():
        if _summarises(others[column], numbers.drop(columns=column)):
            return [*found, column]
    return found if len(found) < len(frame.columns) else []


def _heads_a_summary(heading: str) -> bool:
    """A heading such as `North mean` is an environment's, so a statistic beside a name is not enough."""
    words = set(words_of(heading))
    is_per_cent_of_checks = "%" in heading and bool(words) and words <= STATISTICS | QUALIFIERS
    return is_per_cent_of_checks or names_a_summary(heading, STATISTICS | DOUBTFUL_STATISTICS)


def _are_summaries(labels: pd.Series) -> pd.Series:
    return labels.isin([label for label in labels.unique() if names_a_summary(label)])


def _with_doubtful_rows(labels: pd.Series, is_summary: pd.Series) -> pd.Series:
    """Add rows such as `Max` and `SD`, which may be varieties, where they stand among summaries or among each other."""
    doubtful = labels.isin([label for label in labels.unique() if names_a_summary(label, DOUBTFUL_STATISTICS)])
    runs = (~(doubtful | is_summary)).cumsum()
    follows_a_summary = is_summary.groupby(runs).cumsum() > 0
    spelled_out = labels.where(doubtful & (labels.str.len() > 2))
    has_company = spelled_out.groupby(runs).transform("nunique") > 1
    is_always_among_them = (follows_a_summary | has_company).groupby(labels).transform("all")
    return is_summary | (doubtful & is_always_among_them)


def _closes_with_summary(traits: pd.DataFrame) -> pd.Series:
    """Mark the last row if, under any name, it is the mean or the total of the rows above."""
    is_summary = pd.Series(False, traits.index)
    if len(traits) > 4 and len(traits.columns):
        is_summary.iloc[-1] = _summarises(traits.iloc[-1], traits.iloc[:-1].apply(rough_numbers).T)
    return is_summary


def _summarises(cells: pd.Series, parts: pd.DataFrame) -> bool:
    """Whether each cell is, as rounded, the mean or the total of its row of `parts`, and hardly so by chance."""
    values = rough_numbers(cells)
    spread = parts.std(axis=1)
    known = values.notna() & (spread > 0)
    if not known.any():
        return False
    decimals = cells[known].str.extract(r"[.,]([0-9]+)", expand=False).str.len().fillna(0).max()
    last_digit = max(10.0**-decimals, 1e-9)
    is_mean = ((values - parts.mean(axis=1))[known].abs() <= last_digit).all()
    is_total = ((values - parts.sum(axis=1))[known].abs() <= last_digit).all()
    chance = np.prod(np.minimum(1, last_digit / spread[known]))
    # No single record comes near the total of many positive ones.
    stands_out = parts.shape[1] > 6 and (parts[known].min(axis=1) > 0).all()
    return bool((is_total and stands_out) or ((is_mean or is_total) and chance < MOST_CHANCE))
