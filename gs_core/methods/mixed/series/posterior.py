"""BLUPs and their errors at known variances, from the lines' means and the covariance K of their genetic values.

A target is anything that is jointly normal with those values: a line's value, its additive part, a difference. It is
described by its covariances with the `basis`, which is every tested line or, where those are too many, a sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_blas_funcs, solve_triangular

from gs_core.domain.genotypes import blocks
from gs_core.methods.mixed.series.noise import LineMeans


@dataclass(frozen=True, eq=False)
class Targets:
    """`with_basis` is targets × basis lines. A target that belongs to a tested line has that line's place in `tested`,
    and its covariance with that line's value in `with_own_line`. Other targets have the place −1."""

    with_basis: np.ndarray
    with_own_line: np.ndarray
    tested: np.ndarray


@dataclass(frozen=True, eq=False)
class Explained:
    """The covariance of the targets' BLUPs, as `gained` @ `gained`.T − `lost` @ `lost`.T + diag(`own`).

    Taken from the targets' prior covariance, it leaves the covariance of their errors.
    """

    gained: np.ndarray
    lost: np.ndarray
    own: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Explained"]) -> "Explained":
        """Of all the parts' targets, in their order."""
        gained, lost = np.vstack([part.gained for part in parts]), np.vstack([part.lost for part in parts])
        return cls(gained, lost, np.concatenate([part.own for part in parts]))

    def variances(self) -> np.ndarray:
        gained, lost = (np.einsum("ij,ij->i", part, part, dtype=float) for part in (self.gained, self.lost))
        return gained - lost + self.own

    def covariances(self, others: "Explained") -> np.ndarray:
        """Without the `own` part, which no two targets share."""
        return self.gained @ others.gained.T - self.lost @ others.lost.T

    def combined(self, weights: np.ndarray) -> "Explained":
        """Of weighted sums of the targets, one for each column, without the `own` part."""
        return Explained(weights.T @ self.gained, weights.T @ self.lost, np.zeros(weights.shape[1]))


class Posterior(Protocol):
    """`centre` holds covariances with the basis, as a row or one for each target, of what the targets deviate from.

    `coefficients` are Z'Py: the BLUP of any effect is its covariances with the tested lines times these.
    """

    trial_effects: np.ndarray
    coefficients: np.ndarray

    def values(self, targets: Targets) -> np.ndarray: ...

    def explained(self, targets: Targets, centre: np.ndarray) -> Explained: ...

    def covariances(self, targets: Targets, centre: np.ndarray, others: Explained) -> np.ndarray:
        """Between the BLUPs of the targets and of a few others. It may take far less work than `explained`."""


class ExactPosterior:
    """The basis is every tested line. K is overwritten."""

    def __init__(self, K: np.ndarray, means: LineMeans) -> None:
        K[np.diag_indices(len(K))] += (1 / means.precisions).astype(K.dtype)
        self._factor = cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)
        self._shares = self._whitened(means.shares.T)
        shares, values = self._shares.astype(float), self._whitened(means.values[None])[0].astype(float)
        self._trial_factor = cholesky(means.links + shares @ shares.T, lower=True)
        self.trial_effects = cho_solve((self._trial_factor, True), means.link_totals + shares @ values)
        left = (values - self.trial_effects @ shares).astype(K.dtype)
        self.coefficients = solve_triangular(self._factor, left, trans="T", lower=True, check_finite=False).astype(
            float
        )

    def _whitened(self, rows: np.ndarray) -> np.ndarray:
        columns = rows.T.astype(self._factor.dtype)
        return solve_triangular(self._factor, columns, lower=True, overwrite_b=True, check_finite=False).T

    def values(self, targets: Targets) -> np.ndarray:
        return np.einsum("ij,j->i", targets.with_basis, self.coefficients, dtype=float)

    def explained(self, targets: Targets, centre: np.ndarray) -> Explained:
        centred = targets.with_basis - centre.astype(self._factor.dtype)
        gained = solve_triangular(self._factor, centred.T, lower=True, overwrite_b=True, check_finite=False).T
        # By scipy's BLAS too: numpy's has threads of its own, which would slow the next solve.
        on_trials = get_blas_funcs("gemm", (gained,))(1.0, self._shares, gained.T)
        lost = solve_triangular(self._trial_factor, on_trials, lower=True).T
        return Explained(gained, lost, np.zeros(len(gained)))

    def covariances(self, targets: Targets, centre: np.ndarray, others: Explained) -> np.ndarray:
        through_trials = self._shares.T @ solve_triangular(self._trial_factor, others.lost.T, trans="T", lower=True)
        whitened = (others.gained.T - through_trials).astype(self._factor.dtype)
        by_basis = solve_triangular(self._factor, whitened, trans="T", lower=True, check_finite=False)
        return targets.with_basis @ by_basis - centre @ by_basis


