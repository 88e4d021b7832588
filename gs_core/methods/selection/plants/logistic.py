"""Logistic regression with Firth's (1993) penalty, ½ log |X'WX|, which keeps estimates finite under separation."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from gs_core.methods.mixed.aliasing import independent_columns

MAX_STEPS, LONGEST_STEP = 200, 5.0


@dataclass(frozen=True)
class Logistic:
    """`coefficients` start with the intercept, and then follow `used`: the inputs that do not repeat others."""

    used: tuple[int, ...]
    coefficients: tuple[float, ...]

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return expit(_design(X, self.used) @ np.array(self.coefficients))


def _design(X: np.ndarray, used: tuple[int, ...]) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), X[:, list(used)]])


def fit_logistic(X: np.ndarray, y: np.ndarray) -> Logistic:
    used = tuple(independent_columns(sparse.csr_array(np.ones((len(X), 1))), sparse.csr_array(X)).tolist())
    coefficients, _ = _maximise(_design(X, used), y, np.zeros(len(used) + 1))
    return Logistic(used, tuple(coefficients.tolist()))


def penalised_likelihood(X: np.ndarray, y: np.ndarray, coefficients: np.ndarray) -> float:
    odds = X @ coefficients
    sign, determinant = np.linalg.slogdet(X.T @ (X * (expit(odds) * expit(-odds))[:, None]))
    return float(log_expit((2 * y - 1) * odds).sum() + determinant / 2) if sign > 0 else -np.inf


def _maximise(X: np.ndarray, y: np.ndarray, start: np.ndarray, held: int = -1) -> tuple[np.ndarray, float]:
    """By Fisher scoring, with the coefficient `held` left as it is."""
    coefficients, value, free = start, penalised_likelihood(X, y, start), np.arange(len(start)) != held
    for _ in range(MAX_STEPS):
        p = expit(X @ coefficients)
        weighted = X * (p * (1 - p))[:, None]
        information = X.T @ weighted
        leverages = np.sum(weighted @ np.linalg.pinv(information, hermitian=True) * X, axis=1)
        score, step = X.T @ (y - p + leverages * (0.5 - p)), np.zeros(len(start))
        step[free] = np.linalg.pinv(information[np.ix_(free, free)], hermitian=True) @ score[free]
        if score @ step < 1e-13:
            break
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        tries = (coefficients + step / 2**halvings for halvings in range(25))
        better = next((tried for tried in tries if penalised_likelihood(X, y, tried) > value), None)
        if better is None:
            break
        coefficients, value = better, penalised_likelihood(X, y, better)
    return coefficients, value


def profile_intervals(model: Logistic, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Inputs used × 2: 95% limits from the penalised likelihood. Under separation, Wald's would mislead."""
    design, best = _design(X, model.used), np.array(model.coefficients)
    floor = penalised_likelihood(design, y, best) - scipy.stats.chi2.ppf(0.95, 1) / 2
    p = model.probabilities(X)
    covariance = np.linalg.pinv(design.T @ (design * (p * (1 - p))[:, None]), hermitian=True)

    def limit(at: int, side: int) -> float:
        # The other coefficients start where the quadratic approximation puts them.
        path = side * covariance[at] / np.sqrt(covariance[at, at])

        def height(errors: float) -> float:
            return max(_maximise(design, y, best + errors * path, at)[1] - floor, -1e6)

        for near, far in zip((0, 2, 3, 5, 9, 17), (2, 3, 5, 9, 17, 33), strict=True):
            if height(far) < 0:
                return best[at] + path[at] * brentq(height, near, far, xtol=1e-4)
        return np.nan

    return np.array([[limit(at, side) for side in (-1, 1)] for at in range(1, len(best))]).reshape(-1, 2)
