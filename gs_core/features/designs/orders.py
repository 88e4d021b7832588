"""The orders in which a site's plots are numbered, planted and harvested."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.messages import phrase
from gs_core.domain.phenotypes import FILLER

Corner = Literal["first-first", "first-last", "last-first", "last-last"]
CORNERS: dict[Corner, str] = {
    "first-first": phrase("First row, first column"),
    "first-last": phrase("First row, last column"),
    "last-first": phrase("Last row, first column"),
    "last-last": phrase("Last row, last column"),
}
Numbering = Literal["replicate", "running"]


@dataclass(frozen=True)
class Walk:
    """A way through a field, from a `corner` that is named by its row and then its column.

    A `serpentine` walk turns at the end of each row or column, and any other goes back to the same side.
    """

    corner: Corner = "first-first"
    along: Literal["rows", "columns"] = "rows"
    serpentine: bool = True

    def order(self, plots: pd.DataFrame) -> np.ndarray:
        """Give the positions of the plots, which have a row and a column, in the order in which they are reached."""
        row_end, column_end = self.corner.split("-")
        rows = plots["row"].to_numpy(int) * (1 if row_end == "first" else -1)
        columns = plots["column"].to_numpy(int) * (1 if column_end == "first" else -1)
        lanes, steps = (rows, columns) if self.along == "rows" else (columns, rows)
        if self.serpentine:
            # A lane with no plots is not walked, and so causes no turn.
            is_return = np.unique(lanes, return_inverse=True)[1] % 2 == 1
            steps = np.where(is_return, -steps, steps)
        return np.lexsort([steps, lanes])


@dataclass(frozen=True)
class Orders:
    """How plots are numbered, planted and harvested. Each order is a walk of its own.

    Numbers by `replicate` start at 101, 201 and so on, or at 1001 with over 99 plots in a replicate. `running` numbers
    go from 1 through the field.
    """

    numbers: Numbering = "replicate"
    numbering: Walk = field(default_factory=Walk)
    planting: Walk = field(default_factory=Walk)
    harvest: Walk = field(default_factory=Walk)


def in_order(plots: pd.DataFrame, orders: Orders) -> pd.DataFrame:
    """Give one site's plots their `plot`, `planting_order` and `harvest_order`, and sort them by plot number.

    Fillers are planted and not harvested.
    """
    plots = plots.iloc[orders.planting.order(plots)].assign(planting_order=range(1, len(plots) + 1))
    plots = plots.iloc[orders.harvest.order(plots)]
    is_harvested = plots["type"] != FILLER
    plots = plots.assign(harvest_order=is_harvested.cumsum().where(is_harvested).astype("Int64"))
    plots = plots.iloc[orders.numbering.order(plots)]
    if orders.numbers == "running":
        return plots.assign(plot=range(1, len(plots) + 1))
    within = plots.groupby("replicate").cumcount() + 1
    step = 10 ** max(2, len(str(within.max())))
    return plots.assign(plot=plots["replicate"] * step + within).sort_values("plot")
