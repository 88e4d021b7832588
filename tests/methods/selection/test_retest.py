"""Differences in new trials, against dense least squares and against simulated truth."""

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.selection.retest import fit_retest, linked_sets

CHECKS = pd.Index([0, 1])


def trials(generator, truth, n_trials, interaction):
    """The checks have four plots in every trial. Other lines have one or two, and miss some trials."""
    rows = []
    for trial in range(n_trials):
        level = generator.normal(50, 10)
        for line, value in enumerate(truth):
            n_plots = 4 if line in CHECKS else generator.integers(trial == 0, 3)
            mean = level + value + generator.normal(0, interaction)
            rows += [(line, trial, mean + error) for error in generator.normal(0, 1, n_plots)]
    return pd.DataFrame(rows, columns=["line", "trial", "value"])


def test_the_fit_is_generalised_least_squares_under_hendersons_variances():
    generator = np.random.default_rng(0)
    records = trials(generator, generator.normal(0, 2, 15), 4, 1.5)
    y = records["value"].to_numpy()
    X = np.hstack([pd.get_dummies(records[name]).to_numpy(float) for name in ("line", "trial")])
    Z = pd.get_dummies(records["line"] * 10 + records["trial"]).to_numpy(float)
    off_additive, off_cells = (np.eye(len(y)) - A @ np.linalg.pinv(A) for A in (X, Z))
    error = y @ off_cells @ y / np.trace(off_cells)
    interaction = (y @ off_additive @ y - error * np.trace(off_additive)) / np.trace(Z.T @ off_additive @ Z)
    precision = np.linalg.inv(interaction * Z @ Z.T + error * np.eye(len(y)))
    covariance = np.linalg.pinv(X.T @ precision @ X, rcond=1e-10)
    contrasts = np.eye(15, 19)
    contrasts[:, :2] -= 0.5

    fit = fit_retest(records)
    found = fit.each_against(CHECKS)
    assert found["difference"].to_numpy() == pytest.approx(contrasts @ covariance @ X.T @ precision @ y)
    assert found["standard_error"].to_numpy() == pytest.approx(np.sqrt(np.diag(contrasts @ covariance @ contrasts.T)))
    group = contrasts[5:9].mean(axis=0)
    assert fit.difference(pd.RangeIndex(5, 9), CHECKS)[1] == pytest.approx(np.sqrt(group @ covariance @ group))


@pytest.mark.parametrize(("n_trials", "interaction"), [(1, 0), (3, 0), (3, 1.5)])
def test_the_interval_holds_the_true_difference_19_times_in_20(n_trials, interaction):
    generator = np.random.default_rng(1)
    hits = []
    for _ in range(200):
        truth = generator.normal(0, 2, 14)
        fit = fit_retest(trials(generator, truth, n_trials, interaction))
        difference, error = fit.difference(pd.RangeIndex(2, 10), CHECKS)
        hits.append(abs(difference - truth[2:10].mean() + truth[:2].mean()) < fit.reach * error)
    assert 0.91 <= np.mean(hits) <= 0.99 and fit.covers_interaction == (n_trials > 1)


def test_single_plots_give_differences_without_errors_and_unlinked_trials_are_told_apart():
    records = pd.DataFrame({"line": [0, 1, 2, 3], "trial": list("aaab"), "value": [1.0, 3.0, 7.0, 9.0]})
    assert list(linked_sets(records)) == [0, 0, 0, 1]
    difference, error = fit_retest(records[:3]).difference(pd.Index([2]), CHECKS)
    assert difference == pytest.approx(5) and np.isnan(error)
