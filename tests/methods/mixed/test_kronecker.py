"""The grid solver beside a twin that forms the covariance of the records."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize

from gs_core.methods.mixed.kronecker import RESIDUAL, Grid, estimate_variances

TRUE = {("markers", "main"): 0.4, ("markers", "own"): 0.2, ("line", "weather"): 0.15, RESIDUAL: 0.4}


def problem(seed, n_lines=70, n_environments=9):
    generator = np.random.default_rng(seed)
    Z, W = generator.normal(size=(n_lines, 60)), generator.normal(size=(n_environments, 3))
    rows, columns = np.nonzero(generator.random((n_lines, n_environments)) < 0.7)
    weights = generator.uniform(0.5, 2, len(rows))
    G, E = {"markers": Z @ Z.T / 60, "line": np.eye(n_lines)}, {"own": np.eye(n_environments), "weather": W @ W.T / 3}
    E["main"] = np.ones_like(E["own"])
    parts = [G[line][rows][:, rows] * E[place][columns][:, columns] for line, place in list(TRUE)[:-1]] + [
        np.diag(1 / weights)
    ]
    y = np.linalg.cholesky(np.tensordot(list(TRUE.values()), parts, 1)) @ generator.normal(size=len(rows)) + columns
    lines, places = (
        {"markers": torch.tensor(G["markers"]).float(), "line": None},
        {k: torch.tensor(v).float() for k, v in E.items()},
    )
    grid = Grid(
        torch.tensor(rows),
        torch.tensor(columns),
        torch.tensor(weights).float(),
        lines,
        places,
        (n_lines, n_environments),
    )
    return grid, y, np.array(parts), np.eye(n_environments)[columns]


def dense(variances, y, parts, X):
    V = np.tensordot(variances, parts, 1)
    inverse = np.linalg.inv(V)
    P = inverse - inverse @ X @ np.linalg.solve(X.T @ inverse @ X, X.T @ inverse)
    deviance = np.linalg.slogdet(V)[1] + np.linalg.slogdet(X.T @ inverse @ X)[1] + y @ P @ y
    return deviance, np.sum(parts * P, axis=(1, 2)) - parts @ (P @ y) @ (P @ y), P @ y


@pytest.mark.parametrize("seed", range(3))
def test_solutions_and_variances_agree_with_dense_reml(seed):
    grid, y, parts, X = problem(seed)
    right = torch.tensor(y).float()
    assert grid.solve(TRUE, right[:, None], 1e-5)[:, 0].numpy() == pytest.approx(
        dense(list(TRUE.values()), y, parts, X)[2], abs=1e-3
    )
    best = minimize(lambda v: dense(v, y, parts, X)[:2], np.full(4, 0.3), jac=True, bounds=[(1e-6, None)] * 4, tol=1e-6)
    ours, settled = estimate_variances(grid, right, dict.fromkeys(TRUE, 0.25), seed)
    assert settled
    assert dense(list(ours.values()), y, parts, X)[0] < best.fun + 1.5
    assert list(ours.values()) == pytest.approx(best.x, abs=0.08)
