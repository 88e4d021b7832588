"""What a check of parents finds."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.parentage.spec import ParentageSpec

LINE_COLUMNS = (
    *("line", "verdict", "mother", "father", "error", "cross", "finding", "confident"),
    *("recorded_mother", "recorded_father", "recorded_error", "markers", "margin", "next_mother", "next_father"),
)


@dataclass(frozen=True, kw_only=True)
class ParentageSummary(Summary):
    """The number of lines by verdict and by finding, and of `confident` corrections.

    `noise` is the error rate of true parents in these data, and `markers` the number of markers used.
    """

    spec: ParentageSpec
    verdicts: dict[str, int]
    findings: dict[str, int]
    true_f1s: int
    confident: int
    noise: float
    markers: int


@dataclass(frozen=True, eq=False, kw_only=True)
class ParentageResult(Result):
    """A row for every genotyped line, the pairs of swapped samples, and the parents whose progeny go against them."""

    summary: ParentageSummary
    parents: Annotated[pd.DataFrame, Columns(*LINE_COLUMNS)]
    swaps: Annotated[pd.DataFrame, Columns("line", "other", "are_parents")]
    doubted_parents: Annotated[pd.DataFrame, Columns("parent", "progeny", "contradicted", "stands_in")]
