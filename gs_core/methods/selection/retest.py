"""Differences among lines in new trials, with standard errors, from those trials' records alone.

The model is plot = line + trial + line × trial + error. Lines and trials are fixed, so nothing is shrunk or borrowed
from relatives. The two variances are estimated by Henderson's method III.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gs_core.methods.mixed.two_way import fit_two_way

# A variance on fewer degrees of freedom than this gives no standard error.
MIN_DEGREES_OF_FREEDOM = 5


@dataclass(frozen=True, eq=False)
class Retest:
    """The lines' least-squares means, whose errors have the covariance diag(own_variances) + S V S'.

    S has each line's `shares` of its weight in each trial, and V is the `trial_covariance` of the trials' effects.
    The variances are NaN if they cannot be estimated. Without `covers_interaction`, they hold only the plots' error.
    """

    values: pd.Series
    own_variances: np.ndarray
    shares: np.ndarray
    trial_covariance: np.ndarray
    degrees_of_freedom: int
    covers_interaction: bool

    def difference(self, lines: pd.Index, others: pd.Index) -> tuple[float, float]:
        """Give the mean of some lines less the mean of others, and its standard error."""
        contrast = self._mean_of(lines) - self._mean_of(others)
        by_trial = contrast @ self.shares
        variance = contrast**2 @ self.own_variances + by_trial @ self.trial_covariance @ by_trial
        return float(contrast @ self.values.to_numpy()), float(np.sqrt(variance))

    def each_against(self, others: pd.Index) -> pd.DataFrame:
        """Give each line's `difference` from the mean of some lines, and its `standard_error`."""
        mean = self._mean_of(others)
        by_trial = self.shares - mean @ self.shares
        variances = (1 - 2 * mean) * self.own_variances + mean**2 @ self.own_variances
        variances = variances + ((by_trial @ self.trial_covariance) * by_trial).sum(axis=1)
        differences = self.values - mean @ self.values.to_numpy()
        return pd.DataFrame({"difference": differences, "standard_error": np.sqrt(variances.clip(min=0))})

    @property
    def reach(self) -> float:
        """The number of standard errors on either side of an estimate that make its 95% interval."""
        return float(scipy.stats.t.ppf(0.975, self.degrees_of_freedom))

    def _mean_of(self, lines: pd.Index) -> np.ndarray:
        """Give the coefficients that average these lines."""
        is_among = self.values.index.isin(lines)
        return is_among / is_among.sum()


def linked_sets(records: pd.DataFrame) -> np.ndarray:
    """Number each record by the set of trials that shared lines connect its `trial` to."""
    lines, _ = pd.factorize(records["line"])
    trials, _ = pd.factorize(records["trial"])
    return fit_two_way(lines, trials, records["value"].to_numpy(float), np.ones(len(records))).groups[trials]


def fit_retest(records: pd.DataFrame) -> Retest:
    """Fit the plots of one linked set of trials. `records` has `line`, `trial` and `value`, and no missing values."""
    by_cell = records.groupby(["line", "trial"])["value"]
    cells = by_cell.agg(["mean", "size"]).reset_index()
    lines, names = pd.factorize(cells["line"])
    trials, trial_names = pd.factorize(cells["trial"])
    means = cells["mean"].to_numpy(float)
    n_plots = cells["size"].to_numpy(float)

    within_squares = float(((records["value"] - by_cell.transform("mean")) ** 2).sum())
    within_df = len(records) - len(cells)
    additive = fit_two_way(lines, trials, means, n_plots)
    residuals = means - additive.line_values[lines] - additive.environment_effects[trials]
    between_squares = float(n_plots @ residuals**2)
    between_df = len(cells) - len(names) - len(trial_names) + 1

    covers_interaction = between_df >= MIN_DEGREES_OF_FREEDOM
    degrees_of_freedom = between_df if covers_interaction else between_df + within_df
    error = np.nan
    interaction = 0.0
    if degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM:
        error = (within_squares + between_squares) / (within_df + between_df)
    if covers_interaction and within_squares > 0 and between_squares / between_df > within_squares / within_df:
        error = within_squares / within_df
        coefficient = n_plots @ (1 - _leverages(lines, trials, n_plots))
        interaction = (between_squares - between_df * error) / coefficient

    # The weights are relative to the plots' error, so that they exist even where that is zero or unknown.
    weights = 1 / (interaction / error + 1 / n_plots) if interaction else n_plots
    fit = fit_two_way(lines, trials, means, weights)
    shares, trial_covariance = _trial_terms(lines, trials, weights)
    return Retest(
        values=pd.Series(fit.line_values, names),
        own_variances=error / fit.line_weights,
        shares=shares,
        trial_covariance=error * trial_covariance,
        degrees_of_freedom=degrees_of_freedom,
        covers_interaction=covers_interaction,
    )


def _trial_terms(lines: np.ndarray, trials: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each line's shares of its weight by trial, and a generalised inverse of the trials' reduced equations."""
    incidence = np.zeros((lines.max() + 1, trials.max() + 1))
    incidence[lines, trials] = weights
    shares = incidence / incidence.sum(axis=1, keepdims=True)
    reduced = np.diag(incidence.sum(axis=0)) - incidence.T @ shares
    # Adding a constant removes the one singularity, and changes no contrast among the trials.
    return shares, np.linalg.inv(reduced + weights.mean())


def _leverages(lines: np.ndarray, trials: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give the diagonal of the hat matrix of line + trial, for cells with these weights."""
    shares, inverse = _trial_terms(lines, trials, weights)
    spread = shares @ inverse
    of_trials = inverse[trials, trials] - 2 * spread[lines, trials] + (spread * shares).sum(axis=1)[lines]
    return weights * (1 / np.bincount(lines, weights)[lines] + of_trials)
