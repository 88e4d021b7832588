"""Imputation by local LD, which needs no map and no phase, and so serves any ploidy."""

import numpy as np

from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.methods.imputation.call_patterns import CallPattern, call_patterns, lines_covering
from gs_core.methods.imputation.ld_regression import FEWEST_LINES, LDRegression, Reference

# A panel is learned from at most this many lines, and from fewer if all panels would hold more calls than this.
MOST_LINES = 1500
MOST_CALLS = 50_000_000
# A line that shares less than this with every known panel, as a share of the markers of either, may be of a new one.
LEAST_OVERLAP = 0.7
MOST_NEW_PANELS = 12
# A marker's variance is shrunk towards that of all markers, as if by this many lines.
PRIOR_LINES = 2
SMALLEST_ERROR = 1e-4


class LocalLD:
    """Predicts missing calls from the markers in highest LD with them and from kinship: see `ld_regression`.

    The panels are told from the pattern of missing calls. A line's scattered gaps are predicted from the rest of its
    panel. The markers of another panel are predicted from those that the two share, as learned in the other's lines.
    """

    def __init__(self, genotypes: Genotypes, targets: np.ndarray | None = None) -> None:
        """`targets` are the columns to predict, by default all. A panel is learned when it is first needed."""
        self._genotypes = genotypes
        n_markers = len(genotypes.markers)
        self._targets = np.arange(n_markers) if targets is None else np.arange(n_markers)[targets]
        self._is_target = np.isin(np.arange(n_markers), self._targets)
        self._patterns = call_patterns(genotypes.dosages)
        self._panels = [pattern.has for pattern in self._patterns]
        n_held = sum(int(panel.sum()) for panel in self._panels)
        self._most_lines = int(np.clip(MOST_CALLS // max(n_held, 1), 100, MOST_LINES))
        self._references: dict[int, Reference] = {}
        self._regressions: dict[tuple[int, int], LDRegression | None] = {}
        self._means, self._mean_errors = _means_with_errors(genotypes, self._patterns)

    def predict(self, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return dosages and their expected squared errors, as lines × targets.

        `calls` is lines × all markers, with NaN for a missing call. What is returned for a known call means nothing.
        """
        dosages = np.tile(self._means[self._targets], (len(calls), 1))
        errors = np.tile(self._mean_errors[self._targets], (len(calls), 1))
        if not self._panels:
            return dosages, errors
        panel_of_line = self._panels_of(calls)
        for panel in np.unique(panel_of_line[panel_of_line >= 0]):
            lines = np.flatnonzero(panel_of_line == panel)
            for part in blocks(len(lines), calls.shape[1]):
                rows = lines[part]
                predicted, expected = self._predict_panel(int(panel), calls[rows])
                dosages[rows] = predicted[self._targets].T
                errors[rows] = expected[self._targets].T
        return dosages, errors

    def _predict_panel(self, panel: int, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return dosages and errors, as all markers × lines, for lines of one panel."""
        dosages = np.repeat(self._means[:, None], len(calls), axis=1)
        errors = np.repeat(self._mean_errors[:, None], len(calls), axis=1)
        is_wanted = np.isnan(calls).any(axis=0) & self._is_target
        least_error = np.full(len(self._means), np.inf)
        for source in {panel, *range(len(self._patterns))}:
            if not (self._taught(panel, source) & is_wanted).any():
                continue
            regression = self._regression(panel, source)
            if regression is None:
                continue
            columns = np.flatnonzero(self._panels[source])
            known = calls[:, columns[regression.panel]].T
            better = regression.errors < least_error[columns[regression.targets]]
            markers = columns[regression.targets[better]]
            least_error[markers] = regression.errors[better]
            dosages[markers] = regression.predict(known)[better]
            errors[markers] = regression.errors[better, None]
        return dosages, errors.clip(SMALLEST_ERROR, self._genotypes.ploidy)

    def _taught(self, panel: int, source: int) -> np.ndarray:
        """Mark the targets that the lines of `source` teach to predict in lines of `panel`."""
        markers = self._panels[source] & self._is_target
        return markers if source == panel else markers & ~self._panels[panel]

    def _regression(self, panel: int, source: int) -> LDRegression | None:
        """Return what the lines of `source` teach about lines of `panel`, or None if they are too few or share nothing."""
        if (panel, source) not in self._regressions:
            has = self._panels[source]
            reference = self._reference(source)
            predictors = np.flatnonzero(self._panels[panel][has] & (reference.sds > 0))
            targets = np.flatnonzero(self._taught(panel, source)[has])
            can_learn = len(predictors) > 1 and reference.scores.shape[1] >= FEWEST_LINES
            ploidy = self._genotypes.ploidy
            self._regressions[panel, source] = (
                LDRegression(reference, predictors, targets, ploidy) if can_learn else None
            )
        return self._regressions[panel, source]

    def _reference(self, panel: int) -> Reference:
        """Return the calls at a panel's markers of a sample of the lines that have them."""
        if panel not in self._references:
            has = self._panels[panel]
            rows = lines_covering(self._patterns, has, self._most_lines)
            calls = np.empty((has.sum(), len(rows)), np.float32)
            for part in blocks(len(rows), len(has)):
                calls[:, part] = as_floats(self._genotypes.dosages[rows[part]][:, has]).T
            self._references[panel] = Reference.of(calls)
        return self._references[panel]

    def _panels_of(self, calls: np.ndarray) -> np.ndarray:
        """Return each line's panel, or -1 if it has no call. A panel that `genotypes` lacks is added."""
        called = ~np.isnan(calls)
        has_calls = called.any(axis=1)
        strangers = has_calls & (_overlaps(called, self._panels).max(axis=1) < LEAST_OVERLAP)
        for pattern in call_patterns(calls[strangers]):
            is_new = _overlaps(pattern.has[None], self._panels).max() < LEAST_OVERLAP
            if is_new and len(self._panels) < len(self._patterns) + MOST_NEW_PANELS:
                self._panels.append(pattern.has)
        return np.where(has_calls, _overlaps(called, self._panels).argmax(axis=1), -1)


def _overlaps(called: np.ndarray, panels: list[np.ndarray]) -> np.ndarray:
    """Return, as lines × panels, the markers that both have as a share of those that either has."""
    lines = np.packbits(called, axis=1)
    packed = [np.packbits(panel) for panel in panels]
    both = [np.bitwise_count(lines & panel).sum(axis=1) for panel in packed]
    either = [np.bitwise_count(lines | panel).sum(axis=1) for panel in packed]
    return np.transpose(both) / np.transpose(either).clip(1)


def _means_with_errors(genotypes: Genotypes, patterns: list[CallPattern]) -> tuple[np.ndarray, np.ndarray]:
    """Return each marker's mean, and the expected squared error of that mean as the dosage of another line."""
    n_calls, sums, squares = np.zeros((3, len(genotypes.markers)))
    for pattern in patterns:
        rows = lines_covering([pattern], pattern.has, MOST_LINES)
        for part in blocks(len(rows), len(genotypes.markers)):
            calls = as_floats(genotypes.dosages[rows[part]])
            gaps = np.isnan(calls)
            calls[gaps] = 0
            n_calls += len(calls) - gaps.sum(axis=0)
            sums += calls.sum(axis=0)
            squares += np.einsum("ij,ij->j", calls, calls)
    ploidy = genotypes.ploidy
    means = np.where(n_calls > 0, sums / n_calls.clip(1), ploidy / 2)
    deviations = (squares - sums * means).clip(0)
    freedom = (n_calls - 1).clip(0)
    typical = deviations.sum() / freedom.sum() if freedom.any() else ploidy**2 / 8
    errors = (deviations + PRIOR_LINES * typical) / (freedom + PRIOR_LINES) * (1 + 1 / n_calls.clip(1))
    return means.astype(np.float32), errors.clip(SMALLEST_ERROR, ploidy).astype(np.float32)
