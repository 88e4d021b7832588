"""The restricted likelihood of the cells at one value of their covariance, and its derivatives.

The cells' variance is V = R + Σ_r D_r Z QQ' Z' D_r. Z is the incidence of cells on lines, D_r holds each cell's loading
on factor r, and QQ' is the covariance that lines' scores share. R has all that joins no two lines, so it is a small
block for each line. The scores' shared part is Q a_r, with effects a_r of variance 1.

The trials' means and the effects a are the outer effects, with the design W and the equations C = W'R⁻¹W + diag(0, I).
The usual REML projection is then P = R⁻¹ − R⁻¹W C⁻¹ W'R⁻¹.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, cholesky, lapack

from gs_core.methods.seasons.means import LOCATION, Means


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of the cells, apart from their errors.

    `loadings` is locations × factors, and `specific` has each location's variance of line × location. `interactions`
    has the variances of the other interactions. Each factor's scores have the covariance QQ' + diag(`own`) over the
    lines, where Q is `shared`.
    """

    loadings: np.ndarray
    specific: np.ndarray
    interactions: dict[str, float]
    own: np.ndarray
    shared: np.ndarray

    def times_kinship(self, by_line: np.ndarray) -> np.ndarray:
        """Multiply the scores' covariance into columns over the lines."""
        return self.own[:, None] * by_line + self.shared @ (self.shared.T @ by_line)

    def blocks(self, means: Means, batch: np.ndarray) -> np.ndarray:
        """Give R for a batch of lines, as lines × cells × cells."""
        locations = means.location[batch]
        loadings = self.loadings[locations]
        blocks = self.own[means.line[batch[:, 0]], None, None] * (loadings @ loadings.mT)
        blocks += self.specific[locations][:, :, None] * means.are_alike(LOCATION, batch)
        for term, variance in self.interactions.items():
            blocks += variance * means.are_alike(term, batch)
        diagonal = np.arange(batch.shape[1])
        blocks[:, diagonal, diagonal] += means.error[batch]
        return blocks


@dataclass(frozen=True, eq=False)
class Gradient:
    """The derivatives of the deviance in the fields of a `Covariance`.

    `shared` has, for each column of Q, that in the logarithm of its variance. `between_locations` is locations ×
    locations, with that in a further covariance between a line's effects at two locations.
    """

    loadings: np.ndarray
    specific: np.ndarray
    interactions: dict[str, float]
    own: np.ndarray
    shared: np.ndarray
    between_locations: np.ndarray


