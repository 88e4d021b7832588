"""A finished design."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.designs import BOOK_COLUMNS, FieldBook
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.designs.spec import Design, DesignSpec

SITE_COLUMNS = (
    *("location", "rows", "columns", "entries", "plots", "fillers", "replicates", "blocks", "block_size"),
    *("efficiency", "bound", "error_df", "detectable_difference"),
)
CURVE_COLUMNS = ("strategy", "plots", "lines", "sites", "replicates", "accuracy", "gain")


@dataclass(frozen=True, kw_only=True)
class DesignSummary(Summary):
    """The `design` that was made, and its `plots` without fillers.

    `efficiency` is the sites' mean or, for sparse testing, that of the sites taken as blocks. `detectable_difference`
    is over all sites, in the unit of the spec's basis. Sparse testing has an expected `accuracy` in its place.
    `related_by` names what told the entries' relationships.
    """

    spec: DesignSpec
    design: Design
    plots: int
    efficiency: float | None
    detectable_difference: float | None
    accuracy: float | None = None
    related_by: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class DesignResult(Result):
    """The plots, and a row for each site and for each entry. Sparse testing also has `gain_curves`."""

    summary: DesignSummary
    field_book: Annotated[pd.DataFrame, Columns(*BOOK_COLUMNS)]
    sites: Annotated[pd.DataFrame, Columns(*SITE_COLUMNS)]
    sown: Annotated[pd.DataFrame, Columns("entry", "line", "type", "family", "sites", "plots", "seed_needed")]
    gain_curves: Annotated[pd.DataFrame | None, Columns(*CURVE_COLUMNS)] = None

    @property
    def book(self) -> FieldBook:
        """The field book as the design made it, before any swap."""
        spec = self.summary.spec
        design = "p-rep" if self.summary.design == "sparse" else self.summary.design
        return FieldBook(self.field_book, design, spec.of_families, spec.plants if spec.of_families else 1)
