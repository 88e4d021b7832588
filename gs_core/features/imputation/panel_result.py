"""A cheap panel, with the accuracy to expect of it."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.imputation.panel_spec import PanelSpec
from gs_core.methods.imputation.planned_crosses import Offspring


@dataclass(frozen=True, kw_only=True)
class PanelSummary(Summary):
    """`accuracy` is the correlation within families in simulated `offspring`, as a mean over the simulated crosses.

    `evenly_spread` is that of as many markers at even steps along the map. `crosses` counts all that were asked for.
    """

    spec: PanelSpec
    offspring: Offspring
    crosses: int
    accuracy: float
    evenly_spread: float


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelResult(Result):
    """The chosen `markers`, the accuracy in each of the simulated `crosses`, and that of panels of other `sizes`."""

    summary: PanelSummary
    markers: Annotated[
        pd.DataFrame,
        Columns("marker", "chromosome", "position", "counted_allele", "other_allele", "segregating", "required"),
    ]
    crosses: Annotated[pd.DataFrame, Columns("mother", "father", "informative", "accuracy")]
    sizes: Annotated[pd.DataFrame, Columns("markers", "accuracy")]