class Likelihood:
    """The mixed-model equations, solved at one covariance. `deviance` is −2 times the restricted log likelihood.

    `factor` is the lower Cholesky factor of C. `trial_effects` and `shared_effects`, which is columns of Q × factors,
    are the outer effects.
    """

    def __init__(self, means: Means, covariance: Covariance) -> None:
        self.means = means
        self.covariance = covariance
        self.loadings = covariance.loadings[means.location]
        self.n_trials = len(means.trials)
        self._inverses = []
        log_determinant = 0.0
        for batch in means.batches:
            blocks = covariance.blocks(means, batch)
            log_determinant += np.linalg.slogdet(blocks)[1].sum()
            self._inverses.append(np.linalg.inv(blocks))
        self.factor = cholesky(self._equations(), lower=True, check_finite=False)
        log_determinant += 2 * np.log(self.factor.diagonal()).sum()

        totals = self._outer_totals(self.solve_blocks(means.value[:, None]))
        effects = cho_solve((self.factor, True), totals, check_finite=False)[:, 0]
        self.trial_effects = effects[: self.n_trials]
        self.shared_effects = effects[self.n_trials :].reshape(self.n_factors, -1).T
        self._shared_scores = (covariance.shared @ self.shared_effects)[means.line]
        fitted = self.trial_effects[means.trial] + (self.loadings * self._shared_scores).sum(axis=1)
        self.Py = self.solve_blocks((means.value - fitted)[:, None])[:, 0]
        constant = (len(means) - self.n_trials) * np.log(2 * np.pi)
        self.deviance = float(log_determinant + means.value @ self.Py + constant)

    @property
    def n_factors(self) -> int:
        """The number of factors."""
        return self.loadings.shape[1]

    def equations_of(self, factor: int) -> slice:
        """Give the place of one factor's shared effects among the outer effects."""
        n_columns = self.covariance.shared.shape[1]
        start = self.n_trials + factor * n_columns
        return slice(start, start + n_columns)

    def solve_blocks(self, by_cell: np.ndarray) -> np.ndarray:
        """Multiply R⁻¹ into columns over the cells."""
        solved = np.empty_like(by_cell)
        for batch, inverses in zip(self.means.batches, self._inverses, strict=True):
            solved[batch] = inverses @ by_cell[batch]
        return solved

    def _equations(self) -> np.ndarray:
        """Build the lower triangle of C."""
        means = self.means
        Q = self.covariance.shared
        size = self.n_trials + self.n_factors * Q.shape[1]
        C = np.diag((np.arange(size) >= self.n_trials).astype(float))
        trials = slice(self.n_trials)
        for batch, inverses in zip(means.batches, self._inverses, strict=True):
            C[trials, trials] += _sums_by_pair(inverses, means.trial[batch], self.n_trials)
        solved_loadings = self.solve_blocks(self.loadings)
        for factor in range(self.n_factors):
            rows = self.equations_of(factor)
            lines_by_trials = sparse.csr_array((solved_loadings[:, factor], (means.line, means.trial)))
            C[rows, trials] = (lines_by_trials.T @ Q).T
            for other in range(factor + 1):
                weights = means.by_line @ (solved_loadings[:, factor] * self.loadings[:, other])
                C[rows, self.equations_of(other)] += Q.T @ (weights[:, None] * Q)
        return C

    def _outer_totals(self, by_cell: np.ndarray) -> np.ndarray:
        """Multiply W' into columns over the cells."""
        totals = [self.means.by_trial @ by_cell]
        for loadings in self.loadings.T:
            totals.append(self.covariance.shared.T @ ((self.means.by_line * loadings) @ by_cell))
        return np.vstack(totals)

    def products(self, by_cell: np.ndarray) -> np.ndarray:
        """Give v'Pv for columns v over the cells."""
        solved = self.solve_blocks(by_cell)
        totals = self._outer_totals(solved)
        return by_cell.T @ solved - totals.T @ cho_solve((self.factor, True), totals, check_finite=False)

    @cached_property
    def scores(self) -> np.ndarray:
        """The BLUPs of the lines' scores, as lines × factors."""
        return self.covariance.times_kinship(self.means.by_line @ (self.loadings * self.Py[:, None]))

    @cached_property
    def gradient(self) -> Gradient:
        """The deviance's derivatives. That in an element of R is the same element of M = P − Py y'P."""
        means = self.means
        covariance = self.covariance
        lower = lapack.dpotri(self.factor, lower=True)[0]
        errors = lower + np.tril(lower, -1).T
        trial_with_scores, fitted_with_scores = self._score_errors(errors)
        n_locations = len(means.locations)
        interactions = dict.fromkeys(covariance.interactions, 0.0)
        between_locations = np.zeros((n_locations, n_locations))
        M_loadings = np.empty_like(self.loadings)
        for batch, inverses in zip(means.batches, self._inverses, strict=True):
            trials = means.trial[batch]
            loadings = self.loadings[batch]
            Py = self.Py[batch]
            # The lines' blocks of W C⁻¹ W'.
            fitted_errors = errors[trials[:, :, None], trials[:, None, :]]
            fitted_errors += fitted_with_scores[batch] @ loadings.mT + loadings @ trial_with_scores[batch].mT
            M = inverses - inverses @ fitted_errors @ inverses - Py[:, :, None] * Py[:, None, :]
            M_loadings[batch] = M @ loadings
            between_locations += _sums_by_pair(M, means.location[batch], n_locations)
            for term in interactions:
                interactions[term] += float(M[means.are_alike(term, batch)].sum())

        through_own = covariance.own[means.line, None] * M_loadings
        through_shared = self.solve_blocks(fitted_with_scores) - self.Py[:, None] * self._shared_scores
        by_loading = np.zeros_like(covariance.loadings)
        np.add.at(by_loading, means.location, 2 * (through_own + through_shared))
        shared_errors = errors.diagonal()[self.n_trials :].reshape(self.n_factors, -1).T
        return Gradient(
            loadings=by_loading,
            specific=between_locations.diagonal(),
            interactions=interactions,
            own=means.by_line @ (self.loadings * M_loadings).sum(axis=1),
            shared=(1 - shared_errors - self.shared_effects**2).sum(axis=1),
            between_locations=between_locations,
        )

    def _score_errors(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give two error covariances with the shared part of each cell's scores, each as cells × factors.

        The first is that of the cell's trial effect, and the second that of all its outer effects. `errors` is C⁻¹.
        """
        means = self.means
        Q = self.covariance.shared
        of_trial = np.empty_like(self.loadings)
        of_scores = np.zeros_like(self.loadings)
        for factor in range(self.n_factors):
            with_all = Q @ errors[self.equations_of(factor)]
            of_trial[:, factor] = with_all[means.line, means.trial]
            for other in range(self.n_factors):
                between_scores = np.einsum("ij,ij->i", with_all[:, self.equations_of(other)], Q)
                of_scores[:, factor] += self.loadings[:, other] * between_scores[means.line]
        return of_trial, of_trial + of_scores


def _sums_by_pair(blocks: np.ndarray, codes: np.ndarray, n_codes: int) -> np.ndarray:
    """Sum the elements of blocks, lines × cells × cells, by the `codes` of their two cells."""
    pairs = codes[:, :, None] * n_codes + codes[:, None, :]
    return np.bincount(pairs.ravel(), blocks.ravel(), n_codes**2).reshape(n_codes, n_codes)
