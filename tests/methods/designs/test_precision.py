from dataclasses import replace

import numpy as np
import pytest

from gs_core.domain.designs import Ground, PlanningVariances
from gs_core.methods.designs.precision import error_degrees_of_freedom, variance_of_difference
from tests.methods.designs.layout_support import dummies, field_covariance, laid_out, simulated_variances, sown


@pytest.mark.parametrize(
    ("design", "copies", "n_checks", "expected"),
    [
        ("rcbd", [3] * 24, 0, 23 * 2),
        ("alpha", [3] * 25, 0, 4 * (15 - 5 - 1)),
        ("augmented", [6] * 4 + [1] * 50, 4, 5 * 3),
        ("p-rep", [1] * 30, 0, 0),
    ],
)
def test_error_degrees_of_freedom_are_the_textbook_ones(design, copies, n_checks, expected):
    assert error_degrees_of_freedom(laid_out(design, copies, n_checks, quick=True)) == expected


def test_without_field_effects_to_fit_the_variance_is_that_of_plain_means():
    layout = laid_out("rcbd", [4] * 10, 2, ground=Ground(42, 1, ((7, 1),)))
    plots = sown(layout)
    X = dummies(plots["entry"])[:, 2:] / 4
    V = X.T @ field_covariance(plots, PlanningVariances()) @ X
    differences = V.diagonal()[:, None] + V.diagonal() - 2 * V
    expected = differences[np.triu_indices(8, 1)].mean()
    assert variance_of_difference(layout, np.arange(10) < 2, PlanningVariances()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "copies", "n_checks"),
    [("alpha", [2] * 100, 0), ("augmented", [8] * 4 + [1] * 120, 4), ("p-rep", [1] * 150, 0)],
)
def test_the_variance_is_that_of_the_trial_fit_on_simulated_fields(design, copies, n_checks):
    layout = laid_out(design, copies, n_checks, quick=True)
    is_check = np.arange(len(copies)) < n_checks
    variances = replace(PlanningVariances(), field=2.0)
    found = simulated_variances(layout, is_check, variances, 30, np.random.default_rng(0))
    assert variance_of_difference(layout, is_check, variances) == pytest.approx(found.mean(), rel=0.08)


@pytest.mark.parametrize(
    ("design", "copies"), [("rcbd", [1, 1]), ("rcbd", [2, 2]), ("p-rep", [2, 1, 1]), ("alpha", [2] * 4)]
)
@pytest.mark.parametrize("variances", [PlanningVariances(), PlanningVariances(line=0, field=0)])
def test_the_smallest_trials_have_a_variance_near_that_of_their_means(design, copies, variances):
    found = variance_of_difference(laid_out(design, copies), np.arange(len(copies)) < 1, variances)
    of_error = 2 * variances.error / copies[-1]
    assert 0.5 * of_error < found < 2 * of_error
