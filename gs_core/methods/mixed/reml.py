"""Average-information REML for y = Xb + sum(Z_k u_k) + e (Gilmour, Thompson and Cullis 1995, Biometrics 51:1440).

var(u_k) = variance_k × I and var(e) = residual / weights. The search runs over the ratios variance_k / residual,
with the residual profiled out, and a ratio may come to rest at zero.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from gs_core.methods.mixed.equations import Equations, Layout

# Stands for zero: small enough to change nothing, large enough to leave a gradient.
FLOOR, CEILING = 1e-9, 1e8
MAX_ITERATIONS, CONVERGED = 200, 1e-8


class Problem:
    """The `fixed` columns together must have full rank. With `known_residual`, weights are inverse variances."""

    def __init__(
        self,
        y: np.ndarray,
        fixed: Sequence[sparse.csr_array],
        random: Sequence[sparse.csr_array],
        weights: np.ndarray,
        *,
        known_residual: bool = False,
    ) -> None:
        ends = np.cumsum([0, *(part.shape[1] for part in (*fixed, *random))])
        terms = [slice(int(start), int(end)) for start, end in pairwise(ends)]
        self.fixed_terms, self.random_terms = terms[: len(fixed)], terms[len(fixed) :]
        self.y, self.weights, self.known_residual = y, weights, known_residual
        self.random, self.design = random, sparse.hstack([*fixed, *random], format="csr")
        self.n_free = len(y) - int(ends[len(fixed)])
        self.sizes = np.array([part.shape[1] for part in random], int)
        self.layout = Layout(_products(self.design, weights), [term for term in terms if term.stop > term.start])
        # The ratio at which a term varies as much as the residual does.
        self.units = np.array([len(y) / (weights @ (part * part).sum(axis=1)) for part in random])


def _products(design: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """M'WM. Columns that are mostly filled, as those of a spline are, are multiplied densely."""
    scaled = sparse.csc_array(design * np.sqrt(weights)[:, None])
    filled = np.diff(scaled.indptr) > 0.2 * len(weights)
    full, thin = scaled[:, filled].toarray(), scaled[:, ~filled]
    across = sparse.csr_array(thin.T @ full)
    products = sparse.block_array([[thin.T @ thin, across], [across.T, sparse.csr_array(full.T @ full)]], format="csr")
    order = np.argsort(np.argsort(filled, kind="stable"))
    return products[order][:, order]


