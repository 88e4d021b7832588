"""The fields of all sites, each laid out for its entries, and how small a difference they can detect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.context import Context
from gs_core.domain.designs import FieldDesign, PlanningVariances
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.designs.sites import Site
from gs_core.features.designs.spec import DesignSpec
from gs_core.methods.designs.layout import Layout, Sowing, lay_out
from gs_core.methods.designs.precision import error_degrees_of_freedom, variance_of_difference

SIGNIFICANCE = 0.05
POWER = 0.8
# With fewer degrees of freedom, the analysis of a trial gives no standard errors.
LEAST_ERROR_DEGREES = 3


@dataclass(frozen=True, eq=False)
class SiteField:
    """One site's `layout` of the `sown` entries, which index the spec's.

    `variance` is that of a difference between two of its tests, on average.
    """

    site: Site
    sown: np.ndarray
    layout: Layout
    variance: float
    error_degrees: int

    @property
    def plots(self) -> pd.DataFrame:
        """The plots with their location, and with `entry` as an index of the spec's entries, or -1 for a filler."""
        plots = self.layout.plots
        entries = np.where(plots["entry"] < 0, -1, self.sown[plots["entry"]])
        return plots.assign(entry=entries, location=self.site.name.strip())

    @property
    def detectable_difference(self) -> float | None:
        """The true difference at this site that a t test would find. None if the error cannot be measured."""
        return detectable_difference(self.variance, self.error_degrees)


def lay_out_site(
    spec: DesignSpec,
    site: Site,
    design: FieldDesign,
    copies: np.ndarray,
    context: Context,
    *,
    kinship: np.ndarray | None = None,
    quick: bool = False,
) -> SiteField:
    """Lay out the `copies` of the spec's entries at one site. A refusal names the site."""
    sown = np.flatnonzero(copies)
    ground = site.ground
    sowing = Sowing(
        design=design,
        copies=copies[sown],
        is_check=spec.is_check[sown],
        ground=ground,
        block_size=spec.block_size if design in ("alpha", "p-rep") else None,
        # Fillers serve to square a real field, and would overrun a budget.
        fillers=spec.fillers and ground is not None and spec.plots is None,
        kinship=None if kinship is None else kinship[np.ix_(sown, sown)],
        quick=quick,
    )
    try:
        layout = lay_out(sowing, context)
    except InputError as error:
        if len(spec.sites) == 1:
            raise
        raise InputError(Message("designs.at_site", site=site.name, cause=error.message)) from error
    variance = variance_of_difference(layout, sowing.is_check, spec.basis.variances)
    return SiteField(site, sown, layout, variance, error_degrees_of_freedom(layout))


def mean_efficiency(fields: Sequence[SiteField]) -> float:
    """Give the mean of the sites' efficiencies."""
    return float(np.array([field.layout.efficiency for field in fields], dtype=float).mean())


def detectable_difference(variance: float, degrees: int) -> float | None:
    """Give the true difference that a two-sided t test at 5% finds four times in five, from its estimate's variance."""
    if degrees < LEAST_ERROR_DEGREES or not np.isfinite(variance):
        return None
    quantiles = scipy.special.stdtrit(degrees, [1 - SIGNIFICANCE / 2, POWER])
    return float(quantiles.sum() * np.sqrt(variance))


def detectable_over_sites(fields: Sequence[SiteField], variances: PlanningVariances) -> float | None:
    """Give the detectable difference between two tests' means over these sites, which has to stand out from G × E.

    With one site it is the difference at that site, of which G × E is a part.
    """
    if len(fields) == 1:
        return fields[0].detectable_difference
    variance = sum(field.variance + 2 * variances.line_by_site for field in fields) / len(fields) ** 2
    n_entries = min(len(field.sown) for field in fields)
    return detectable_difference(variance, (len(fields) - 1) * (n_entries - 1))
