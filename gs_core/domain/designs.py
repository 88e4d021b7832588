"""A trial that is yet to be sown: its ground, the variances that it is planned with, and its field book."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

FieldDesign = Literal["rcbd", "alpha", "row-column", "augmented", "p-rep"]
# In these, every replicate holds each entry once.
RESOLVABLE: tuple[FieldDesign, ...] = ("rcbd", "alpha", "row-column")

# An entry's `type` in a field book is this, or else `CHECK` or `FILLER`.
TEST = "test"
# A book's key is W and eight hexadecimal digits. Books that differ only by swaps or numbers share the first four.
KEY_LENGTH = 9
FIELD_KEY_LENGTH = 5
BOOK_COLUMNS = (
    *("plot_id", "location", "plot", "replicate", "block", "row", "column", "line", "type"),
    *("trial", "year", "entry", "family", "planting_order", "harvest_order"),
)


@dataclass(frozen=True)
class Ground:
    """A site's grid of plots. `unusable` has the row and column of each plot that cannot be sown, counted from 1."""

    rows: int
    columns: int
    unusable: tuple[tuple[int, int], ...] = ()

    @property
    def is_usable(self) -> np.ndarray:
        """Whether each plot can be sown, as an array of rows × columns."""
        usable = np.ones((self.rows, self.columns), dtype=bool)
        for row, column in self.unusable:
            usable[row - 1, column - 1] = False
        return usable

    @property
    def n_usable(self) -> int:
        """The number of plots that can be sown."""
        return self.rows * self.columns - len(set(self.unusable))


@dataclass(frozen=True)
class PlanningVariances:
    """The variances of a plot's value that a trial is planned with.

    `line` is the genetic variance, and `line_by_site` all of G × E within one season. `field` is the variance of the
    trends within a replicate, which blocks, rows and columns can remove. `error` is what remains.

    The defaults are relative to the genetic variance, and give an unblocked plot a heritability of 0.3.
    """

    line: float = 1.0
    line_by_site: float = 0.5
    field: float = 0.5
    error: float = 4 / 3


@dataclass(frozen=True, eq=False)
class FieldBook:
    """The plots of a trial at all its sites, with the `BOOK_COLUMNS`, by site and then by plot number.

    A `plot_id` stands for one entry in one place for good: a book that differs in anything has other IDs throughout.
    `entry` numbers the lines alike at all sites. Fillers have no `entry` and no `harvest_order`.

    `block` is numbered through a site, and equals `replicate` where the design has no smaller blocks. `replicate` is 1
    throughout an augmented or partially replicated design.

    In a trial `of_families`, a test's `line` and `family` both name its family, and a plot has `plants` plants.
    """

    plots: pd.DataFrame
    design: FieldDesign
    of_families: bool = False
    plants: int = 1

    @property
    def key(self) -> str:
        """The beginning that all its plot IDs share, and that no other book's have."""
        return str(self.plots["plot_id"].iloc[0]).split("_")[0]
