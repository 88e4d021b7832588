import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.methods.mixed.two_way import fit_two_way


@given(st.integers(0, 10_000))
def test_line_values_are_dense_least_squares_means(seed):
    generator = np.random.default_rng(seed)
    # Line 0 stands everywhere and links the environments.
    lines = np.concatenate([np.zeros(4, int), np.arange(12), generator.integers(12, size=20)])
    environments = np.concatenate([np.arange(4), generator.integers(4, size=32)])
    y, weights = generator.normal(size=36) + 10 * environments, generator.uniform(0.5, 3, 36)
    design = np.hstack([np.eye(12)[lines], np.eye(4)[environments]]) * np.sqrt(weights)[:, None]
    solution = np.linalg.lstsq(design, y * np.sqrt(weights))[0]
    fit = fit_two_way(lines, environments, y, weights)
    assert fit.line_values == pytest.approx(solution[:12] + solution[12:].mean())
    assert fit.environment_effects == pytest.approx(solution[12:] - solution[12:].mean())


def test_environments_that_share_no_line_are_given_one_mean():
    fit = fit_two_way(np.arange(4), np.array([0, 0, 1, 1]), np.array([1.0, 3, 100, 104]), np.ones(4))
    assert fit.line_values == pytest.approx([51, 53, 50, 54])
    assert len(set(fit.groups)) == 2