class SampledPosterior:
    """Lines are related only through the basis, and each keeps the rest of its variance to itself (Snelson and
    Ghahramani 2006). The work then grows only linearly with the lines.

    `with_basis` is tested lines × basis, and is overwritten. `basis` has the places of the basis among the tested
    lines, and `variances` is K's diagonal.
    """

    # Of the basis lines' variance. It keeps their covariance invertible where some are clones.
    JITTER = 1e-4

    def __init__(self, with_basis: np.ndarray, basis: np.ndarray, variances: np.ndarray, means: LineMeans) -> None:
        among = with_basis[basis].astype(float) + self.JITTER * np.diag(variances[basis])
        self._basis_factor = cholesky(among, lower=True, overwrite_a=True).astype(with_basis.dtype)
        self._loadings, self._shares, n_basis = with_basis, means.shares, len(basis)
        parts = list(blocks(len(with_basis), n_basis // 4))
        for rows in parts:
            with_basis[rows] = self._loadings_of(with_basis[rows])
        private = np.maximum(variances - np.einsum("ij,ij->i", with_basis, with_basis, dtype=float), 0)
        self._weights = 1 / (private + 1 / means.precisions)

        size = n_basis + means.shares.shape[1]
        equations, totals = np.zeros((size, size), order="F"), np.append(np.zeros(n_basis), means.link_totals)
        equations[np.diag_indices(n_basis)] = 1
        equations[n_basis:, n_basis:] = means.links
        add_squares = get_blas_funcs("syrk", (equations,))
        for rows in parts:
            roots = np.sqrt(self._weights[rows])
            design = self._design(rows) * roots[:, None]
            equations = add_squares(1.0, design.T, beta=1.0, c=equations, lower=True, overwrite_c=True)
            totals += design.T @ (roots * means.values[rows])
        factor = cholesky(equations, lower=True, overwrite_a=True, check_finite=False)
        solution = cho_solve((factor, True), totals, check_finite=False)
        self._factor, self._effects = factor.astype(with_basis.dtype), solution[:n_basis]
        self.trial_effects = solution[n_basis:]
        fitted = np.concatenate([self._design(rows) @ solution for rows in parts])
        self.coefficients = self._weights * (means.values - fitted)

    def _design(self, lines: slice | np.ndarray) -> np.ndarray:
        return np.hstack([self._loadings[lines], self._shares[lines]])

    def _loadings_of(self, with_basis: np.ndarray) -> np.ndarray:
        columns = with_basis.T.astype(self._basis_factor.dtype)
        return solve_triangular(self._basis_factor, columns, lower=True, overwrite_b=True, check_finite=False).T

    def _private(self, targets: Targets, loadings: np.ndarray) -> np.ndarray:
        """What a target shares with its own line beyond the basis."""
        through_basis = np.einsum("ij,ij->i", loadings, self._loadings[targets.tested], dtype=float)
        return np.where(targets.tested >= 0, targets.with_own_line - through_basis, 0)

    def values(self, targets: Targets) -> np.ndarray:
        loadings = self._loadings_of(targets.with_basis)
        return loadings @ self._effects + self._private(targets, loadings) * self.coefficients[targets.tested]

    def explained(self, targets: Targets, centre: np.ndarray) -> Explained:
        loadings = self._loadings_of(targets.with_basis)
        private = self._private(targets, loadings)
        loadings -= self._loadings_of(np.atleast_2d(centre))
        own_weights = private * self._weights[targets.tested]
        unexplained = (-own_weights[:, None] * self._design(targets.tested)).astype(loadings.dtype)
        unexplained[:, : loadings.shape[1]] += loadings
        lost = solve_triangular(self._factor, unexplained.T, lower=True, overwrite_b=True, check_finite=False).T
        return Explained(loadings, lost, private * own_weights)

    def covariances(self, targets: Targets, centre: np.ndarray, others: Explained) -> np.ndarray:
        return self.explained(targets, centre).covariances(others)
