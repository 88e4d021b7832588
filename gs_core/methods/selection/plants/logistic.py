"""Logistic regression with Firth's (1993) penalty, ½ log |X'WX|, which keeps estimates finite under separation."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from gs_core.methods.mixed.aliasing import independent_columns

MAX_STEPS = 200
LONGEST_STEP = 5.0
MAX_HALVINGS = 25
# A confidence limit is sought between each two of these distances from the estimate, in standard errors.
BRACKETS = (0, 2, 3, 5, 9, 17, 33)


@dataclass(frozen=True)
class Logistic:
    """A fitted regression. `used` has the positions of the inputs that are not collinear with others.

    `coefficients` has the intercept, and then one for each input in `used`.
    """

    used: tuple[int, ...]
    coefficients: tuple[float, ...]

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Each plant's probability of selection, from plants × inputs."""
        return expit(_design(X, self.used) @ np.array(self.coefficients))


def _design(X: np.ndarray, used: tuple[int, ...]) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), X[:, list(used)]])


def fit_logistic(X: np.ndarray, y: np.ndarray) -> Logistic:
    """Regress decisions y, of 1 for select and 0 for discard, on X, which is plants × inputs."""
    intercept = sparse.csr_array(np.ones((len(X), 1)))
    used = tuple(independent_columns(intercept, sparse.csr_array(X)).tolist())
    coefficients, _ = _maximise(_design(X, used), y, np.zeros(len(used) + 1))
    return Logistic(used, tuple(coefficients.tolist()))


def penalised_likelihood(X: np.ndarray, y: np.ndarray, coefficients: np.ndarray) -> float:
    """The log likelihood plus Firth's penalty. X includes the intercept."""
    log_odds = X @ coefficients
    sign, log_determinant = np.linalg.slogdet(X.T @ (X * (expit(log_odds) * expit(-log_odds))[:, None]))
    return float(log_expit((2 * y - 1) * log_odds).sum() + log_determinant / 2) if sign > 0 else -np.inf


def _maximise(X: np.ndarray, y: np.ndarray, start: np.ndarray, held: int | None = None) -> tuple[np.ndarray, float]:
    """Maximise the penalised likelihood by Fisher scoring, and return the coefficients and the maximum.

    The coefficient numbered `held`, if any, stays at its start.
    """
    coefficients = start
    likelihood = penalised_likelihood(X, y, start)
    free = np.ones(len(start), bool)
    if held is not None:
        free[held] = False
    for _ in range(MAX_STEPS):
        p = expit(X @ coefficients)
        weighted = X * (p * (1 - p))[:, None]
        information = X.T @ weighted
        leverages = np.sum(weighted @ np.linalg.pinv(information, hermitian=True) * X, axis=1)
        score = X.T @ (y - p + leverages * (0.5 - p))
        step = np.zeros(len(start))
        step[free] = np.linalg.pinv(information[np.ix_(free, free)], hermitian=True) @ score[free]
        if score @ step < 1e-13:
            break
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        tries = (coefficients + step / 2**halvings for halvings in range(MAX_HALVINGS))
        better = next((tried for tried in tries if penalised_likelihood(X, y, tried) > likelihood), None)
        if better is None:
            break
        coefficients = better
        likelihood = penalised_likelihood(X, y, better)
    return coefficients, likelihood


def profile_intervals(model: Logistic, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The 95% profile-likelihood limits of each coefficient but the intercept, as inputs used × 2.

    Wald's limits would mislead under separation. A limit that is not found is NaN.
    """
    design = _design(X, model.used)
    best = np.array(model.coefficients)
    threshold = penalised_likelihood(design, y, best) - scipy.stats.chi2.ppf(0.95, 1) / 2
    p = model.probabilities(X)
    covariance = np.linalg.pinv(design.T @ (design * (p * (1 - p))[:, None]), hermitian=True)

    def limit(index: int, side: int) -> float:
        # The other coefficients start where the quadratic approximation puts them.
        direction = side * covariance[index] / np.sqrt(covariance[index, index])

        def above_threshold(standard_errors: float) -> float:
            _, likelihood = _maximise(design, y, best + standard_errors * direction, held=index)
            return max(likelihood - threshold, -1e6)

        for near, far in pairwise(BRACKETS):
            if above_threshold(far) < 0:
                return best[index] + direction[index] * brentq(above_threshold, near, far, xtol=1e-4)
        return np.nan

    return np.array([[limit(index, -1), limit(index, 1)] for index in range(1, len(best))]).reshape(-1, 2)
