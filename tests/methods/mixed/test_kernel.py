import numpy as np
import pytest
from scipy.optimize import minimize

from gs_core.methods.mixed import kernel
from gs_core.methods.mixed.kernel import KernelFit


def problem(seed, n=60, m=90, heritability=0.5):
    generator = np.random.default_rng(seed)
    Z = generator.normal(size=(n, m)) * generator.exponential(size=m)
    Z = (Z - Z.mean(axis=0)) / np.sqrt((Z**2).sum() / n)
    weights = generator.integers(1, 5, n).astype(float)
    noise = generator.normal(size=n) * np.sqrt((1 - heritability) / weights)
    y = 1000 + Z @ generator.normal(size=m) * np.sqrt(heritability) + noise
    return Z @ Z.T, y, weights, np.column_stack([np.ones(n), generator.normal(size=n)])


def dense_deviance(log_variances, K, y, weights, X):
    genetic, residual = np.exp(log_variances)
    V = genetic * K + np.diag(residual / weights)
    information = X.T @ np.linalg.solve(V, X)
    rest = y - X @ np.linalg.solve(information, X.T @ np.linalg.solve(V, y))
    return np.linalg.slogdet(V)[1] + np.linalg.slogdet(information)[1] + rest @ np.linalg.solve(V, rest)


@pytest.mark.parametrize("seed", range(5))
def test_variances_maximise_the_dense_restricted_likelihood(seed):
    K, y, weights, X = problem(seed)
    fit = KernelFit(K.copy(), y, weights, X)
    best = minimize(dense_deviance, [0, 0], (K, y, weights, X), "Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-10})
    assert [fit.genetic, fit.residual] == pytest.approx(np.exp(best.x), rel=1e-4)


def test_blup_and_its_error_variance_solve_hendersons_equations():
    K, y, weights, X = problem(1)
    K += 0.05 * np.eye(len(K))
    fit = KernelFit(K.copy(), y, weights, X)
    design = np.hstack([X, np.eye(len(y))])
    left = design.T * weights @ design / fit.residual
    left[2:, 2:] += np.linalg.inv(K) / fit.genetic
    solution = np.linalg.solve(left, design.T * weights @ y / fit.residual)
    assert np.concatenate([fit.fixed, K @ fit.coefficients]) == pytest.approx(solution, abs=1e-7)
    assert fit.genetic * (K.diagonal() - fit.explained(K)) == pytest.approx(np.linalg.inv(left).diagonal()[2:])


@pytest.mark.parametrize(("m", "heritability"), [(900, 0.6), (300, 0.1), (20, 0.5), (300, 0.95)])
def test_the_path_for_many_lines_lands_within_two_percent(monkeypatch, m, heritability):
    K, y, weights, X = problem(2, 400, m, heritability)
    exact = KernelFit(K.copy(), y, weights, X)
    monkeypatch.setattr(kernel, "EXACT_LINES", 100)
    fast = KernelFit(K.astype(np.float32), y, weights, X)
    assert fast.ratio.converged
    assert fast.ratio.value == pytest.approx(exact.ratio.value, rel=0.02)
    assert K @ fast.coefficients == pytest.approx(K @ exact.coefficients, abs=0.01)


@pytest.mark.parametrize("exact_lines", [2000, 10])
def test_a_variance_at_zero_is_a_result(monkeypatch, exact_lines):
    monkeypatch.setattr(kernel, "EXACT_LINES", exact_lines)
    K, *_ = problem(3, m=20)
    vectors, ones = np.linalg.eigh(K)[1], np.ones(len(K))
    unrelated = KernelFit(K.copy(), vectors[:, :30].sum(axis=1), ones, ones[:, None])
    assert (unrelated.ratio.at_zero, unrelated.genetic, unrelated.coefficients.any()) == ("genetic", 0, False)
    noiseless = KernelFit(K.copy(), vectors[:, -5:].sum(axis=1), ones, ones[:, None])
    assert (noiseless.ratio.at_zero, noiseless.residual) == ("residual", 0)


@pytest.mark.parametrize("level", [0.0, 1.0])
def test_identical_lines_have_no_genetic_variance(level):
    y = np.arange(8.0)
    fit = KernelFit(np.full((8, 8), level), y, np.ones(8), np.ones((8, 1)))
    assert (fit.genetic, fit.residual) == (0, pytest.approx(y.var(ddof=1)))
