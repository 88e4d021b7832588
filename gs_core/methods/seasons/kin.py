"""What makes lines alike before their own records are seen: their cohort, and their markers or pedigree.

Either is written as columns Q over the lines, so that the lines' covariance is QQ'.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.models.combined.kinship import ADDITIVE, PEDIGREE, Kinship
from gs_core.methods.models.contract import Inputs
from gs_core.methods.seasons.means import Means

# Prior standard deviations, as multiples of that of the means within a trial: of the gain in one year, of a cohort's
# departure from that trend, and of the difference between the checks and the candidates. They are meant to be wide.
GAIN_A_YEAR = 0.2
COHORT = 0.2
CHECKS = 1.5
# Relationships are traced through at most this many lines, and by at most this many principal components.
MOST_BASIS_LINES = 2000
MOST_COMPONENTS = 1000
# The factor-analytic model has equations for each component of each factor, and takes many more steps.
MOST_COMPONENTS_OF_FACTORS = 250
# The years together get at most this many columns for the line × year effects that relatives share.
MOST_YEAR_COLUMNS = 400
# With fewer lines that have markers or a pedigree, relationships are not used.
FEWEST_RELATED = 30


@dataclass(frozen=True, eq=False)
class Relatives:
    """Additive relationships among some lines, as QQ' + diag(`rest`) with a mean diagonal of 1.

    `components` is Q, lines × principal components. The `source` is "markers" even if a pedigree helped.
    """

    components: pd.DataFrame
    rest: pd.Series
    source: Literal["markers", "pedigree"]

    def leading(self, n_components: int) -> "Relatives":
        """Keep only the largest components, and count the others as part of each line's rest."""
        sizes = (self.components**2).sum().sort_values(ascending=False)
        dropped = self.components[sizes.index[n_components:]]
        return Relatives(self.components[sizes.index[:n_components]], self.rest + (dropped**2).sum(axis=1), self.source)


def group_columns(means: Means, *, with_cohorts: bool) -> np.ndarray:
    """Give a column for the checks and, `with_cohorts`, for each year of first test and for a trend over those years.

    Without cohorts, later and better lines would be shrunk towards old ones, and their gain put down to the years.
    The checks get a trend of their own, since newer checks tend to be better too.
    """
    is_check = means.table.groupby("line")["is_check"].any().reindex(means.lines)
    first_years = means.table.groupby("line")["year"].min().reindex(means.lines)
    cohorts = first_years.mask(is_check)
    columns = [np.empty((len(means.lines), 0))]
    if with_cohorts and cohorts.nunique() > 1:
        columns += [_trend(cohorts), _trend(first_years.where(is_check))]
        columns.append(COHORT * pd.get_dummies(cohorts).to_numpy(float))
    is_undated = first_years.isna() & ~is_check
    if with_cohorts and is_undated.any() and cohorts.notna().any():
        # Lines whose trials have no year may be of any age.
        columns.append(CHECKS * is_undated.to_numpy(float)[:, None])
    if is_check.nunique() > 1:
        columns.append(CHECKS * is_check.to_numpy(float)[:, None])
    return np.hstack(columns)


def _trend(years: pd.Series) -> np.ndarray:
    """Give the column for a trend over some lines' years. A line with no year takes no part in it."""
    return GAIN_A_YEAR * (years - years.mean()).fillna(0).to_numpy()[:, None]


def relatives_among(lines: pd.Index, inputs: Inputs) -> Relatives | None:
    """Relate the lines by their markers and, where they lack those, by the pedigree. None if too few have either.

    The principal components of a sample of the lines are extended to the others (the Nyström method). What they miss of
    a line is its `rest`. Up to `MOST_COMPONENTS` lines, nothing is missed.
    """
    genotyped = inputs.genotypes.line_index if inputs.genotypes else lines[:0]
    if lines.isin(genotyped.union(inputs.related_lines)).sum() < FEWEST_RELATED:
        return None
    kinship = Kinship(lines, inputs)
    related = np.flatnonzero(kinship.is_related)
    if len(related) < FEWEST_RELATED:
        return None
    kernel = {ADDITIVE if kinship.markers else PEDIGREE: 1.0}
    basis = related[spread_over(len(related), MOST_BASIS_LINES)]
    (with_basis,) = kinship.between(kinship.tested, kinship.tested.at(basis), kernel)
    eigenvalues, eigenvectors = eigh(with_basis[basis].astype(float))
    kept = np.flatnonzero(eigenvalues > 1e-6 * eigenvalues[-1])[-MOST_COMPONENTS:]
    components = with_basis @ (eigenvectors[:, kept] / np.sqrt(eigenvalues[kept]))
    rest = np.maximum(kinship.variances(kinship.tested, kernel) - (components**2).sum(axis=1), 0)
    # What all lines have in common is part of the trials' means.
    components -= components.mean(axis=0)
    size = np.mean((components**2).sum(axis=1) + rest)
    return Relatives(
        pd.DataFrame(components / np.sqrt(size), lines),
        pd.Series(rest / size, lines),
        "markers" if kinship.markers else "pedigree",
    )


def year_columns(means: Means, components: np.ndarray) -> dict[float, np.ndarray]:
    """Give each year the columns along which its lines are more alike than unrelated lines would be.

    A year that suits a line tends to suit its relatives. Without these columns, that would pass for the relatives'
    lasting merit, and with too small an error. They are the leading principal components of the year's lines, each
    less the eigenvalue of 1 that unrelated lines have. A single year gets none, since it cannot be told from the merit.
    """
    lines_by_year = pd.Series(means.line).groupby(means.table["year"]).unique()
    if len(lines_by_year) < 2 or not components.size:
        return {}
    n_columns = max(MOST_YEAR_COLUMNS // len(lines_by_year), 1)
    columns = {}
    for year, lines in lines_by_year.items():
        directions, sizes, _ = np.linalg.svd(components[lines] - components[lines].mean(axis=0), full_matrices=False)
        kept = np.flatnonzero(sizes > 1)[:n_columns]
        if len(kept):
            columns[year] = np.zeros((len(means.lines), len(kept)))
            columns[year][lines] = directions[:, kept] * np.sqrt(sizes[kept] ** 2 - 1)
    return columns
