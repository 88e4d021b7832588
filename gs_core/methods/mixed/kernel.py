"""REML and BLUP for y = Xb + g + e, with var(g) = genetic × K and var(e) = residual / weights.

Rows are scaled by the root of their weight, so that the variance of y is genetic × H, with H = K + ratio × I.
P = H^-1 − H^-1 X (X' H^-1 X)^-1 X' H^-1 is the usual projection.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_lapack_funcs, solve_triangular

from gs_core.methods.mixed.spectrum import Spectrum, exact_spectrum, lanczos_spectrum

EXACT_LINES = 2000
# Above this condition number, single precision would cost the solution its fourth digit.
SINGLE_PRECISION_CONDITION = 3000
CLOSE_ENOUGH, MAX_STEPS = 0.03, 30


@dataclass(frozen=True)
class Ratio:
    """The estimate of residual / genetic variance, and how it was reached."""

    value: float
    condition: float
    at_zero: str | None = None
    converged: bool = True


class ShiftedFactor:
    """The Cholesky factor of H = K + ratio × I. K is left as it was."""

    def __init__(self, K: np.ndarray, ratio: Ratio) -> None:
        H = K.astype(K.dtype if ratio.condition < SINGLE_PRECISION_CONDITION else np.dtype(float))
        H[np.diag_indices(len(H))] += ratio.value
        self.lower = cholesky(H.T, lower=True, overwrite_a=True, check_finite=False)

    def solve(self, right: np.ndarray) -> np.ndarray:
        return cho_solve((self.lower, True), right.astype(self.lower.dtype), check_finite=False).astype(float)

    def quadratic_forms(self, rows: np.ndarray) -> np.ndarray:
        """k'H^-1 k for each row k."""
        right = rows.T.astype(self.lower.dtype)
        whitened = solve_triangular(self.lower, right, lower=True, overwrite_b=True, check_finite=False)
        return np.einsum("ij,ij->j", whitened, whitened, dtype=float)

    def trace_of_inverse(self) -> float:
        """It inverts the factor in place, which is of no use afterwards."""
        inverse, _ = get_lapack_funcs("trtri", (self.lower,))(self.lower, lower=True, overwrite_c=True)
        del self.lower
        return float(np.einsum("ij,ij->j", inverse, inverse).sum(dtype=float))


class KernelSystem:
    """The equations at one variance ratio, for a K that is already weighted."""

    def __init__(self, K: np.ndarray, X: np.ndarray, y: np.ndarray, ratio: Ratio) -> None:
        self.ratio, self.n_free, self.factor = ratio, len(y) - X.shape[1], ShiftedFactor(K, ratio)
        self.solved_X = self.factor.solve(X)
        self.fixed_covariance = np.linalg.inv(X.T @ self.solved_X)
        # Taking the plain fit out first spares single precision a large mean.
        plain = np.linalg.lstsq(X, y)[0]
        deviations = y - X @ plain
        self.fixed = plain + self.fixed_covariance @ (self.solved_X.T @ deviations)
        self.Py = self.project(deviations)
        self.yPy = float(deviations @ self.Py)

    def project(self, vector: np.ndarray) -> np.ndarray:
        return self.factor.solve(vector) - self.solved_X @ (self.fixed_covariance @ (self.solved_X.T @ vector))

    def quadratic_forms(self, rows: np.ndarray) -> np.ndarray:
        """k'Pk for each row k."""
        on_fixed = rows @ self.solved_X
        return self.factor.quadratic_forms(rows) - np.einsum("ij,jk,ik->i", on_fixed, self.fixed_covariance, on_fixed)

    def newton_step(self) -> float:
        forms = self.yPy, float(self.Py @ self.Py), float(self.Py @ self.project(self.Py))
        trace = self.factor.trace_of_inverse() - np.trace(self.fixed_covariance @ (self.solved_X.T @ self.solved_X))
        return bounded_step(self.ratio.value, self.n_free, trace, forms)


