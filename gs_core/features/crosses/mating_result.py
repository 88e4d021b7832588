"""A mating plan, and what other limits on coancestry would have given."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.crosses.mating_spec import MatingSpec


@dataclass(frozen=True, kw_only=True)
class MatingSummary(Summary):
    """The plan's mean merit (`gain`), its coancestry under the `limit`, and the number of `parents` that it uses.

    No plan under the rules gains more than `bound`, and `proved` says that this plan reaches it. `unlimited_gain` is
    the gain of the best plan with no limit on coancestry. If nothing relates the parents, the coancestry and its limit
    are None.
    """

    spec: MatingSpec
    limit: float | None
    coancestry: float | None
    gain: float
    parents: int
    proved: bool
    bound: float
    unlimited_gain: float


@dataclass(frozen=True, eq=False, kw_only=True)
class MatingResult(Result):
    """The crosses to make, the best plan found under each of several limits, and each parent's number of crosses."""

    summary: MatingSummary
    plan: Annotated[pd.DataFrame, Columns("female", "male", "reversible", "mean", "sd", "usefulness", "coancestry")]
    frontier: Annotated[pd.DataFrame, Columns("limit", "coancestry", "gain", "parents", "proved", "bound")]
    uses: Annotated[pd.DataFrame, Columns("line", "crosses")]
