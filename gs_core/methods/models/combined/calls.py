"""Missing genotype calls: better imputation for lines that lack many, and the variance that imputation cannot recover.

Z is the centred dosages, lines × markers. A line is `refilled` if it is imputed from principal components, in place of
the panel's usual imputation.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from gs_core.domain.genotypes import are_missing
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MOST_KEPT_LINES, MarkerRows, precision_for

# A line is refilled if its share of missing markers, weighted by variance, exceeds the median line's by this much.
MANY_MORE_MISSING = 0.05
MOST_REFERENCE_LINES = 1000
MOST_COMPONENTS = 150
LINES_A_COMPONENT = 3
MOST_PROBES = 50
# At least this share of each marker's variance is taken to be unexplained by the components.
LEAST_UNEXPLAINED = 0.05


@dataclass(frozen=True, eq=False)
class Calls:
    """The dosages of some genotyped lines. The lines at the positions `refilled` use the rows of `filled` instead.

    `hidden` is each line's expected sum of squared imputation errors. For a subset made by `at`, `source` has the full
    set and the subset's positions in it, so that cached products can be reused.
    """

    rows: MarkerRows
    refilled: np.ndarray
    filled: np.ndarray
    hidden: np.ndarray
    source: tuple["Calls", np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, places: np.ndarray) -> "Calls":
        """Select the lines at these positions."""
        among_refilled = pd.Index(self.refilled).get_indexer(pd.Index(places))
        refilled = np.flatnonzero(among_refilled >= 0)
        rows = MarkerRows(self.rows.matrix, self.rows.lines[places], self.rows.rows[places])
        whole, in_whole = self._origin
        filled = self.filled[among_refilled[refilled]]
        return Calls(rows, refilled, filled, self.hidden[places], (whole, in_whole[places]))

    @property
    def _origin(self) -> tuple["Calls", np.ndarray]:
        return self.source or (self, np.arange(len(self)))

    @cached_property
    def squared_lengths(self) -> np.ndarray:
        """The expected sum of squares of each line's true, centred dosages."""
        lengths = self.rows.squared_lengths.copy()
        lengths[self.refilled] = np.einsum("ij,ij->i", self.filled, self.filled, dtype=float)
        return lengths + self.hidden

    def products(self, others: "Calls") -> np.ndarray:
        """Z times the others' Z', without the hidden part of a line's product with itself."""
        products = self.rows.products(others.rows)
        if len(self.refilled):
            products[self.refilled] = others._with_refilled(self).T
        if len(others.refilled):
            products[:, others.refilled] = self._with_refilled(others)
        return products

    def _with_refilled(self, others: "Calls") -> np.ndarray:
        """Return Z times the Z' of the refilled lines of `others`. Subsets of one small source share a cache."""
        whole, places = self._origin
        other_whole, other_places = others._origin
        if whole is not other_whole or len(whole) > MOST_KEPT_LINES:
            return self.times(others.filled.T)
        columns = np.searchsorted(whole.refilled, other_places[others.refilled])
        return whole._products_with_refilled[np.ix_(places, columns)]

    @cached_property
    def _products_with_refilled(self) -> np.ndarray:
        return self.times(self.filled.T)

    def times(self, effects: np.ndarray) -> np.ndarray:
        """Z times effects by marker."""
        product = self.rows.times(effects, effects.dtype.type)
        product[self.refilled] = self.filled @ effects
        return product

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """Z' times values by line."""
        of_the_rest = values.copy()
        of_the_rest[self.refilled] = 0
        return self.rows.transposed_times(of_the_rest) + self.filled.T @ values[self.refilled]


