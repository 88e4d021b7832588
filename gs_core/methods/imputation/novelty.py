"""How much harder than the dense lines a sparse line is to impute, judged by its own calls.

Local LD learns its errors among the dense lines, which have dense relatives. A line of a new family has none. So each
of its calls is predicted from its others, by the covariances among the dense lines, and so are the calls of dense lines
that are held out. With the precision matrix P of the centred calls z, the error at marker j is (P z)_j / P_jj.
"""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.imputation.panels import Panel

FEWEST_DONORS = 10
MOST_DONORS = 1000
FEWEST_MARKERS = 10
MOST_MARKERS = 600
N_FOLDS = 5
# What is added to the covariances' diagonal, as shares of the mean variance. The best in the held-out lines is used.
RIDGES = (0.05, 0.2, 1.0)


@dataclass(frozen=True, eq=False)
class Novelty:
    """The dense lines' `means` and `precision` at some `columns` of a sparse panel.

    `usual` is the mean squared error that a held-out dense line seldom exceeds: the mean plus one standard deviation.
    """

    columns: np.ndarray
    means: np.ndarray
    precision: np.ndarray
    usual: float

    @classmethod
    def of(cls, genotypes: Genotypes, panel: Panel, panels: list[Panel]) -> "Novelty | None":
        """Learn from the panel that has most of what this one lacks. None if it has too few lines or shared markers."""
        richer = [other for other in panels if len(other.rows) >= FEWEST_DONORS and not panel.covers(other.typed)]
        if not richer:
            return None
        donors = max(richer, key=lambda other: np.count_nonzero(other.typed & ~panel.typed))
        columns = np.flatnonzero(panel.typed & donors.typed)
        if len(columns) < FEWEST_MARKERS:
            return None
        columns = columns[spread_over(len(columns), MOST_MARKERS)]
        rows = donors.rows[spread_over(len(donors.rows), MOST_DONORS)]
        calls = as_floats(genotypes.dosages[np.ix_(rows, columns)])
        means = np.nansum(calls, axis=0) / np.maximum(np.count_nonzero(~np.isnan(calls), axis=0), 1)
        centred = calls - means
        folds = np.arange(len(rows)) % N_FOLDS
        errors = np.empty((len(RIDGES), len(rows)))
        for of_ridge, ridge in zip(errors, RIDGES, strict=True):
            for fold in range(N_FOLDS):
                precision = _precision(centred[folds != fold], ridge)
                of_ridge[folds == fold] = _mean_squares(_errors(centred[folds == fold], precision))
        best = int(errors.mean(axis=1).argmin())
        return cls(columns, means, _precision(centred, RIDGES[best]), float(errors[best].mean() + errors[best].std()))

    def predicted(self, calls: np.ndarray) -> np.ndarray:
        """Predict each call at the `columns` from the line's others. `calls` is lines × all markers."""
        return calls[:, self.columns] - _errors(calls[:, self.columns] - self.means, self.precision)

    def excess(self, calls: np.ndarray) -> np.ndarray:
        """Give what each line's mean squared error at its own calls exceeds the usual one by."""
        return np.maximum(_mean_squares(self.predicted(calls) - calls[:, self.columns]) - self.usual, 0)


def _precision(centred: np.ndarray, ridge: float) -> np.ndarray:
    known = np.nan_to_num(centred)
    covariances = known.T @ known / len(known)
    return np.linalg.inv(covariances + (ridge * covariances.diagonal().mean() + 1e-6) * np.eye(len(covariances)))


def _errors(centred: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Give each call less its prediction from the line's others, and NaN where there is no call."""
    return np.where(np.isnan(centred), np.nan, np.nan_to_num(centred) @ precision / precision.diagonal())


def _mean_squares(errors: np.ndarray) -> np.ndarray:
    return np.nansum(errors**2, axis=1) / np.maximum(np.count_nonzero(~np.isnan(errors), axis=1), 1)
