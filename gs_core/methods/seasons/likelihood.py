"""The restricted likelihood of the cells at one value of their covariance, and its derivatives.

The cells' variance is V = R + Σ_r D_r Z Q_r Q_r' Z' D_r. R has all that joins no two lines, so it is a small block for
each line. Each part r of the sum is something that lines share, Q_r a_r, with effects a_r of variance 1. Z is the
incidence of cells on lines, and D_r holds each cell's weight. There is a part for each factor, whose weights are the
loadings, and one for each year in which relatives fare alike, whose weights are 1 in that year.

The trials' means and the effects a are the outer effects, with the design W and the equations C = W'R⁻¹W + diag(0, I).
The usual REML projection is then P = R⁻¹ − R⁻¹W C⁻¹ W'R⁻¹.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, cholesky, lapack

from gs_core.methods.seasons.means import LOCATION, Means


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of the cells, apart from their errors.

    `loadings` is locations × factors, and `specific` has each location's variance of line × location. `interactions`
    has the variances of the other interactions. Each factor's scores have the covariance QQ' + diag(`own`) over the
    lines, where Q is `shared`. `shared_in_year` has, by year, the like columns for the line × year effects.
    """

    loadings: np.ndarray
    specific: np.ndarray
    interactions: dict[str, float]
    own: np.ndarray
    shared: np.ndarray
    shared_in_year: dict[float, np.ndarray] = field(default_factory=dict)

    @property
    def variance_shared_in_year(self) -> float:
        """The mean variance of that part of a line × year effect which relatives share."""
        variances = [(Q[Q.any(axis=1)] ** 2).sum(axis=1).mean() for Q in self.shared_in_year.values()]
        return float(np.mean(variances)) if variances else 0.0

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

    `shared` has, for each column of Q, that in the logarithm of its variance, and `shared_in_year` the same for all the
    years' columns together. `between_locations` is locations × locations, with that in a further covariance between a
    line's effects at two locations. `errors` has that in each cell's error variance.
    """

    loadings: np.ndarray
    specific: np.ndarray
    interactions: dict[str, float]
    own: np.ndarray
    shared: np.ndarray
    shared_in_year: float
    between_locations: np.ndarray
    errors: np.ndarray


class Likelihood:
    """The mixed-model equations, solved at one covariance. `deviance` is −2 times the restricted log likelihood.

    `factor` is the lower Cholesky factor of C, and `effects` are the outer effects. Each part has its `columns` Q_r, a
    column of the cells' `weights`, and its place among the `equations`.
    """

    def __init__(self, means: Means, covariance: Covariance) -> None:
        self.means = means
        self.covariance = covariance
        self.loadings = covariance.loadings[means.location]
        years = means.table["year"].to_numpy(float)
        self.weights = np.column_stack([self.loadings, *(years == year for year in covariance.shared_in_year)])
        self.columns = [covariance.shared] * self.n_factors + list(covariance.shared_in_year.values())
        self.n_trials = len(means.trials)
        ends = np.cumsum([self.n_trials, *(Q.shape[1] for Q in self.columns)])
        self.equations = [slice(start, end) for start, end in pairwise(ends)]
        self._inverses = []
        log_determinant = 0.0
        for batch in means.batches:
            blocks = covariance.blocks(means, batch)
            log_determinant += np.linalg.slogdet(blocks)[1].sum()
            self._inverses.append(np.linalg.inv(blocks))
        self.factor = cholesky(self._coefficients(), lower=True, check_finite=False)
        log_determinant += 2 * np.log(self.factor.diagonal()).sum()

        totals = self._outer_totals(self.solve_blocks(means.value[:, None]))
        self.effects = cho_solve((self.factor, True), totals, check_finite=False)[:, 0]
        parts = zip(self.columns, self.equations, strict=True)
        self._shared_parts = np.column_stack([Q @ self.effects[place] for Q, place in parts])[means.line]
        fitted = self.trial_effects[means.trial] + (self.weights * self._shared_parts).sum(axis=1)
        self.Py = self.solve_blocks((means.value - fitted)[:, None])[:, 0]
        constant = (len(means) - self.n_trials) * np.log(2 * np.pi)
        self.deviance = float(log_determinant + means.value @ self.Py + constant)

    @property
    def n_factors(self) -> int:
        """The number of factors."""
        return self.loadings.shape[1]

    @property
    def trial_effects(self) -> np.ndarray:
        """The estimate of each trial's effect."""
        return self.effects[: self.n_trials]

    @property
    def shared_effects(self) -> np.ndarray:
        """The effects behind the scores' shared part, as columns of Q × factors."""
        return self._by_factor(self.effects)

    def _by_factor(self, by_equation: np.ndarray) -> np.ndarray:
        return np.column_stack([by_equation[place] for place in self.equations[: self.n_factors]])

    def solve_blocks(self, by_cell: np.ndarray) -> np.ndarray:
        """Multiply R⁻¹ into columns over the cells."""
        solved = np.empty_like(by_cell)
        for batch, inverses in zip(self.means.batches, self._inverses, strict=True):
            solved[batch] = inverses @ by_cell[batch]
        return solved

    def _coefficients(self) -> np.ndarray:
        """Build the lower triangle of C."""
        means = self.means
        C = np.diag((np.arange(self.equations[-1].stop) >= self.n_trials).astype(float))
        trials = slice(self.n_trials)
        for batch, inverses in zip(means.batches, self._inverses, strict=True):
            C[trials, trials] += _sums_by_pair(inverses, means.trial[batch], self.n_trials)
        solved_weights = self.solve_blocks(self.weights)
        for part, (Q, rows) in enumerate(zip(self.columns, self.equations, strict=True)):
            lines_by_trials = sparse.csr_array((solved_weights[:, part], (means.line, means.trial)))
            C[rows, trials] = (lines_by_trials.T @ Q).T
            with_parts = (means.by_line * solved_weights[:, part]) @ self.weights
            lines = _lines_in(Q)
            for other in range(part + 1):
                weighted = with_parts[lines, other, None] * Q[lines]
                C[rows, self.equations[other]] += weighted.T @ self.columns[other][lines]
        return C

    def _outer_totals(self, by_cell: np.ndarray) -> np.ndarray:
        """Multiply W' into columns over the cells."""
        totals = [self.means.by_trial @ by_cell]
        for Q, weights in zip(self.columns, self.weights.T, strict=True):
            cells = np.flatnonzero(weights)
            summing = sparse.csr_array((weights[cells], (self.means.line[cells], cells)), self.means.by_line.shape)
            totals.append(Q.T @ (summing @ by_cell))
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
        trial_with_parts, fitted_with_parts = self._part_errors(errors)
        n_locations = len(means.locations)
        interactions = dict.fromkeys(covariance.interactions, 0.0)
        between_locations = np.zeros((n_locations, n_locations))
        M_loadings = np.empty_like(self.loadings)
        M_diagonal = np.empty(len(means))
        for batch, inverses in zip(means.batches, self._inverses, strict=True):
            trials = means.trial[batch]
            weights = self.weights[batch]
            Py = self.Py[batch]
            # The lines' blocks of W C⁻¹ W'.
            fitted_errors = errors[trials[:, :, None], trials[:, None, :]]
            fitted_errors += fitted_with_parts[batch] @ weights.mT + weights @ trial_with_parts[batch].mT
            M = inverses - inverses @ fitted_errors @ inverses - Py[:, :, None] * Py[:, None, :]
            M_loadings[batch] = M @ self.loadings[batch]
            M_diagonal[batch] = np.diagonal(M, axis1=1, axis2=2)
            between_locations += _sums_by_pair(M, means.location[batch], n_locations)
            for term in interactions:
                interactions[term] += float(M[means.are_alike(term, batch)].sum())

        through_own = covariance.own[means.line, None] * M_loadings
        through_shared = self.solve_blocks(fitted_with_parts) - self.Py[:, None] * self._shared_parts
        by_loading = np.zeros_like(covariance.loadings)
        np.add.at(by_loading, means.location, 2 * (through_own + through_shared[:, : self.n_factors]))
        by_equation = 1 - errors.diagonal() - self.effects**2
        return Gradient(
            loadings=by_loading,
            specific=between_locations.diagonal(),
            interactions=interactions,
            own=means.by_line @ (self.loadings * M_loadings).sum(axis=1),
            shared=self._by_factor(by_equation).sum(axis=1),
            shared_in_year=sum(by_equation[place].sum() for place in self.equations[self.n_factors :]),
            between_locations=between_locations,
            errors=M_diagonal,
        )

    def _part_errors(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give two error covariances with each shared part of each cell's line, both as cells × parts.

        The first is that of the cell's trial effect, and the second that of all its outer effects. `errors` is C⁻¹.
        """
        means = self.means
        of_trial = np.empty_like(self.weights)
        of_parts = np.empty_like(self.weights)
        parts = list(zip(self.columns, self.equations, strict=True))
        for part, (Q, rows) in enumerate(parts):
            of_trial[:, part] = (Q @ errors[rows, : self.n_trials])[means.line, means.trial]
            lines = _lines_in(Q)
            with_parts = np.zeros((len(Q), len(parts)))
            for other, (other_Q, columns) in enumerate(parts):
                with_parts[lines, other] = np.einsum("ij,ij->i", Q[lines] @ errors[rows, columns], other_Q[lines])
            of_parts[:, part] = np.einsum("ij,ij->i", with_parts[means.line], self.weights)
        return of_trial, of_trial + of_parts


def _lines_in(Q: np.ndarray) -> np.ndarray | slice:
    """Select the lines that have a share in a part. Those of one year are few, which saves most of the work."""
    has_share = Q.any(axis=1)
    return slice(None) if has_share.all() else np.flatnonzero(has_share)


def _sums_by_pair(blocks: np.ndarray, codes: np.ndarray, n_codes: int) -> np.ndarray:
    """Sum the elements of blocks, lines × cells × cells, by the `codes` of their two cells."""
    pairs = codes[:, :, None] * n_codes + codes[:, None, :]
    return np.bincount(pairs.ravel(), blocks.ravel(), n_codes**2).reshape(n_codes, n_codes)
