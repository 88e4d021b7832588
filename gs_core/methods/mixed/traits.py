"""REML for several traits on the same lines, with unstructured genetic and residual covariances.

Once the means are projected out, the kernel's eigenvectors leave independent rows, each of variance d × G + R.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

# On the scale of standardised traits. It keeps R invertible when two traits are nearly one.
LEAST_RESIDUAL = 1e-6


@dataclass(frozen=True, eq=False)
class Covariances:
    """`rows` are the records along the kernel's eigenvectors, and `eigenvalues` their d."""

    genetic: np.ndarray
    residual: np.ndarray
    converged: bool
    eigenvalues: np.ndarray
    rows: np.ndarray

    def of_traits(self, kept: np.ndarray) -> "Covariances":
        block = np.ix_(kept, kept)
        return replace(self, genetic=self.genetic[block], residual=self.residual[block], rows=self.rows[:, kept])

    @property
    def evidence(self) -> np.ndarray:
        """By trait, the root of the likelihood ratio statistic for its genetic variance, against none."""
        shares = np.linspace(0, 0.99, 100)[:, None]
        variances = shares * self.eigenvalues / self.eigenvalues.mean() + 1 - shares
        deviances = len(self.rows) * np.log(1 / variances @ self.rows**2) + np.log(variances).sum(axis=1)[:, None]
        return np.sqrt(deviances[0] - deviances.min(axis=0))


@dataclass(frozen=True)
class Borrowing:
    """Separate BLUPs times `coefficients` come closest to the multi-trait BLUPs.

    `errors` is the covariance of that product's errors, in units of the separate BLUPs' standard errors.
    """

    coefficients: list[list[float]]
    errors: list[list[float]]


def borrowing(fit: Covariances, groups: Sequence[Sequence[int]], unrelated: Sequence[int] = ()) -> Borrowing:
    """Each group of traits had a model of its own. That of an `unrelated` trait knew no relationships."""
    sd = fit.rows.std(axis=0)
    G, R, rows = fit.genetic / np.outer(sd, sd), fit.residual / np.outer(sd, sd), fit.rows / sd
    prior, separate = fit.eigenvalues[:, None, None] * G, np.empty_like(rows)
    for own in map(list, groups):
        block = (prior.mean(axis=0, keepdims=True) if own[0] in unrelated else prior)[:, own][:, :, own]
        separate[:, own] = (block @ np.linalg.solve(block + R[np.ix_(own, own)], rows[:, own, None]))[..., 0]
    shrinking = prior @ np.linalg.inv(prior + R)
    joint, unknown = (shrinking @ rows[..., None])[..., 0], (shrinking @ R).mean(axis=0)
    coefficients = np.linalg.lstsq(separate, joint)[0]
    missed = joint - separate @ coefficients
    before = np.sqrt(np.maximum(unknown.diagonal() + ((joint - separate) ** 2).mean(axis=0), LEAST_RESIDUAL))
    errors = (unknown + missed.T @ missed / len(rows)) / np.outer(before, before)
    return Borrowing((coefficients * sd / sd[:, None]).tolist(), errors.tolist())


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
    G, R = genetic @ genetic.T * units / size, (residual @ residual.T + floor) * units
    return Covariances(G, R, converged, d * size, rows * spread)
