"""Imputation by local LD, which needs no map and no phase, and so serves any ploidy."""

import numpy as np

from gs_core.domain.genotypes import Genotypes, as_floats, blocks, transposed
from gs_core.methods.imputation.ld_reference import Reference
from gs_core.methods.imputation.ld_regression import FEWEST_LINES, LDRegression, fill_gaps
from gs_core.methods.imputation.panels import SPARSE_SHARE, Panel, lines_covering, panels_of

# A panel is learned from at most this many lines, and from fewer if all panels would hold more calls than this.
MOST_LINES = 1500
MOST_CALLS = 50_000_000
# A line that shares less than this with every known panel, as a share of the markers of either, may be of a new one.
LEAST_OVERLAP = 0.7
MOST_NEW_PANELS = 6
# A panel's gaps at other markers than the targets are imputed too, if it has at most this many markers a target.
MOST_MARKERS_A_TARGET = 4
# A reference's gaps are filled again, from the filled calls, if that compares at most this many pairs of markers.
MOST_PAIRS_FILLED_TWICE = 200_000_000
# A marker's variance is shrunk towards that of all markers, as if by this many lines.
PRIOR_LINES = 2
SMALLEST_ERROR = 1e-4
# An expected error is at most this many times that of the mean.
LARGEST_ERROR = 2


