"""Columns that give the standard error of a trait's means."""

import re
from collections.abc import Sequence

import pandas as pd

from gs_core.domain.labels import keyword, keywords_in
from gs_core.ingest.names import HEADINGS, SUMMARIES, UNITS
from gs_core.ingest.tables.structure import holds_numbers, rough_numbers

STANDARD_ERROR = frozenset(HEADINGS["standard_error"])
OF_THE_MEAN = frozenset(HEADINGS["of_the_mean"])
BESIDE_A_MEAN = frozenset([*SUMMARIES["doubtful_statistics"], "cv", "lower", "upper"])
ANY_UNIT = "|".join(unit for sizes in UNITS.values() for unit in sizes)


def trait_of_error(frame: pd.DataFrame, column: str, traits: Sequence[str]) -> str | None:
    """The trait that a column's heading says it is the standard error of, as in `yield_se` or `SE (yield)`.

    A bare `SE` is that of the one trait between it and the standard error before.
    """
    rest = _subject(column)
    if rest is None:
        return None
    traits = [trait for trait in traits if _subject(trait) is None and keyword(trait) not in BESIDE_A_MEAN]
    for trait in traits:
        stem = "".join(word for word in keywords_in(re.sub(r"\s*[(\[].*", "", trait)) if word not in OF_THE_MEAN)
        if rest and (rest == keyword(trait) or re.fullmatch(f"{rest}({ANY_UNIT})?", stem)):
            return trait
    since_last_error: list[str] = []
    for other in frame.columns[: frame.columns.get_loc(column)]:
        if _subject(other) is not None:
            since_last_error = []
        elif other in traits:
            since_last_error.append(other)
    if not rest and len(since_last_error) == 1 and may_be_error_of(frame, column, since_last_error[0]):
        return since_last_error[0]
    return None


def may_be_error_of(frame: pd.DataFrame, column: str, trait: str) -> bool:
    """Whether a column is headed as a standard error, and small enough: `Se` is also selenium, and `SE` a region."""
    if _subject(column) is None or "Se" in re.split(r"[\W_]+", column):
        return False
    return bool(rough_numbers(frame[column]).median() <= 3 * rough_numbers(frame[trait]).std())


def column_of_means(frame: pd.DataFrame, column: str, candidates: Sequence[str]) -> str | None:
    """The candidate that a column of standard errors belongs to: by its heading, or else the nearest on its left."""
    numeric = [other for other in candidates if keyword(other) not in BESIDE_A_MEAN and holds_numbers(frame[other])]
    on_its_left = [other for other in frame.columns[: frame.columns.get_loc(column)] if other in numeric]
    return trait_of_error(frame, column, numeric) or next(reversed(on_its_left), None)


def _subject(heading: str) -> str | None:
    """Return the keyword of the trait whose standard error a heading names: "yield" for `Yield SE`.

    Returns "" for a standard error that names no trait, and None for a heading that is not a standard error.
    """
    words = keywords_in(heading)
    for start in range(len(words)):
        for end in range(len(words), start, -1):
            if "".join(words[start:end]) in STANDARD_ERROR:
                rest = "".join(word for word in (*words[:start], *words[end:]) if word not in OF_THE_MEAN)
                # R and pandas number the repeats of a heading, as in SE.1.
                return "" if rest.isdecimal() else rest
    return None
