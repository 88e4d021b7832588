"""Regresses each of many markers on a panel of markers, with most weight on those in highest LD with it.

For a target y and the panel's standardised calls X (lines × p markers), y = X u + X_S b + e. Every marker has a small
effect u with variance 1 / (p × ridge), which together follow kinship. The target's `partners` S have a further effect b,
whose variance grows with their LD. With V = X X' / (p × ridge) + I, b is a ridge regression on calls whitened by V, and

    prediction = g(y) + (x_S - g(X_S)) b,    where g(z) = x X' V⁻¹ z / (p × ridge).

So kinship predicts every marker, and a line's departures from that at the partners correct the target.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg, optimize, sparse

from gs_core.domain.genotypes import blocks
from gs_core.methods.genetics.imputation import spread_over

PARTNERS = 40
RIDGES = (0.1, 0.4, 1.6, 6.4)
LOCAL_VARIANCES = (0.0, 0.1, 0.5, 2.5)
# The settings are chosen, and the errors calibrated, on this many targets in up to this many held-out lines.
TESTED_TARGETS = 200
TESTED_LINES = 150
FOLDS = 5
# With fewer lines nothing can be validated, and the prediction is the mean.
FEWEST_LINES = 6
POWER = 2
ROUNDS = 1


@dataclass(frozen=True, eq=False)
class Reference:
    """The calls of the lines that are learned from, as markers × lines, standardised and with 0 for a gap."""

    scores: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    called: np.ndarray

    @classmethod
    def of(cls, calls: np.ndarray) -> "Reference":
        """Standardise float32 calls, as markers × lines with NaN for a gap, in place."""
        called = ~np.isnan(calls)
        n_calls = called.sum(axis=1).clip(1).astype(np.float32)
        calls[~called] = 0
        means = calls.sum(axis=1) / n_calls
        calls -= means[:, None]
        calls *= called
        sds = np.sqrt(np.einsum("ij,ij->i", calls, calls) / n_calls)
        sds[sds < 1e-4] = 0
        calls /= np.where(sds > 0, sds, np.inf)[:, None]
        return cls(calls, means, sds, called)

    def standardised(self, calls: np.ndarray, markers: np.ndarray) -> np.ndarray:
        """Put other lines' calls at some markers, as markers × lines, on the scale of `scores`."""
        sds = self.sds[markers, None]
        return np.nan_to_num((calls - self.means[markers, None]) / np.where(sds > 0, sds, np.inf))

    def calls(self, markers: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """Give back the calls of some lines at some markers, as markers × lines."""
        cells = np.ix_(markers, lines)
        return np.where(
            self.called[cells], self.scores[cells] * self.sds[markers, None] + self.means[markers, None], np.nan
        )


def _rows(scores: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """Take the rows of some markers, which are in order, without a copy if they are all."""
    return scores if len(markers) == len(scores) else scores[markers]


class _Whitened:
    """The panel's calls whitened by V, for one value of the ridge."""

    def __init__(self, panel: np.ndarray, kinship: np.ndarray, ridge: float) -> None:
        self.effect_variance = 1 / (len(panel) * ridge)
        identity = np.eye(len(kinship), dtype=np.float32)
        root = linalg.cholesky(kinship * self.effect_variance + identity, lower=True)
        self.whitener = linalg.solve_triangular(root, identity, lower=True).T.astype(np.float32)
        self.directions = panel @ self.whitener
        self.lengths = np.sqrt(np.einsum("ij,ij->i", self.directions, self.directions)).clip(1e-6)
        self.directions /= self.lengths[:, None]


@dataclass(frozen=True, eq=False)
class _Partners:
    """For each of some targets: its partners, their whitened correlations with it and with each other, and its length."""

    markers: np.ndarray
    with_target: np.ndarray
    with_each_other: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray, own: np.ndarray, panel: _Whitened) -> "_Partners":
        """Find them. `own` is each target's place in the panel, or -1."""
        directions = targets @ panel.whitener
        lengths = np.linalg.norm(directions, axis=1).clip(1e-6)
        correlations = (directions / lengths[:, None]) @ panel.directions.T
        in_panel = np.flatnonzero(own >= 0)
        correlations[in_panel, own[in_panel]] = 0
        count = min(PARTNERS, correlations.shape[1])
        markers = np.argpartition(np.abs(correlations), -count, axis=1)[:, -count:]
        with_each_other = np.empty((len(targets), count, count), np.float32)
        for start in range(0, len(targets), 8):
            chosen = panel.directions[markers[start : start + 8]]
            with_each_other[start : start + 8] = chosen @ chosen.transpose(0, 2, 1)
        return cls(markers, np.take_along_axis(correlations, markers, axis=1), with_each_other, lengths)

    def effects(self, local_variance: float, n_lines: int) -> np.ndarray:
        """Solve each target's ridge regression, on the scale of correlations."""
        if not local_variance:
            return np.zeros_like(self.with_target)
        diagonal = np.arange(self.markers.shape[1])
        variances = local_variance * np.abs(self.with_target) ** (2 * POWER)
        for _ in range(ROUNDS):
            equations = self.with_each_other.copy()
            equations[:, diagonal, diagonal] += 1 / (n_lines * variances + 1e-8) + 1e-4
            effects = np.linalg.solve(equations, self.with_target[:, :, None])[:, :, 0]
            variances = np.sqrt(variances) * np.abs(effects) * 2
        return effects


@dataclass(frozen=True, eq=False)
class _Fit:
    """The partners' weights (targets × panel), the factor on each target's prediction, and its unexplained variance."""

    weights: sparse.csr_array
    own_weights: np.ndarray
    unexplained: np.ndarray

    @classmethod
    def of(cls, partners: _Partners, panel: _Whitened, own: np.ndarray, local_variance: float) -> "_Fit":
        n_lines = len(panel.whitener)
        effects = partners.effects(local_variance, n_lines)
        residual = partners.lengths**2 * (1 - (effects * partners.with_target).sum(axis=1)).clip(0)
        # A target that is in the panel has an effect u on itself. Taking that out, and dividing by one minus it, gives
        # exactly the regression on the other markers.
        own_weights = np.where(own >= 0, residual * panel.effect_variance, 0).clip(0, 0.999)
        weights = effects * partners.lengths[:, None] / panel.lengths[partners.markers]
        weights[effects == 0] = 0
        starts = np.arange(len(effects) + 1) * effects.shape[1]
        matrix = sparse.csr_array((weights.ravel(), partners.markers.ravel(), starts), (len(own), len(panel.lengths)))
        return cls(matrix, own_weights, residual / (1 - own_weights) / n_lines)

    def predicted(self, by_kinship: np.ndarray, departures: np.ndarray, own_scores: np.ndarray) -> np.ndarray:
        """Combine g(y) with the departures x - g(X), all as markers × lines."""
        own = self.own_weights[:, None]
        return np.asarray((by_kinship + self.weights @ departures - own * own_scores) / (1 - own))


def _places(targets: np.ndarray, panel: np.ndarray) -> np.ndarray:
    """Return each target's place among the panel's markers, which are in order, or -1."""
    places = np.searchsorted(panel, targets).clip(0, len(panel) - 1)
    return np.where(panel[places] == targets, places, -1)


@dataclass(frozen=True)
class _Settings:
    """The shrinkage that did best in held-out lines, and what turns a fit into expected errors."""

    ridge: float
    local_variance: float
    gain: float
    error_weights: np.ndarray


def _error_terms(reference: Reference, targets: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
    """Return the terms of each target's expected squared error: unexplained variance, variance, and 1 / calls."""
    variances = reference.sds[targets] ** 2
    n_calls = reference.called[targets].sum(axis=1).clip(1)
    return np.column_stack([unexplained * variances * reference.called.shape[1] / n_calls, variances, 1 / n_calls])


def _call_rates(reference: Reference, targets: np.ndarray) -> np.ndarray:
    """Return the share of lines called at each target, by which its gaps have shrunk its effects."""
    return reference.called[targets].mean(axis=1, dtype=np.float32).clip(0.5)


def _validated(reference: Reference, panel: np.ndarray, targets: np.ndarray, ploidy: int) -> _Settings:
    """Choose the shrinkage and calibrate the errors by cross-validation, in which the partners too are chosen afresh."""
    n_lines = reference.scores.shape[1]
    targets = targets[spread_over(len(targets), TESTED_TARGETS)]
    own = _places(targets, panel)
    grid = list(product(RIDGES, LOCAL_VARIANCES))
    shuffled = np.random.default_rng(0).permutation(n_lines)
    folds = np.array_split(shuffled, FOLDS)[: -(-TESTED_LINES * FOLDS // n_lines)]
    truths, means = [], []
    guesses: list[list[np.ndarray]] = [[] for _ in grid]
    terms: list[list[np.ndarray]] = [[] for _ in grid]
    everything = np.arange(len(targets))
    for held_out in folds:
        kept = np.setdiff1d(shuffled, held_out)
        known = Reference.of(
            np.concatenate([reference.calls(panel[part], kept) for part in blocks(len(panel), n_lines)])
        )
        wanted = Reference.of(reference.calls(targets, kept))
        new = known.standardised(reference.calls(panel, held_out), np.arange(len(panel)))
        truths.append(reference.calls(targets, held_out))
        means.append(np.broadcast_to(wanted.means[:, None], truths[-1].shape))
        kinship = known.scores.T @ known.scores
        to_known = known.scores.T @ new
        scale = (wanted.sds / _call_rates(wanted, everything))[:, None]
        for ridge in RIDGES:
            whitened = _Whitened(known.scores, kinship, ridge)
            line_weights = whitened.whitener @ (whitened.whitener.T @ to_known) * whitened.effect_variance
            departures = new - known.scores @ line_weights
            by_kinship = wanted.scores @ line_weights
            partners = _Partners.of(wanted.scores, own, whitened)
            for local_variance in LOCAL_VARIANCES:
                fit = _Fit.of(partners, whitened, own, local_variance)
                setting = grid.index((ridge, local_variance))
                guesses[setting].append(fit.predicted(by_kinship, departures, new[own]) * scale)
                terms[setting].append(_error_terms(wanted, everything, fit.unexplained))
            del whitened
    truth, mean = np.hstack(truths), np.hstack(means)
    is_called = ~np.isnan(truth)
    deviations = np.nan_to_num(truth - mean)
    gains, squares = [], []
    for parts in guesses:
        guess = np.hstack(parts) * is_called
        gains.append(float(np.clip((guess * deviations).sum() / ((guess**2).sum() + 1e-9), 0, 1.2)))
        squares.append(np.nan_to_num((mean + gains[-1] * guess).clip(0, ploidy) - truth) ** 2)
    best = int(np.argmin([square.sum() for square in squares]))
    starts = np.cumsum([0, *map(len, folds[:-1])])
    n_tested = np.add.reduceat(is_called.astype(int), starts, axis=1).T.ravel()
    errors = np.add.reduceat(squares[best], starts, axis=1).T.ravel() / n_tested.clip(1)
    weights = _calibrated(np.vstack(terms[best]), errors, n_tested)
    return _Settings(*grid[best], gains[best], weights)


def _calibrated(terms: np.ndarray, errors: np.ndarray, n_tested: np.ndarray) -> np.ndarray:
    """Regress held-out squared errors on their terms, with weights that are not negative and give the right total."""
    expected = terms[:, 1] + terms[:, 2]
    for _ in range(3):
        precision = np.sqrt(n_tested / (expected + 0.05 * expected.mean() + 1e-9))
        weights = optimize.nnls(terms * precision[:, None], errors * precision)[0]
        expected = terms @ weights
    return np.asarray(weights * (n_tested @ errors) / (n_tested @ expected + 1e-12))


class LDRegression:
    """Predicts some markers of a reference from others. A marker may be both, and is then left out of its own panel."""

    def __init__(self, reference: Reference, panel: np.ndarray, targets: np.ndarray, ploidy: int) -> None:
        """Learn it. `panel` and `targets` are rows of the reference, in order."""
        self.reference, self.panel, self.targets, self.ploidy = reference, panel, targets, ploidy
        self.own = _places(targets, panel)
        self.settings = settings = _validated(reference, panel, targets, ploidy)
        scores = _rows(reference.scores, panel)
        whitened = _Whitened(scores, scores.T @ scores, settings.ridge)
        self.inverse = whitened.whitener @ whitened.whitener.T * np.float32(whitened.effect_variance)
        fits = []
        for part in blocks(len(targets), max(len(panel) // 3, PARTNERS**2)):
            partners = _Partners.of(reference.scores[targets[part]], self.own[part], whitened)
            fits.append(_Fit.of(partners, whitened, self.own[part], settings.local_variance))
        self.fit = _Fit(
            sparse.vstack([fit.weights for fit in fits], "csr"),
            np.concatenate([fit.own_weights for fit in fits]),
            np.concatenate([fit.unexplained for fit in fits]),
        )
        self.scale = settings.gain * reference.sds[targets] / _call_rates(reference, targets)
        self.errors = (_error_terms(reference, targets, self.fit.unexplained) @ settings.error_weights).astype(
            np.float32
        )

    def predict(self, calls: np.ndarray) -> np.ndarray:
        """Turn calls at the panel's markers into dosages at the targets, both as markers × lines."""
        new = self.reference.standardised(calls, self.panel)
        scores = _rows(self.reference.scores, self.panel)
        by_kinship = self.reference.scores @ (self.inverse @ (scores.T @ new))
        predicted = self.fit.predicted(by_kinship[self.targets], new - by_kinship[self.panel], new[self.own])
        return np.asarray(self.reference.means[self.targets, None] + self.scale[:, None] * predicted).clip(
            0, self.ploidy
        )
