"""Chooses the shrinkage of the regressions of `ld_ridge`, and calibrates their errors, by cross-validation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import optimize

from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.imputation.ld_reference import Reference
from gs_core.methods.imputation.ld_ridge import LocalFit, Partners, WhitenedPanel, novelty, places_in

RIDGES = (0.15, 1.0, 6.0)
LOCAL_VARIANCES = (0.0, 0.1, 0.6, 4.0)
LARGEST_GAIN = 1.1
# This many targets are tested, in as many of the folds as hold this many lines.
TESTED_TARGETS = 300
TESTED_LINES = 150
FOLDS = 8


@dataclass(frozen=True, eq=False)
class Settings:
    """What did best in held-out lines: the two variances, and the `gain` by which deviations from the mean are scaled.

    `error_weights` turn `error_terms` into the expected squared error of a line of the `usual_novelty`.
    """

    ridge: float
    local_variance: float
    gain: float
    error_weights: np.ndarray
    usual_novelty: float


@dataclass(frozen=True, eq=False)
class _Trial:
    """One setting in one fold: true and predicted deviations from the `means`, as targets × lines, and error terms."""

    means: np.ndarray
    true: np.ndarray
    predicted: np.ndarray
    terms: np.ndarray
    novelty: np.ndarray

    def squared_errors(self, gain: float, ploidy: int) -> np.ndarray:
        """Return the squared errors, which are NaN where there is no call."""
        return np.asarray(((gain * self.predicted).clip(-self.means, ploidy - self.means) - self.true) ** 2)


def error_terms(reference: Reference, targets: np.ndarray, fit: LocalFit) -> np.ndarray:
    """Return the terms of each target's expected squared error: its residual variance, its variance, and 1 / calls."""
    variances = reference.sds[targets] ** 2
    n_calls = reference.called.sum(axis=1)[targets].clip(1)
    # A filled gap leaves no residual.
    residual = fit.residual_variances * variances * reference.called.shape[1] / n_calls
    return np.column_stack([residual, variances, 1 / n_calls])


def validated(reference: Reference, panel: np.ndarray, targets: np.ndarray, ploidy: int) -> Settings:
    """Try each setting on a sample of the targets. The partners too are chosen without the held-out lines."""
    n_lines = reference.scores.shape[1]
    targets = targets[spread_over(len(targets), TESTED_TARGETS)]
    shuffled = np.random.default_rng(0).permutation(n_lines)
    folds = np.array_split(shuffled, min(FOLDS, n_lines))[: math.ceil(FOLDS * TESTED_LINES / n_lines)]
    by_setting = list(zip(*(list(_trials(reference, panel, targets, held_out)) for held_out in folds), strict=True))
    gains = [_gain(trials) for trials in by_setting]
    squares = [
        [trial.squared_errors(gain, ploidy) for trial in trials] for trials, gain in zip(by_setting, gains, strict=True)
    ]
    best = int(np.argmin([np.nansum(np.hstack(by_fold)) for by_fold in squares]))
    n_tested = np.concatenate([(~np.isnan(fold)).sum(axis=1) for fold in squares[best]])
    errors = np.concatenate([np.nansum(fold, axis=1) for fold in squares[best]]) / n_tested.clip(1)
    weights = _calibrated(np.vstack([trial.terms for trial in by_setting[best]]), errors, n_tested)
    usual_novelty = float(np.concatenate([trial.novelty for trial in by_setting[best]]).mean())
    ridge, local_variance = list(product(RIDGES, LOCAL_VARIANCES))[best]
    return Settings(ridge, local_variance, gains[best], weights, usual_novelty)


def _trials(reference: Reference, panel: np.ndarray, targets: np.ndarray, held_out: np.ndarray) -> Iterator[_Trial]:
    """Predict the held-out lines from the others, with each ridge and each local variance in turn."""
    kept = np.setdiff1d(np.arange(reference.scores.shape[1]), held_out)
    own = places_in(panel, targets)
    known = reference.part(panel, kept)
    wanted = reference.part(targets, kept)
    new = known.standardised(reference.dosages(panel, held_out))
    means = wanted.means[:, None]
    true = np.where(reference.called[np.ix_(targets, held_out)], reference.dosages(targets, held_out) - means, np.nan)
    products = known.scores.T @ known.scores
    to_known = known.scores.T @ new
    for ridge in RIDGES:
        whitened = WhitenedPanel(known.scores, products, ridge)
        line_weights = whitened.whitener @ (whitened.whitener.T @ to_known) * whitened.effect_variance
        departures = new - known.scores @ line_weights
        by_kinship = wanted.scores @ line_weights
        novelties = novelty(new, departures, whitened.effect_variance)
        # A filled gap was predicted from the line's other calls, of which the target may be one.
        if (own >= 0).any():
            departures *= reference.called[np.ix_(panel, held_out)]
        partners = Partners.of(wanted.scores, own, whitened)
        for local_variance in LOCAL_VARIANCES:
            fit = LocalFit.of(partners, whitened, own, local_variance)
            predicted = fit.predicted(by_kinship, departures, new[own]) * wanted.sds[:, None]
            yield _Trial(means, true, predicted, error_terms(wanted, np.arange(len(targets)), fit), novelties)
        # Two whitened copies of a dense panel would double the memory.
        del whitened


def _gain(trials: tuple[_Trial, ...]) -> float:
    """Return the slope of true on predicted deviations, which is 0 if the panel tells nothing."""
    true = np.hstack([trial.true for trial in trials])
    predicted = np.where(np.isnan(true), 0, np.hstack([trial.predicted for trial in trials]))
    return float(np.clip(np.nansum(true * predicted) / ((predicted**2).sum() + 1e-9), 0, LARGEST_GAIN))


def _calibrated(terms: np.ndarray, errors: np.ndarray, n_tested: np.ndarray) -> np.ndarray:
    """Regress held-out squared errors on their terms, with weights that are not negative and give the right total."""
    expected = terms[:, 1] + terms[:, 2]
    for _ in range(3):
        precision = np.sqrt(n_tested / (expected + 0.05 * expected.mean() + 1e-9))
        weights = optimize.nnls(terms * precision[:, None], errors * precision)[0]
        expected = terms @ weights
    return np.asarray(weights * (n_tested @ errors) / (n_tested @ expected + 1e-12))
