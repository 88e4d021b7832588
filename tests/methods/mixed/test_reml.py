"""Sparse REML beside a dense twin that inverts V and hands the likelihood to a general optimiser."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from gs_core.domain.messages import Message
from gs_core.methods.trials.model import fit_model
from gs_core.methods.trials.terms import covariate, factor
from tests.refusals import refused


def random_design(seed):
    generator = np.random.default_rng(seed)
    n = generator.integers(70, 130)
    labels = pd.DataFrame(
        {name: generator.integers(0, size, n) for name, size in zip("abcd", (3, 14, 6, 4), strict=True)}
    )
    fixed = [factor("a", labels, ["a"]), covariate("x", generator.normal(size=n)), factor("again", labels, ["a"])]
    offered = [["b"], ["c"], ["a", "b"], ["c", "d"]]
    random = [factor(":".join(names), labels, names) for names in offered[: generator.integers(1, 5)]]
    weights = generator.uniform(0.3, 3, n) if seed % 2 else np.ones(n)
    y = 20 + generator.normal(size=n) / np.sqrt(weights) + labels["a"].to_numpy()
    for term in random:
        y += term.matrix @ generator.normal(0, generator.choice([0, 0.7, 2]), term.size)
    return y, fixed, random, weights


def dense(variances, y, X, Zs, weights):
    V = np.diag(variances[-1] / weights) + sum(v * Z @ Z.T for v, Z in zip(variances, Zs, strict=False))
    inverse = np.linalg.inv(V)
    P = inverse - inverse @ X @ np.linalg.solve(X.T @ inverse @ X, X.T @ inverse)
    return np.linalg.slogdet(V)[1] + np.linalg.slogdet(X.T @ inverse @ X)[1] + y @ P @ y, P


@pytest.mark.parametrize("seed", range(10))
def test_sparse_reml_equals_the_dense_twin(seed):
    y, fixed, random, weights = random_design(seed)
    known = seed % 5 == 4
    fit = fit_model(y, fixed, random, weights=weights, known_residual=known)
    data = y, np.hstack([term.matrix.toarray() for term in fixed[:2]]), [t.matrix.toarray() for t in random], weights
    bounds = [(0, None)] * len(random) + [(1, 1) if known else (1e-6, None)]
    best = minimize(lambda v: dense(v, *data)[0], np.ones(len(bounds)), bounds=bounds, tol=1e-13)
    ours = np.array([*fit.variances.values(), *[1] * known])
    deviance, P = dense(ours, *data)
    assert fit.solution.converged
    assert "again" in fit.left_out
    assert deviance <= best.fun + 1e-6
    assert ours == pytest.approx(best.x, rel=5e-3, abs=2e-3)
    for term, Z, variance in zip(random, data[2], ours, strict=False):
        blups = fit.blups(term.name)
        assert blups["blup"].to_numpy() == pytest.approx(variance * Z.T @ P @ y, abs=1e-6)
        assert blups["reliability"].to_numpy() == pytest.approx(variance * np.diag(Z.T @ P @ Z), abs=1e-6)
    kernels = [Z @ Z.T for Z in data[2]] + [np.diag(1 / weights)] * (not known)
    variates = np.column_stack([K @ P @ y for K, variance in zip(kernels, ours, strict=False) if variance > 0])
    errors = np.sqrt(np.diag(np.linalg.inv(variates.T @ P @ variates / 2)))
    assert fit.variance_table()["se"].dropna().to_numpy() == pytest.approx(errors, rel=1e-3)
    if not known:
        inner, degrees = P @ y / np.sqrt(np.diag(P)), len(y) - 4
        outer = inner * np.sqrt((degrees - 1) / (degrees - inner**2))
        assert fit.solution.studentised_residuals() == pytest.approx(outer, abs=1e-4)


@pytest.mark.parametrize("scale", [1e-6, 1e7])
def test_the_unit_changes_only_the_scale(scale):
    y, fixed, random, _ = random_design(2)
    before, after = fit_model(y, fixed, random), fit_model(scale * (y + 1e4), fixed, random)
    assert list(after.variances.values()) == pytest.approx(
        [v * scale**2 for v in before.variances.values()], rel=1e-4, abs=0
    )


def test_a_variance_of_zero_is_a_normal_result():
    labels = pd.DataFrame({"g": np.repeat(range(8), 3)})
    fit = fit_model(np.tile([1.0, 2, 4], 8), [], [factor("g", labels, ["g"])])
    assert (fit.variances["g"], fit.solution.converged) == (0, True)
    assert (fit.blups("g")[["blup", "reliability"]] == 0).all(axis=None)
    assert fit.notes == [Message("term.zero_variance", term="g")]


def test_a_constant_trait_is_refused():
    with refused("reml.constant_trait", value=2.5):
        fit_model(np.full(6, 2.5), [], [])
