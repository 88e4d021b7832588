"""REML for several traits on the same lines, with unstructured genetic and residual covariances.

Once the means are projected out, the kernel's eigenvectors leave independent rows, each of variance d × G + R.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

# On the scale of standardised traits. It keeps R invertible when two traits are nearly one.
LEAST_RESIDUAL = 1e-6


@dataclass(frozen=True, eq=False)
class Covariances:
    genetic: np.ndarray
    residual: np.ndarray
    converged: bool


def trait_covariances(K: np.ndarray, Y: np.ndarray) -> Covariances:
    """`Y` is lines × traits, with no missing cell and no constant column."""
    n_lines, n_traits = Y.shape
    centred = K - K.mean(axis=0, dtype=float)
    centred -= centred.mean(axis=1)[:, None]
    size, spread = np.trace(centred) / n_lines, Y.std(axis=0)
    # A negative eigenvalue sets the mean's direction apart from the kernel's own null space.
    values, vectors = eigh(centred / size - 1 / n_lines, overwrite_a=True, check_finite=False, driver="evd")
    d, rows = np.maximum(values[1:], 0), vectors[:, 1:].T @ ((Y - Y.mean(axis=0)) / spread)
    lower, floor = np.tril_indices(n_traits), LEAST_RESIDUAL * np.eye(n_traits)

    def factors(parameters: np.ndarray) -> np.ndarray:
        both = np.zeros((2, n_traits, n_traits))
        both[:, *lower] = parameters.reshape(2, -1)
        return both

    def deviance(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        genetic, residual = factors(parameters)
        R = residual @ residual.T + floor
        ratios, basis = eigh(genetic @ genetic.T, R)
        variances, turned = 1 + d[:, None] * np.maximum(ratios, 0), rows @ basis
        solved = turned / variances
        value = len(d) * np.linalg.slogdet(R)[1] + np.log(variances).sum() + (solved * turned).sum()
        slopes = [
            (2 * basis @ (np.diag(weight @ (1 / variances)) - (solved.T * weight) @ solved) @ basis.T @ factor)[lower]
            for weight, factor in ((d, genetic), (np.ones(len(d)), residual))
        ]
        return value / len(d), np.concatenate(slopes) / len(d)

    start = np.linalg.cholesky(0.45 * rows.T @ rows / len(d) + 0.05 * np.eye(n_traits))[lower]
    limits = {"ftol": 1e-13, "gtol": 1e-7, "maxiter": 2000}
    found = minimize(deviance, np.tile(start, 2), jac=True, method="L-BFGS-B", options=limits)
    genetic, residual = factors(found.x)
    units = np.outer(spread, spread)
    converged = bool(np.abs(found.jac).max() < 1e-3)
    return Covariances(genetic @ genetic.T * units / size, (residual @ residual.T + floor) * units, converged)