class Solution:
    """Everything at one set of ratios."""

    converged, iterations = True, 0

    def __init__(self, problem: Problem, ratios: np.ndarray) -> None:
        self.problem, self.ratios = problem, ratios
        n_fixed = problem.design.shape[1] - problem.sizes.sum()
        penalties = np.concatenate([np.zeros(n_fixed), np.repeat(1 / ratios, problem.sizes)])
        self.equations = Equations(problem.layout, penalties)
        self.effects = self.equations.solve(problem.design.T @ (problem.weights * problem.y))
        self.residuals = problem.y - problem.design @ self.effects
        self.yPy = float(problem.weights @ self.residuals**2 + penalties @ self.effects**2)
        self.residual = 1.0 if problem.known_residual else max(self.yPy / problem.n_free, 1e-300)
        determinants = self.equations.log_determinant + problem.sizes @ np.log(ratios) - np.log(problem.weights).sum()
        self.deviance = problem.n_free * np.log(2 * np.pi * self.residual) + self.yPy / self.residual + determinants

    @property
    def at_zero(self) -> np.ndarray:
        return self.ratios <= FLOOR * self.problem.units

    @property
    def residual_at_zero(self) -> bool:
        return not self.problem.known_residual and bool((self.ratios >= 0.01 * CEILING * self.problem.units).any())

    @property
    def variances(self) -> np.ndarray:
        return np.where(self.at_zero, 0, self.ratios * self.residual)

    @cached_property
    def dimensions(self) -> np.ndarray:
        """The effective number of parameters of each random term."""
        traces = [self.equations.inverse_trace(term) for term in self.problem.random_terms]
        return self.problem.sizes - np.array(traces) / self.ratios

    @cached_property
    def _information(self) -> tuple[np.ndarray, np.ndarray]:
        """V'PV and V'Py, for the working variates V_k = Z_k u_k / ratio_k."""
        problem = self.problem
        scaled = [self.effects[term] / ratio for term, ratio in zip(problem.random_terms, self.ratios, strict=True)]
        V = np.column_stack([part @ effects for part, effects in zip(problem.random, scaled, strict=True)])
        weighted = V * problem.weights[:, None]
        right = problem.design.T @ weighted
        return V.T @ weighted - right.T @ self.equations.solve(right), np.array([u @ u for u in scaled])

    def newton_step(self) -> tuple[np.ndarray, float]:
        """The step in the ratios, and twice the fall in deviance that it promises."""
        VPV, VPy = self._information
        gradient = self.dimensions / self.ratios - VPy / self.residual
        curvature = VPV if self.problem.known_residual else (VPV - np.outer(VPy, VPy) / self.yPy) / self.residual
        at_top = self.ratios >= CEILING * self.problem.units
        free, step = ~((self.at_zero & (gradient > 0)) | (at_top & (gradient < 0))), np.zeros(len(gradient))
        while free.any():
            # The second part keeps a step finite where the data give a term no effect at all.
            scale = np.sqrt(np.maximum(curvature.diagonal(), 1e-6 * np.abs(gradient) / self.ratios) + 1e-300)[free]
            matrix = curvature[np.ix_(free, free)] / np.outer(scale, scale)
            np.fill_diagonal(matrix, 1 + 1e-8)
            step[:] = 0
            step[free] = -np.linalg.solve(matrix, gradient[free] / scale) / scale
            if not (blocked := free & self.at_zero & (step < 0)).any():
                break
            free &= ~blocked
            step[:] = 0
        return step, float(-gradient @ step)

    def standard_errors(self) -> np.ndarray:
        """Of the variances and, last, the residual. NaN at zero, or if the data cannot tell the terms apart."""
        problem, errors = self.problem, np.full(len(self.ratios) + 1, np.nan)
        VPV, VPy = self._information if len(self.ratios) else (np.empty((0, 0)), np.empty(0))
        # In the logarithms of the ratios and of the residual.
        VPV, VPy = VPV * np.outer(self.ratios, self.ratios), VPy * self.ratios
        information = np.block([[VPV, VPy[:, None]], [VPy, self.yPy]]) / (2 * self.residual)
        free = np.append(~self.at_zero, not problem.known_residual)
        information = information[np.ix_(free, free)]
        lengths = np.sqrt(np.abs(information.diagonal())) + 1e-300
        if not free.any() or np.linalg.eigvalsh(information / np.outer(lengths, lengths))[0] < 1e-7:
            return errors
        to_variances = np.eye(len(free))
        to_variances[:, -1] = 1
        to_variances = (to_variances * np.append(self.variances, self.residual)[:, None])[np.ix_(free, free)]
        errors[free] = np.sqrt(np.diag(to_variances @ np.linalg.solve(information, to_variances.T)))
        return errors

    def error_variances(self, term: slice) -> np.ndarray:
        """Of a term's effects: prediction error variances if it is random."""
        return self.residual * self.equations.inverse_diagonal(term)

    def studentised_residuals(self) -> np.ndarray:
        """Each over its standard error as the other records estimate it. Zero for a record that is fitted exactly."""
        problem = self.problem
        room = 1 / problem.weights - self.equations.quadratic_forms(problem.design)
        if self.residual_at_zero or problem.n_free < 2:
            return np.zeros(len(room))
        scores = self.residuals / np.sqrt(self.residual * np.where(room * problem.weights > 1e-8, room, np.inf))
        return scores * np.sqrt((problem.n_free - 1) / np.maximum(problem.n_free - scores**2, 1e-9))

    def deviation_variances(self, term: slice) -> np.ndarray:
        """The error variance of each effect's deviation from the mean of the term's effects."""
        averaging = np.zeros(len(self.effects))
        averaging[term] = 1 / (term.stop - term.start)
        with_mean = self.residual * self.equations.solve(averaging)[term]
        return self.error_variances(term) - 2 * with_mean + with_mean.mean()


def fit_reml(problem: Problem, start: Solution | None = None, on_step: Callable[[], None] = lambda: None) -> Solution:
    current = start or first_guess(problem)
    if not len(current.ratios):
        return current
    converged, iteration = False, 0
    while not converged and iteration < MAX_ITERATIONS:
        on_step()
        step, promise = current.newton_step()
        converged = promise < CONVERGED
        if not converged:
            following = _line_search(current, step) or _line_search(current, _fixed_point_step(current))
            if following is None:
                # Only rounding error is left, unless much was still promised.
                converged = promise < 1e-3
                break
            current, iteration = following, iteration + 1
    # With no residual left, ratios that are held at the ceiling say nothing of each other.
    stuck = np.sum(current.ratios >= CEILING * problem.units) > 1
    current.converged, current.iterations = bool(converged and not stuck), iteration
    return current


def first_guess(problem: Problem) -> Solution:
    return Solution(problem, 0.3 * problem.units)


def _fixed_point_step(current: Solution) -> np.ndarray:
    """Each variance as its sum of squares over its effective dimension: slow, but always downhill."""
    squares = np.array([np.sum(current.effects[term] ** 2) for term in current.problem.random_terms])
    return squares / np.maximum(current.dimensions, 1e-12) / current.residual - current.ratios


def _line_search(current: Solution, step: np.ndarray) -> Solution | None:
    units = current.problem.units
    # A ratio falls to zero only from close by, since the way back up is slow.
    least = np.where(current.ratios > 0.01 * units, 0.1 * current.ratios, FLOOR * units)
    for share in (1, 0.5, 0.2, 0.05, 0.005):
        ratios = np.clip(current.ratios + share * step, least, CEILING * units)
        try:
            tried = Solution(current.problem, ratios)
        except np.linalg.LinAlgError:
            continue
        if tried.deviance < current.deviance:
            return tried
    return None