class LocalLD:
    """Predicts missing calls from the markers in highest LD with them and from kinship: see `ld_ridge`.

    The panels are told from the pattern of missing calls. A line's scattered gaps are predicted from the rest of its
    panel. The markers of another panel are predicted from those that the two share, as learned in the other's lines.
    """

    def __init__(self, genotypes: Genotypes, targets: np.ndarray | None = None) -> None:
        """`targets` are the columns to predict, by default all. A panel is learned when it is first needed."""
        self._genotypes = genotypes
        n_markers = len(genotypes.markers)
        self._targets = np.arange(n_markers) if targets is None else np.arange(n_markers)[targets]
        self._is_target = np.isin(np.arange(n_markers), self._targets)
        self._patterns = panels_of(genotypes.dosages)
        self._panels = [pattern.typed for pattern in self._patterns]
        n_held = sum(int(panel.sum()) for panel in self._panels)
        self._most_lines = int(np.clip(MOST_CALLS // max(n_held, 1), 100, MOST_LINES))
        self._references: dict[int, Reference] = {}
        self._regressions: dict[tuple[int, int], LDRegression | None] = {}
        self._means, self._mean_errors = _means_with_errors(genotypes, self._patterns)
        self._largest_errors = np.minimum(LARGEST_ERROR * self._mean_errors, genotypes.ploidy**2)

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
            columns = np.flatnonzero(self._panels[panel] | self._is_target)
            wanted = np.searchsorted(columns, self._targets)
            for part in blocks(len(lines), len(columns)):
                rows = lines[part]
                predicted, expected = self._predict_panel(int(panel), columns, calls.T[np.ix_(columns, rows)])
                dosages[rows] = transposed(predicted[wanted])
                errors[rows] = transposed(expected[wanted])
        return dosages, errors

    def _predict_panel(self, panel: int, columns: np.ndarray, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return dosages and errors for lines of one panel. Like `calls`, they are `columns` × lines.

        The panel's own gaps come first and are predicted twice, so that the rest is predicted from whole lines. A
        marker that several other panels have is predicted by the one that is expected to do best.
        """
        dosages = np.repeat(self._means[columns, None], calls.shape[1], axis=1)
        errors = np.repeat(self._mean_errors[columns, None], calls.shape[1], axis=1)
        gaps = np.isnan(calls)
        has_gaps = gaps.any(axis=1)
        least_error = np.full(len(columns), np.inf)
        others = [source for source in range(len(self._patterns)) if source != panel]
        for source in [panel, panel, *others]:
            predictors = np.flatnonzero((self._panels[panel] & self._panels[source])[columns])
            targets = np.flatnonzero(self._taught(panel, source)[columns])
            regression = self._regression(panel, source) if has_gaps[targets].any() else None
            if regression is None:
                continue
            is_gap = gaps[predictors]
            known = np.where(is_gap, dosages[predictors], calls[predictors])
            predicted, expected = regression.predict(known, errors[predictors] * is_gap)
            better = regression.errors <= least_error[targets]
            least_error[targets[better]] = regression.errors[better]
            dosages[targets[better]] = predicted[better]
            errors[targets[better]] = expected[better]
        return dosages, errors.clip(SMALLEST_ERROR, self._largest_errors[columns, None])

    def _taught(self, panel: int, source: int) -> np.ndarray:
        """Mark the markers that the lines of `source` teach to predict in lines of `panel`."""
        markers = self._panels[source]
        if source != panel:
            return np.asarray(markers & self._is_target & ~self._panels[panel])
        return markers if markers.sum() <= MOST_MARKERS_A_TARGET * len(self._targets) else markers & self._is_target

    def _regression(self, panel: int, source: int) -> LDRegression | None:
        """Return what the lines of `source` teach of lines of `panel`, or None if they are too few or share nothing."""
        if (panel, source) not in self._regressions:
            has = self._panels[source]
            predictors = np.flatnonzero(self._panels[panel][has])
            targets = np.flatnonzero(self._taught(panel, source)[has])
            regression = None
            if len(predictors) and len(lines_covering(self._patterns, has, FEWEST_LINES)) == FEWEST_LINES:
                regression = LDRegression(self._reference(source), predictors, targets, self._genotypes.ploidy)
            self._regressions[panel, source] = regression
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
            filled = np.flatnonzero(self._taught(panel, panel)[has])
            for _ in range(2 if len(filled) * len(calls) <= MOST_PAIRS_FILLED_TWICE else 1):
                fill_gaps(self._references[panel], filled, self._genotypes.ploidy)
        return self._references[panel]

    def _panels_of(self, calls: np.ndarray) -> np.ndarray:
        """Return each line's panel, or -1 if it has no call. A panel that `genotypes` lacks is added."""
        called = ~np.isnan(calls)
        has_calls = called.any(axis=1)
        strangers = has_calls & (_overlaps(called, self._panels).max(axis=1) < LEAST_OVERLAP)
        for pattern in panels_of(calls[strangers]):
            is_new = _overlaps(pattern.typed[None], self._panels).max() < LEAST_OVERLAP
            # One poor sample makes no panel.
            is_sparse = pattern.typed.sum() < SPARSE_SHARE * self._panels[0].sum()
            is_panel = is_sparse or len(pattern.rows) >= FEWEST_LINES
            if is_new and is_panel and len(self._panels) < len(self._patterns) + MOST_NEW_PANELS:
                self._panels.append(pattern.typed)
        return np.where(has_calls, _overlaps(called, self._panels).argmax(axis=1), -1)


def _overlaps(called: np.ndarray, panels: list[np.ndarray]) -> np.ndarray:
    """Return, as lines × panels, the markers that both have as a share of those that either has."""
    lines = np.packbits(called, axis=1)
    packed = [np.packbits(panel) for panel in panels]
    both = [np.bitwise_count(lines & panel).sum(axis=1) for panel in packed]
    either = [np.bitwise_count(lines | panel).sum(axis=1) for panel in packed]
    return np.transpose(both) / np.transpose(either).clip(1)


def _means_with_errors(genotypes: Genotypes, patterns: list[Panel]) -> tuple[np.ndarray, np.ndarray]:
    """Return each marker's mean, and the expected squared error of that mean as the dosage of another line."""
    n_calls, sums, squares = np.zeros((3, len(genotypes.markers)))
    for pattern in patterns:
        rows = lines_covering([pattern], pattern.typed, MOST_LINES)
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
    return means.astype(np.float32), errors.clip(SMALLEST_ERROR).astype(np.float32)
