"""The result of a trial model whose terms the user types."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.trials.result import SET_ASIDE_COLUMNS
from gs_core.features.trials.typed_spec import TypedSpec
from gs_core.methods.trials.model import FitSummary


@dataclass(frozen=True, kw_only=True)
class TypedSummary(Summary, FitSummary):
    """The fit of the typed terms, and the heritability of the entries' means."""

    spec: TypedSpec
    trait: str
    heritability: float


@dataclass(frozen=True, eq=False, kw_only=True)
class TypedResult(Result):
    """The entries' BLUPs, the highest first, and the records that the screening changed."""

    summary: TypedSummary
    entries: Annotated[pd.DataFrame, Columns("entry", "blup", "reliability", "pev", "predicted")]
    set_aside: Annotated[pd.DataFrame, SET_ASIDE_COLUMNS]
