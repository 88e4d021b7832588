"""The BLUPs of the lines' values, overall or in a region, with the covariance of their errors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import solve_triangular

from gs_core.methods.seasons.likelihood import Likelihood
from gs_core.methods.seasons.means import TRIAL
from gs_core.methods.seasons.variances import VarianceFit

# Error factors are stored up to this many numbers, or this many factors if that is more.
MOST_STORED_NUMBERS = 3_000_000
FEWEST_STORED_FACTORS = 200


@dataclass(frozen=True, eq=False)
class Predictions:
    """The lines' values in the trait's unit, whose errors have the covariance diag(`own_errors`) + FF'.

    F is `error_factors`, lines × factors. All three have the same index.
    """

    values: pd.Series
    own_errors: pd.Series
    error_factors: pd.DataFrame

    @property
    def error_variances(self) -> pd.Series:
        """The prediction error variance of each value."""
        return self.own_errors + (self.error_factors**2).sum(axis=1)

    def shortened(self) -> "Predictions":
        """Keep only the leading error factors if there are too many to store. The rest count as each line's own."""
        factors = self.error_factors.to_numpy()
        n_kept = min(max(MOST_STORED_NUMBERS // len(factors), FEWEST_STORED_FACTORS), len(factors))
        if factors.shape[1] <= n_kept:
            return self
        axes = np.linalg.eigh(factors.T @ factors).eigenvectors[:, -n_kept:]
        leading = pd.DataFrame(factors @ axes, self.values.index)
        own_errors = (self.error_variances - (leading**2).sum(axis=1)).clip(lower=0)
        return Predictions(self.values, own_errors, leading)


def overall_values(fit: VarianceFit) -> Predictions:
    """Predict each line's value over all years and locations, in the average trial."""
    means = fit.at.means
    deviations = _predicted(fit.at, np.ones(1), np.zeros(len(means.locations)))
    return _at_level_of(deviations, means.table)


def reliabilities(fit: VarianceFit) -> pd.Series:
    """Give the reliability of each line's deviation from its cohort, which is what sets it apart in a trial.

    Differences between cohorts are left out, since they would make every line of a long programme look well known.
    """
    means = fit.at.means
    covariance = fit.at.covariance
    n_groups = fit.n_group_columns
    deviations = _predicted(fit.at, np.ones(1), np.zeros(len(means.locations)), n_skipped_columns=n_groups)
    variances = (covariance.own + (covariance.shared[:, n_groups:] ** 2).sum(axis=1)) * means.unit**2
    return (1 - deviations.error_variances / variances).clip(0, 1)


def values_by_year(fit: VarianceFit) -> pd.DataFrame:
    """Give each line's mean in each of its years, with the trials' effects taken out. It is not shrunk.

    Trials are weighted by the inverse variance of what is peculiar to each. The columns are line, year, value, trials.
    """
    means = fit.at.means
    trial_effects = fit.at.trial_effects[means.trial]
    adjusted = (means.value - trial_effects + trial_effects.mean()) * means.unit + means.table["value"].mean()
    weights = 1 / (fit.at.covariance.interactions[TRIAL] + fit.at.covariance.specific[means.location] + means.error)
    cells = means.table.assign(weighted=weights * adjusted, weight=weights)
    years = cells.groupby(["line", "year"]).agg(
        weighted=("weighted", "sum"), weight=("weight", "sum"), trials=("trial", "size")
    )
    return years.assign(value=years["weighted"] / years["weight"])[["value", "trials"]].reset_index()


def regional_values(at: Likelihood, locations: pd.Index) -> Predictions:
    """Predict each line's mean value at these locations over the years, in their average trial."""
    means = at.means
    is_inside = means.locations.isin(locations)
    weights = is_inside / is_inside.sum()
    deviations = _predicted(at, weights @ at.covariance.loadings, weights)
    return _at_level_of(deviations, means.table[is_inside[means.location]])


def _predicted(
    at: Likelihood, of_scores: np.ndarray, of_locations: np.ndarray, n_skipped_columns: int = 0
) -> Predictions:
    """Predict, for each line, a weighted sum of its scores and of its specific effects at the locations.

    `of_scores` and `of_locations` are the weights. The first `n_skipped_columns` of Q are left out of the sum.

    A line's sum is t = u + q'b, where u is the line's own part, b are the outer effects, and q is its row for them.
    With g = cov(its cells, u) and h = R⁻¹g, the BLUP of t is g'Py + q'b. Its error has the variance var(u) − g'h, which
    is the line's own, plus s'C⁻¹s with the slopes s = q − W'h, through which the lines' errors covary.
    """
    means = at.means
    covariance = at.covariance
    Q = covariance.shared
    is_counted = np.arange(Q.shape[1]) >= n_skipped_columns
    with_cells = covariance.own[means.line] * (at.loadings @ of_scores)
    with_cells += (covariance.specific * of_locations)[means.location]
    values = means.by_line @ (with_cells * at.Py) + Q @ (is_counted * (at.shared_effects @ of_scores))

    weights = at.solve_blocks(with_cells[:, None])[:, 0]
    own_variances = covariance.own * (of_scores @ of_scores) + covariance.specific @ of_locations**2
    own_errors = np.maximum(own_variances - means.by_line @ (weights * with_cells), 0)

    # How far each line's prediction would move with each of the outer effects.
    slopes = [-sparse.csr_array((weights, (means.line, means.trial))).toarray()]
    through_records = (means.by_line * weights) @ at.weights
    for part, columns in enumerate(at.columns):
        in_target = of_scores[part] * is_counted if part < at.n_factors else 0
        slopes.append(columns * (in_target - through_records[:, [part]]))
    factors = solve_triangular(at.factor, np.hstack(slopes).T, lower=True, overwrite_b=True, check_finite=False).T
    return Predictions(
        pd.Series(values * means.unit, means.lines),
        pd.Series(own_errors * means.unit**2, means.lines),
        pd.DataFrame(factors * means.unit, means.lines),
    )


def _at_level_of(deviations: Predictions, cells: pd.DataFrame) -> Predictions:
    """Shift the values so that the lines of these cells have the cells' mean. Their common error goes with that."""
    shares = cells["line"].value_counts(normalize=True).reindex(deviations.values.index, fill_value=0)
    values = deviations.values - shares @ deviations.values + cells["value"].mean()
    factors = deviations.error_factors - shares @ deviations.error_factors
    return Predictions(values, deviations.own_errors, factors)
