"""REML for a sum of dense terms, each an unstructured covariance between traits times a matrix between records.

With one trait, that is one variance for each kernel. The parameters are the covariances' Cholesky factors, so that no
estimate has a negative eigenvalue, and the steps are Newton's, on the average information.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, block_diag, cholesky, get_lapack_funcs

from gs_core.methods.mixed.threads import threads_for

MOST_STEPS, SETTLED = 60, 1e-5
# On the scale of standardised traits. It keeps the variance invertible when a residual goes to zero.
JITTER = 1e-7
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Components:
    """`covariances` is terms × traits × traits."""

    covariances: np.ndarray
    converged: bool


class _Likelihood:
    def __init__(self, terms: Sequence[np.ndarray], y: np.ndarray, traits: np.ndarray) -> None:
        self.terms, self.y, self.traits = terms, y, traits
        self.X = (traits[:, None] == np.arange(traits.max() + 1)).astype(float)
        self.lower = np.tril_indices(self.X.shape[1])

    def factors(self, parameters: np.ndarray) -> np.ndarray:
        factors = np.zeros((len(self.terms), *[self.X.shape[1]] * 2))
        factors[:, *self.lower] = parameters.reshape(len(self.terms), -1)
        return factors

    def at(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """−2 log likelihood, and the projection P."""
        V = JITTER * np.eye(len(self.y))
        for factor, term in zip(self.factors(parameters), self.terms, strict=True):
            V += term * (factor.item() ** 2 if factor.size == 1 else factor[self.traits] @ factor[self.traits].T)
        try:
            root = cholesky(V.T, lower=True, overwrite_a=True, check_finite=False)
        except LinAlgError:
            return np.inf, V
        deviance = 2 * np.log(root.diagonal()).sum()
        P = get_lapack_funcs("potri", (root,))(root, lower=True, overwrite_c=True)[0]
        P = P + np.tril(P, -1).T
        solved = P @ self.X
        information = self.X.T @ solved
        P -= solved @ np.linalg.solve(information, solved.T)
        return float(deviance + np.linalg.slogdet(information)[1] + self.y @ P @ self.y), P

    def slope_and_curvature(self, parameters: np.ndarray, P: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X, (rows, columns) = self.X, self.lower
        by_trait = X * (P @ self.y)[:, None]
        slopes, bends, moves = [], [], []
        for factor, term in zip(self.factors(parameters), self.terms, strict=True):
            spread = term @ by_trait
            slope = X.T @ (P * term) @ X - by_trait.T @ spread
            slopes.append(2 * (slope @ factor)[self.lower])
            bends.append(2 * slope[np.ix_(rows, rows)] * (columns[:, None] == columns))
            # The change of V times Py, for each parameter.
            moves.append(X[:, rows] * (spread @ factor)[:, columns] + spread[:, rows] * factor[self.traits][:, columns])
        moved = np.hstack(moves)
        return np.concatenate(slopes), moved.T @ P @ moved + block_diag(*bends)


def are_distinct(terms: Sequence[np.ndarray]) -> np.ndarray:
    """Whether each term's variance can be told from the mean, from error and from that of each term before it."""
    kept, found = list[np.ndarray](), []
    for term in terms:
        between = term[np.triu_indices(len(term), 1)]
        between -= between.mean()
        is_distinct = np.abs(between).max() > ROUNDING * term.diagonal().mean()
        if is_distinct:
            between /= np.linalg.norm(between)
            is_distinct = all(between @ other < 1 - ROUNDING for other in kept)
        kept += [between] * bool(is_distinct)
        found.append(is_distinct)
    return np.array(found)


def fit_components(terms: Sequence[np.ndarray], y: np.ndarray, traits: np.ndarray | None = None) -> Components:
    """The last of the `terms` is the residual's. `traits` codes each record's trait from 0; each has a mean."""
    traits = np.zeros(len(y), int) if traits is None else traits
    means, sd = (np.array([own(y[traits == at]) for at in range(traits.max() + 1)]) for own in (np.mean, np.std))
    sizes = np.array([term.diagonal().mean(dtype=float) - term.mean(dtype=float) for term in terms])
    # A term that is the same for all records cannot be told from the mean.
    used = sizes > 1e-9 * np.array([term.diagonal().mean() for term in terms])
    scaled = [term / size for term, size, keep in zip(terms, sizes, used, strict=True) if keep]
    likelihood = _Likelihood(scaled, (y - means[traits]) / sd[traits], traits)
    shares = np.append(np.full(len(scaled) - 1, 0.5 / max(len(scaled) - 1, 1)), 0.5)
    parameters = np.outer(np.sqrt(shares), np.eye(len(sd))[likelihood.lower]).ravel()
    with threads_for(len(y)):
        parameters, converged = _minimise(likelihood, parameters)
    factors, covariances = likelihood.factors(parameters), np.zeros((len(terms), len(sd), len(sd)))
    covariances[used] = factors @ factors.transpose(0, 2, 1) * np.outer(sd, sd) / sizes[used, None, None]
    return Components(covariances, converged)


def _minimise(likelihood: _Likelihood, parameters: np.ndarray) -> tuple[np.ndarray, bool]:
    deviance, P = likelihood.at(parameters)
    for _ in range(MOST_STEPS):
        slope, curvature = likelihood.slope_and_curvature(parameters, P)
        values, vectors = np.linalg.eigh(curvature)
        step = -vectors @ (vectors.T @ slope / np.maximum(np.abs(values), 1e-3))
        if -slope @ step < SETTLED:
            return parameters, True
        step /= max(1, np.abs(step).max() / 0.3)
        for _ in range(12):
            if (tried := likelihood.at(parameters + step))[0] < deviance:
                break
            step /= 3
        else:
            return parameters, bool(np.abs(slope).max() < 0.1)
        parameters, (deviance, P) = parameters + step, tried
    return parameters, False
