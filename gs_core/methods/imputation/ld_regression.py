"""Learns the regressions of `ld_ridge` in a reference, and predicts other lines or the reference's own gaps."""

import numpy as np

from gs_core.domain.genotypes import blocks
from gs_core.methods.imputation.ld_reference import Reference
from gs_core.methods.imputation.ld_ridge import PARTNERS, LocalFit, Partners, WhitenedPanel, novelty, places_in
from gs_core.methods.imputation.ld_validation import error_terms, validated

# With fewer lines nothing can be validated, and the prediction is the mean.
FEWEST_LINES = 6


class LDRegression:
    """Predicts some markers of a reference from others. A marker may be both, and is then left out of its own panel."""

    def __init__(self, reference: Reference, panel: np.ndarray, targets: np.ndarray, ploidy: int) -> None:
        """Learn it. `panel` and `targets` are rows of the reference, in order."""
        used = np.union1d(panel, targets)
        if len(used) < len(reference.scores) / 2:
            reference = reference.at_markers(used)
            panel, targets = places_in(used, panel), places_in(used, targets)
        self._reference = reference
        self._panel = panel
        self._targets = targets
        self._ploidy = ploidy
        self._own = places_in(panel, targets)
        self.settings = validated(reference, panel, targets, ploidy)
        scores = reference.scores_at(panel)
        whitened = WhitenedPanel(scores, scores.T @ scores, self.settings.ridge)
        self._effect_variance = whitened.effect_variance
        self._inverse = whitened.whitener @ whitened.whitener.T * whitened.effect_variance
        fits = []
        for part in blocks(len(targets), max(len(panel) // 3, PARTNERS**2)):
            partners = Partners.of(reference.scores[targets[part]], self._own[part], whitened)
            fits.append(LocalFit.of(partners, whitened, self._own[part], self.settings.local_variance))
        self._fit = LocalFit.joined(fits)
        self._squared_weights = self._fit.weights.power(2)
        self.errors = (error_terms(reference, targets, self._fit) @ self.settings.error_weights).astype(np.float32)

    def predict(self, calls: np.ndarray, call_errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn calls at the panel's markers into dosages at the targets and their expected squared errors.

        All are markers × lines. `call_errors` are those of the calls that are missing or imputed, and 0 for the rest.
        """
        reference = self._reference
        new = reference.standardised(calls, self._panel)
        by_kinship = reference.scores @ (self._inverse @ (reference.scores_at(self._panel).T @ new))
        departures = new - by_kinship[self._panel]
        scale = self.settings.gain * reference.sds[self._targets, None]
        predicted = self._fit.predicted(by_kinship[self._targets], departures, new[self._own])
        dosages = reference.means[self._targets, None] + scale * predicted
        novelties = np.ones(new.shape[1], np.float32)
        # Lines with gaps in the panel may be those of the reference, whose novelty would be too low.
        if (self._own < 0).all():
            novelties = novelty(new, departures, self._effect_variance) / self.settings.usual_novelty
        errors = self.errors[:, None] * novelties
        if call_errors.any():
            variances = reference.sds[self._panel, None].clip(1e-3) ** 2
            errors += scale**2 * (self._squared_weights @ (call_errors / variances))
        return dosages.clip(0, self._ploidy), errors


def fill_gaps(reference: Reference, markers: np.ndarray, ploidy: int) -> None:
    """Replace the reference's gaps at some markers by their predictions from the other lines, in place.

    A gap left at the mean would teach the regression to predict the mean for that very line. With the inverse P of the
    variance of y under its model, the prediction of line i from the others is y_i - (P y)_i / P_ii.
    """
    panel = np.arange(len(reference.scores))
    targets = markers[(reference.sds > 0)[markers] & np.any(~reference.called, axis=1)[markers]]
    n_lines = reference.scores.shape[1]
    if not len(targets) or n_lines < FEWEST_LINES:
        return
    settings = validated(reference, panel, targets, ploidy)
    whitened = WhitenedPanel(reference.scores, reference.scores.T @ reference.scores, settings.ridge)
    inverse = whitened.whitener @ whitened.whitener.T
    by_line = whitened.whitener @ whitened.directions.T
    for part in blocks(len(targets), max(len(panel) // 3, PARTNERS * n_lines // 4)):
        rows = targets[part]
        scores = reference.scores[rows]
        gaps = ~reference.called[rows]
        # Each target's lines with a gap, made up with others to one number.
        lines = np.argsort(~gaps, axis=1, kind="stable")[:, : gaps.sum(axis=1).max()]
        partners = Partners.of(scores, rows, whitened)
        equations = partners.equations(settings.local_variance, n_lines)
        effects = partners.effects(equations)
        local = by_line[lines[:, :, None], partners.markers[:, None, :]]
        residuals = np.take_along_axis(scores @ inverse, lines, axis=1)
        residuals -= np.einsum("tik,tk->ti", local, effects) * partners.lengths[:, None]
        precisions = inverse.diagonal()[lines] - (local @ np.linalg.inv(equations) * local).sum(axis=2)
        # The target is taken out of V by the Sherman-Morrison formula.
        precisions *= 1 - whitened.effect_variance * partners.unexplained(effects)[:, None]
        precisions += whitened.effect_variance * residuals**2
        steps = np.zeros_like(scores)
        np.put_along_axis(steps, lines, -residuals / precisions.clip(1e-6), axis=1)
        means, sds = reference.means[rows, None], reference.sds[rows, None]
        filled = (settings.gain * (scores + steps)).clip(-means / sds, (ploidy - means) / sds)
        reference.scores[rows] = np.where(gaps, filled, scores)