class Filler:
    """Imputes from the principal components of the well-called `tested` lines (Tipping and Bishop 1999).

    Mean imputation would shrink a line with few calls towards the average, although linkage lets its known calls
    predict the missing ones.
    """

    def __init__(self, tested: MarkerRows) -> None:
        self._sample = tested.matrix.select(tested.lines[spread_over(len(tested), MOST_REFERENCE_LINES)])
        self._variances = tested.matrix.panel.variances
        self._dtype = precision_for(len(tested))
        self._missing_shares = self._sample.Z.sums_over_gaps(self._variances) / self._variances.sum()
        self._most_missing = float(np.median(self._missing_shares)) + MANY_MORE_MISSING
        # Imputed dosages vary less than the true ones, by the share that is not recovered.
        recovered = 1 - tested.matrix.genotypes.unrecovered_in(self._sample.lines).mean()
        self._true_variance = self._variances.sum() / max(recovered, LEAST_UNEXPLAINED)

    def calls(self, rows: MarkerRows) -> Calls:
        """Refill the poorly called lines, and work out the variance that each line's missing or imputed calls hide."""
        hidden = rows.Z.sums_over_gaps(self._variances)
        refilled = np.flatnonzero(hidden > self._most_missing * self._variances.sum())
        filled: np.ndarray = np.empty((len(refilled), rows.n_markers), self._dtype)
        if len(refilled):
            poorly_called = rows.matrix.select(rows.lines[refilled])
            filled[:] = poorly_called.centred(dtype=self._dtype)
            gaps = are_missing(poorly_called.dosages())
            by_pattern: dict[bytes, list[int]] = {}
            for place, pattern in enumerate(gaps):
                by_pattern.setdefault(pattern.tobytes(), []).append(place)
            components = self._components
            with threads_for(0):
                for places in by_pattern.values():
                    filled[places], hidden[refilled[places]] = components.fill(filled[places], gaps[places[0]])
        hidden += self._true_variance * rows.matrix.genotypes.unrecovered_in(rows.lines)
        return Calls(rows, refilled, filled, hidden)

    @cached_property
    def _components(self) -> "Components":
        well_called = self._sample.lines[self._missing_shares <= self._most_missing]
        return Components.of(self._sample.matrix.select(well_called).centred(dtype=np.float64), self._variances)


@dataclass(frozen=True, eq=False)
class Components:
    """Principal components of the dosages, for imputation.

    `loadings` is markers × components, and `unexplained` is each marker's residual variance. `probes` is markers ×
    lines: the centred dosages of lines that were held out of the PCA, on which the imputation error is measured.
    """

    loadings: np.ndarray
    unexplained: np.ndarray
    probes: np.ndarray

    @classmethod
    def of(cls, centred: np.ndarray, variances: np.ndarray) -> "Components":
        """Learn the components from centred dosages, with some lines set aside as probes."""
        is_probe = np.zeros(len(centred), bool)
        is_probe[spread_over(len(centred), min(MOST_PROBES, len(centred) // 5 + 1))] = True
        Z = centred[~is_probe] if len(centred) > 1 else centred
        eigenvalues, scores = np.linalg.eigh(Z @ Z.T)
        n_kept = max(min(MOST_COMPONENTS, min(Z.shape) // LINES_A_COMPONENT), 1)
        # The largest eigenvalue left out measures the noise, and is subtracted from each one that is kept.
        shrinkage = np.sqrt(np.clip(1 - eigenvalues[-n_kept - 1 :][0] / np.maximum(eigenvalues[-n_kept:], 1e-12), 0, 1))
        loadings = Z.T @ scores[:, -n_kept:] * shrinkage / np.sqrt(len(Z))
        unexplained = variances - np.einsum("ij,ij->i", loadings, loadings)
        return cls(loadings, np.maximum(unexplained, LEAST_UNEXPLAINED * variances + 1e-9), centred[is_probe].T.copy())

    def fill(self, centred: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, float]:
        """Impute lines that lack the same markers. Return their dosages, and the expected squared error of a line."""
        of_gaps = self.loadings[gaps]
        probes_in_gaps = self.probes[gaps]
        weighted_gaps = of_gaps / self.unexplained[gaps, None]
        # The scores' precision with every marker, less the contribution of the missing markers.
        precision = cho_factor(self._precision - of_gaps.T @ weighted_gaps, check_finite=False)
        scores = cho_solve(precision, self._weighted.T @ np.where(gaps, 0, centred).T, check_finite=False)
        probe_scores = cho_solve(precision, self._probe_totals - weighted_gaps.T @ probes_in_gaps, check_finite=False)
        filled = centred.copy()
        filled[:, gaps] = (of_gaps @ scores).T
        errors = of_gaps @ probe_scores - probes_in_gaps
        return filled, float(np.sum(errors**2) / errors.shape[1])

    @cached_property
    def _weighted(self) -> np.ndarray:
        return self.loadings / self.unexplained[:, None]

    @cached_property
    def _precision(self) -> np.ndarray:
        """The posterior precision of the scores of a line that has every call."""
        return np.eye(self.loadings.shape[1]) + self.loadings.T @ self._weighted

    @cached_property
    def _probe_totals(self) -> np.ndarray:
        return self._weighted.T @ self.probes