class KernelFit:
    """Takes K over and scales it in place. `ratio` skips REML, for a fit that was saved."""

    def __init__(
        self, K: np.ndarray, y: np.ndarray, weights: np.ndarray, X: np.ndarray, ratio: Ratio | None = None
    ) -> None:
        self.roots = np.sqrt(weights)
        if (weights != 1).any():
            K *= self.roots.astype(K.dtype)
            K *= self.roots.astype(K.dtype)[:, None]
        X, y = X * self.roots[:, None], y * self.roots
        self.ratio = ratio or estimate_ratio(K, X, y)
        self._system = KernelSystem(K, X, y, self.ratio)
        self.fixed = self._system.fixed
        self.genetic, self.residual = variances_at(self.ratio, self._system.yPy / self._system.n_free)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """A line's BLUP is its row of the kernel times these."""
        return self._system.Py * self.roots * (self.genetic > 0)

    def explained(self, rows: np.ndarray) -> np.ndarray:
        """The variance of the BLUP over the genetic variance, for rows of the kernel: PEV = genetic × (K_ii − this)."""
        return np.maximum(self._system.quadratic_forms(rows * self.roots.astype(rows.dtype)), 0)


def variances_at(ratio: Ratio, scale: float) -> tuple[float, float]:
    """Genetic and residual."""
    return 0.0 if ratio.at_zero == "genetic" else scale, 0.0 if ratio.at_zero == "residual" else scale * ratio.value


def bounded_step(ratio: float, n_free: int, trace: float, forms: tuple[float, float, float]) -> float:
    """The change of log ratio that the exact gradient and the average information call for.

    `trace` is that of P, and `forms` are y'Py, y'PPy and y'PPPy.
    """
    yPy, yPPy, yPPPy = forms
    genetic = yPy / n_free
    information, gradient = (yPPPy - yPPy**2 / yPy) / genetic, trace - yPPy / genetic
    return float(np.clip(-gradient / max(information * ratio, 1e-300), -1.5, 1.5))


def spectrum_of(K: np.ndarray, y: np.ndarray, basis: np.ndarray) -> tuple[Spectrum, bool]:
    """And whether it is exact."""
    if len(y) <= EXACT_LINES:
        return exact_spectrum(K.astype(float, copy=False), y, basis), True
    return lanczos_spectrum(K, y, basis), False


def estimate_ratio(K: np.ndarray, X: np.ndarray, y: np.ndarray) -> Ratio:
    basis = np.linalg.qr(X)[0]
    y = y - basis @ (basis.T @ y)
    along_fixed = float(np.max(basis.T @ (K @ basis.astype(K.dtype))))
    return settled_ratio(*spectrum_of(K, y, basis), along_fixed, lambda own: KernelSystem(K, X, y, own).newton_step())


def settled_ratio(spectrum: Spectrum, is_exact: bool, along_fixed: float, step_at: Callable[[Ratio], float]) -> Ratio:
    """The best ratio of the spectrum and, if that is only a quadrature, Newton's steps from there."""
    # Where the fixed effects take most of K, as the mean does of a Gaussian kernel, they set the condition.
    largest = max(spectrum.largest, along_fixed)
    if spectrum.largest <= 1e-6 * largest or largest == 0:
        return Ratio(1e5 * largest or 1.0, 1.0, "genetic")
    ratio = _bounded(spectrum.best_ratio(), spectrum, largest)
    if is_exact:
        return ratio
    for _ in range(MAX_STEPS):
        step = step_at(ratio)
        previous, ratio = ratio, _bounded(ratio.value * np.exp(step), spectrum, largest)
        if abs(np.log(ratio.value / previous.value)) < CLOSE_ENOUGH:
            return ratio
    return Ratio(ratio.value, ratio.condition, ratio.at_zero, converged=False)


def _bounded(value: float, spectrum: Spectrum, largest: float) -> Ratio:
    low, high = spectrum.bounds
    at_zero = "residual" if value <= low else "genetic" if value >= high else None
    value = float(np.clip(value, low, high))
    return Ratio(value, 1 + largest / value, at_zero)
