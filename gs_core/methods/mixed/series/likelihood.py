"""The restricted likelihood of a series at one value of its variances, and the products that its slopes need.

With M the cells' weights in their lines' means, D the means' precisions and H = K + D⁻¹, the variance V of the cells
has the inverse W + MH⁻¹M', where W = R⁻¹ − MDM' compares a line only with itself. With U = V⁻¹X and F = X'U, the usual
projection is P = V⁻¹ − UF⁻¹U'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, get_lapack_funcs

from gs_core.methods.mixed.series.cells import Cells
from gs_core.methods.mixed.series.noise import Absorbed, Noise


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive lines, with each kernel among them. Lines of different blocks are taken as unrelated."""

    lines: slice
    kernels: dict[str, np.ndarray]

    def size_of(self, name: str) -> float:
        """The variance among these lines per unit of a kernel's variance: its mean diagonal less its mean."""
        return float(self.kernels[name].diagonal().mean() - self.kernels[name].mean())


class Likelihood:
    """The restricted likelihood at the kernels' variances `genetic` and the given noise.

    `deviance` is −2 log likelihood, up to a constant, and `squares` is its sum of squares. Every trial must have a
    cell.
    """

    def __init__(self, cells: Cells, blocks: Sequence[Block], genetic: dict[str, float], noise: Noise) -> None:
        self.cells = cells
        self.blocks = blocks
        self.genetic = genetic
        self.noise = noise
        self.absorbed = absorbed = Absorbed(cells, noise)
        means = absorbed.line_means()
        self._factors = [self._factor(block) for block in blocks]
        self.solved_shares = self._solve(means.shares)
        information = cho_factor(means.links + means.shares.T @ self.solved_shares, check_finite=False)
        self.trial_covariance = cho_solve(information, np.eye(cells.n_trials), check_finite=False)
        trial_effects = self.trial_covariance @ (means.link_totals + self.solved_shares.T @ means.values)
        self.deviations = absorbed.values - trial_effects[cells.trial]
        self.Py = self._inverse_times(self.deviations)

        determinants = absorbed.log_determinant + np.log(absorbed.precisions).sum()
        determinants += sum(2 * np.log(factor.diagonal()).sum() for factor in (*self._factors, information[0]))
        rescaling = 2 * (cells.lines_in_trial - 1) @ np.log(noise.scales)
        replicated = cells.error_degrees > 0
        plot_errors = (noise.plot_error * noise.scales**2)[replicated]
        determinants += cells.error_degrees[replicated] @ np.log(plot_errors)
        self.squares = float(self.deviations @ self.Py + np.sum(cells.error_squares[replicated] / plot_errors))
        self.deviance = float(determinants + rescaling + self.squares)

    def _factor(self, block: Block) -> np.ndarray:
        """Return the lower Cholesky factor of one block of H."""
        H = np.diag(1 / self.absorbed.precisions[block.lines])
        for name, variance in self.genetic.items():
            if variance:
                H += variance * block.kernels[name]
        return cho_factor(H.T, lower=True, overwrite_a=True, check_finite=False)[0]

    def _solve(self, by_line: np.ndarray) -> np.ndarray:
        """H⁻¹ times columns over the lines."""
        pairs = zip(self.blocks, self._factors, strict=True)
        return np.concatenate(
            [cho_solve((factor, True), by_line[block.lines], check_finite=False) for block, factor in pairs]
        )

    def _inverse_times(self, vectors: np.ndarray) -> np.ndarray:
        """Return V⁻¹ times columns over the cells."""
        weights = self.absorbed.weights
        return self.absorbed.within_lines(vectors) + weights @ self._solve(weights.T @ vectors)

    @cached_property
    def _inverses(self) -> list[np.ndarray]:
        """The lower triangle of each block of H⁻¹."""
        return [np.tril(get_lapack_funcs("potri", (factor,))(factor, lower=True)[0]) for factor in self._factors]

    @cached_property
    def _solved_trials(self) -> np.ndarray:
        """U = V⁻¹X, cells × trials."""
        return self._inverse_times(self.cells.by_trial.toarray())

    def kernel_times(self, name: str, by_line: np.ndarray) -> np.ndarray:
        """Return the named kernel times columns over the lines."""
        return np.concatenate([block.kernels[name] @ by_line[block.lines] for block in self.blocks])

    def variance_times(self, vectors: np.ndarray) -> np.ndarray:
        """V times columns over the cells."""
        by_line = self.cells.by_line.T @ vectors
        product = np.zeros_like(by_line)
        for name, variance in self.genetic.items():
            if variance:
                product += variance * self.kernel_times(name, by_line)
        return self.noise.times(self.cells, vectors) + product[self.cells.line]

    def products(self, vectors: np.ndarray) -> np.ndarray:
        """Q'PQ, for columns Q over the cells."""
        on_trials = self._solved_trials.T @ vectors
        return vectors.T @ self._inverse_times(vectors) - on_trials.T @ self.trial_covariance @ on_trials

    def kernel_slope(self, name: str) -> tuple[float, np.ndarray]:
        """The deviance's slope in a kernel's variance, and the change of V with that variance times Py."""
        trace = 0.0
        for block, inverse in zip(self.blocks, self._inverses, strict=True):
            kernel = block.kernels[name]
            trace += 2 * np.einsum("ij,ij->", inverse, kernel) - inverse.diagonal() @ kernel.diagonal()
        kernel_shares = self.kernel_times(name, self.solved_shares)
        trace -= np.sum((self.solved_shares.T @ kernel_shares) * self.trial_covariance)
        coefficients = np.bincount(self.cells.line, self.Py)
        variate = self.kernel_times(name, coefficients)
        return float(trace - coefficients @ variate), variate[self.cells.line]

    def effect_slopes(self, incidence: sparse.csr_array) -> np.ndarray:
        """Return the deviance's derivative in the variance of each effect, z'Pz − (z'Py)², for its column z.

        `incidence` is cells × effects, and each effect must belong to a single line.
        """
        absorbed = self.absorbed
        of_means = np.concatenate([inverse.diagonal() for inverse in self._inverses]) - absorbed.precisions
        traces = (incidence * (absorbed.inverse @ incidence)).sum(axis=0)
        traces += (incidence.T @ absorbed.weights).power(2) @ of_means
        on_trials = incidence.T @ self._solved_trials
        traces -= np.einsum("ij,ij->i", on_trials @ self.trial_covariance, on_trials)
        return traces - (incidence.T @ self.Py) ** 2
