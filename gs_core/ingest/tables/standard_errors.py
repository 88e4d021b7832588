"""Columns that give the standard error of a trait's means."""

import re
from collections.abc import Sequence

import pandas as pd

from gs_core.domain.labels import keyword
from gs_core.ingest.names import HEADINGS, SUMMARIES
from gs_core.ingest.tables.structure import holds_numbers, rough_numbers

STANDARD_ERROR = frozenset(HEADINGS["standard_error"])
OF_THE_MEAN = re.compile(r"(of)?(the)?(mean|blue|blup|estimate|value)?")
BESIDE_A_MEAN = frozenset([*SUMMARIES["doubtful_statistics"], "cv", "lower", "upper"])


def trait_of_error(frame: pd.DataFrame, column: str, traits: Sequence[str]) -> str | None:
    """The trait that a column's heading says it is the standard error of, as in `yield_se` or `SE (yield)`.

    A bare `SE` is that of the only trait, if it is small enough: `Se` is also selenium, and `SE` a region.
    """
    rest = _without_error_words(column)
    if rest is None:
        return None
    traits = [trait for trait in traits if trait != column and keyword(trait) not in BESIDE_A_MEAN]
    for trait in traits:
        stem = keyword(re.sub(r"\s*[(\[].*", "", trait))
        if rest and rest in (keyword(trait), stem, re.sub("^(mean|blue)|(mean|blue)$", "", stem)):
            return trait
    if len(traits) != 1 or column == "Se" or not OF_THE_MEAN.fullmatch(rest):
        return None
    is_small = rough_numbers(frame[column]).median() <= 3 * rough_numbers(frame[traits[0]]).std()
    return traits[0] if is_small else None


def column_of_means(frame: pd.DataFrame, column: str, candidates: Sequence[str]) -> str | None:
    """The candidate that a column of standard errors belongs to: by its heading, or else the nearest on its left."""
    numeric = [other for other in candidates if keyword(other) not in BESIDE_A_MEAN and holds_numbers(frame[other])]
    on_its_left = [other for other in frame.columns[: frame.columns.get_loc(column)] if other in numeric]
    return trait_of_error(frame, column, numeric) or next(reversed(on_its_left), None)


def _without_error_words(heading: str) -> str | None:
    """The keyword of what is left of a heading without its words for a standard error. None if it has none."""
    words = [keyword(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", heading) if keyword(word)]
    for start in range(len(words)):
        for end in range(len(words), start, -1):
            if "".join(words[start:end]) in STANDARD_ERROR:
                return "".join([*words[:start], *words[end:]])
    return None
