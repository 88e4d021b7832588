"""The lines to phenotype next."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.crosses.training_set_spec import TrainingSetSpec


@dataclass(frozen=True, kw_only=True)
class TrainingSetSummary(Summary):
    """The numbers of lines with records (`known`) and of `candidates`, and the CDmean with no new record (`start`).

    `heritability` is the one planned for. A stored run that lacks it has it in its spec.
    """

    spec: TrainingSetSpec
    known: int
    candidates: int
    start: float
    random_sets: int
    heritability: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSetResult(Result):
    """The chosen lines, the most informative first.

    Each row has the CDmean of the lines up to it, and the mean and range of CDmean over random sets of that size.
    """

    summary: TrainingSetSummary
    lines: Annotated[
        pd.DataFrame, Columns("order", "line", "family", "cdmean", "random_mean", "random_low", "random_high")
    ]
