"""Lines against a check or any other line: in the trials that hold both, and by the model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, owens_t

from gs_core.domain.traits import Target
from gs_core.methods.seasons.predictions import Predictions


def shared_trials(cells: pd.DataFrame, other: str, target: Target) -> pd.DataFrame:
    """Give the cells of the trials that hold the `other` line, with its value as `other_value`, and who `wins`.

    A tie is no win. An optimum is taken to lie as far from each trial's mean as it does from the overall mean.
    """
    trial_levels = cells.groupby("trial")["value"].transform("mean") - cells["value"].mean()
    is_other = cells["line"] == other
    other_values = cells["trial"].map(cells[is_other].set_index("trial")["value"])
    wins = target.merits(cells["value"] - trial_levels) > target.merits(other_values - trial_levels)
    return cells.assign(other_value=other_values, wins=wins)[other_values.notna() & ~is_other]


def head_to_head(cells: pd.DataFrame, other: str, target: Target) -> pd.DataFrame:
    """Compare each line with the `other`, over the trials that hold both. A line with no such trial has no row."""
    by_line = shared_trials(cells, other, target).groupby("line")
    table = by_line.agg(
        trials=("trial", "size"), mean=("value", "mean"), other_mean=("other_value", "mean"), wins=("wins", "sum")
    )
    table["difference"] = table["mean"] - table["other_mean"]
    table["percent"] = percent_of(table["mean"], table["other_mean"])
    return table


def percent_of(values: pd.Series, references: pd.Series | float) -> pd.Series:
    """Give values in per cent of their references, or NaN where a reference is not positive."""
    references = pd.Series(references, values.index)
    return 100 * values / references.where(references > 0)


def chances_against(
    predictions: Predictions, others: Sequence[str], target: Target, variance_in_a_trial: float
) -> pd.DataFrame:
    """Compare each line's predicted value with the mean of the `others`, which get no rows themselves.

    `chance_better` is the probability that the line's true value is the better. `chance_in_new_trial` is that it does
    better in one trial of a new year, in which each line's mean departs from its true value by `variance_in_a_trial`.
    """
    others = list(others)
    factors = predictions.error_factors.drop(index=others).to_numpy()
    other_factors = predictions.error_factors.loc[others].mean().to_numpy()
    values = predictions.values.drop(others)
    other_value = predictions.values[others].mean()
    errors = predictions.own_errors.drop(others).to_numpy() + np.einsum("ij,ij->i", factors, factors)
    other_error = predictions.own_errors[others].mean() / len(others) + other_factors @ other_factors
    covariances = factors @ other_factors

    def chances(noise: float) -> np.ndarray:
        return _chance_better(
            values.to_numpy(), other_value, errors + noise, other_error + noise / len(others), covariances, target
        )

    columns = {
        "expected_difference": values - other_value,
        "se": np.sqrt(errors + other_error - 2 * covariances),
        "chance_better": chances(0),
        "chance_in_new_trial": chances(variance_in_a_trial),
    }
    return pd.DataFrame(columns)


def _chance_better(
    values: np.ndarray, other: float, errors: np.ndarray, other_error: float, covariances: np.ndarray, target: Target
) -> np.ndarray:
    """Give the probability that each of some normal variables is better than one `other`, with which it covaries."""
    difference_deviations = np.sqrt(errors + other_error - 2 * covariances)
    differences = (values - other) / difference_deviations
    if target.optimum is None:
        return ndtr(-differences if target.lower_is_better else differences)
    # x is nearer to the optimum than y if x − y and x + y − 2 × optimum have opposite signs.
    sum_deviations = np.sqrt(errors + other_error + 2 * covariances)
    sums = (values + other - 2 * target.optimum) / sum_deviations
    correlations = (errors - other_error) / (difference_deviations * sum_deviations)
    return _chance_of_opposite_signs(differences, sums, correlations)


def _chance_of_opposite_signs(first: np.ndarray, second: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """Give the probability that two normal variables of variance 1, with these means, differ in sign (Owen 1956)."""
    first = np.where(first == 0, 1e-9, first)
    second = np.where(second == 0, 1e-9, second)
    root = np.sqrt(np.maximum(1 - correlations**2, 1e-12))
    of_first = owens_t(first, (second - correlations * first) / (first * root))
    of_second = owens_t(second, (first - correlations * second) / (second * root))
    return np.clip(2 * (of_first + of_second) + (first * second < 0), 0, 1)
