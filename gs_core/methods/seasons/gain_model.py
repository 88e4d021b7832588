"""The means of groups of lines, such as cohorts, freed from the effects of the trials that they stood in.

value = trial + group + line + line × year + line × location + line × trial + error. Trials and groups are fixed, and
the rest is random. Since lines are random, the likelihood is not misled where lines went on for their results, so long
as those results are among the cells (Piepho and Möhring 2006). The correction for such selection rests on the
variances, so their uncertainty is carried into that of the means.

Every function takes `cells` with the columns trial, line, group, value, error, year and location. The labels are
integer codes, and `error` is 0 throughout where it is unknown.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.methods.trials.model import RESIDUAL, fit_model
from gs_core.methods.trials.terms import factor

# For each random term, the column whose label two cells of a line must share to share its effect.
SHARED = {"line": "line", "line_year": "year", "line_location": "location", "line_trial": "trial"}
# Beyond this many cells, the variances come from a random sample of the lines. The means always use every cell.
MOST_CELLS_FOR_VARIANCES = 30_000
MOST_CHECKS_ADDED = 10
ELEMENTS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Variances:
    """The variances of the random terms that could be told apart, and the covariance matrix of these estimates."""

    values: dict[str, float]
    covariance: np.ndarray


@dataclass(frozen=True, eq=False)
class Effects:
    """The effects of the `trials` and then of the `groups`, with their covariance matrix. The first trial's is 0."""

    trials: np.ndarray
    groups: np.ndarray
    values: np.ndarray
    covariance: np.ndarray


def estimate_variances(cells: pd.DataFrame, on_step: Callable[[], None]) -> Variances:
    """Estimate the variances by REML. `cells` also has the column is_check."""
    cells = _sample(cells)
    has_errors = bool(cells["error"].any())
    random = [factor(name, cells, ["line", column]) for name, column in SHARED.items()]
    fit = fit_model(
        cells["value"].to_numpy(),
        [factor("trial", cells, ["trial"]), factor("group", cells, ["group"])],
        random,
        weights=1 / cells["error"].to_numpy() if has_errors else None,
        known_residual=has_errors,
        on_step=on_step,
    )
    values = fit.variances
    if not has_errors:
        # The floor keeps a line's covariance matrix invertible.
        values["line_trial"] = max(values.pop(RESIDUAL), 1e-8 * cells["value"].var())
    information = _Fit(cells, values).information
    lengths = np.sqrt(np.maximum(information.diagonal(), 1e-300))
    scales = np.outer(lengths, lengths)
    covariance = np.linalg.pinv(information / scales, rcond=1e-8, hermitian=True) / scales
    # Where the data say next to nothing of a variance, it is still no larger than the variance of the values.
    errors = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    shrinkage = np.minimum(1, cells["value"].var() / errors)
    return Variances(values, covariance * np.outer(shrinkage, shrinkage))


def estimate_effects(cells: pd.DataFrame, variances: Variances) -> Effects:
    """Estimate trials and groups by generalised least squares. They must all be connected through the cells."""
    fit = _Fit(cells, variances.values)
    covariance = fit.covariance + fit.sensitivity @ variances.covariance @ fit.sensitivity.T
    return Effects(fit.trials, fit.groups, fit.effects, covariance)


def _sample(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of a random sample of lines, and of the most tested checks. Small data are returned whole."""
    if len(cells) <= MOST_CELLS_FOR_VARIANCES:
        return cells
    sizes = cells.groupby("line").size().sample(frac=1, random_state=0)
    sampled = sizes.index[sizes.cumsum() <= MOST_CELLS_FOR_VARIANCES]
    checks = cells.loc[cells["is_check"], "line"].value_counts().index[:MOST_CHECKS_ADDED]
    return cells[cells["line"].isin(sampled.union(checks))]


class _Fit:
    """Generalised least squares at given variances, for V that is block-diagonal by line.

    With V_k the derivative of V in variance k and P the REML projection, the working variates are U_k = V_k P y.
    `sensitivity` is the derivative of the effects in the variances, −(X'V^-1 X)^-1 X'V^-1 U, and `information` is
    the average information on the variances, U'PU / 2.
    """

    def __init__(self, cells: pd.DataFrame, variances: dict[str, float]) -> None:
        self.cells = cells
        self.variances = variances
        self.trials, trial_codes = np.unique(cells["trial"], return_inverse=True)
        self.groups, group_codes = np.unique(cells["group"], return_inverse=True)
        columns = np.column_stack([trial_codes, len(self.trials) + group_codes]).ravel()
        X = sparse.csr_array((np.ones(len(columns)), columns, np.arange(0, len(columns) + 1, 2)))
        y = cells["value"].to_numpy()

        normal = np.zeros((X.shape[1], X.shape[1]))
        right = np.zeros(X.shape[1])
        for rows, inverse, _ in self._blocks():
            weighted = inverse @ X[rows]
            normal += (X[rows].T @ weighted).toarray()
            right += weighted.T @ y[rows]
        self.covariance = np.zeros_like(normal)
        self.covariance[1:, 1:] = np.linalg.pinv(normal[1:, 1:], rcond=1e-13, hermitian=True)
        self.effects = self.covariance @ right

        residuals = y - X @ self.effects
        variates = np.zeros((len(y), len(variances)))
        weighted_variates = np.zeros_like(variates)
        for rows, inverse, patterns in self._blocks():
            Py = (inverse @ residuals[rows]).reshape(len(patterns[0]), -1, 1)
            variates[rows] = np.column_stack([(pattern @ Py).ravel() for pattern in patterns])
            weighted_variates[rows] = inverse @ variates[rows]
        crossed = X.T @ weighted_variates
        self.sensitivity = -self.covariance @ crossed
        self.information = (variates.T @ weighted_variates + crossed.T @ self.sensitivity) / 2

    def _blocks(self) -> Iterator[tuple[np.ndarray, sparse.csr_array, list[np.ndarray]]]:
        """Yield batches of lines with equally many cells: their rows, V^-1, and each V_k as lines × cells × cells."""
        lines = self.cells["line"].to_numpy()
        errors = self.cells["error"].to_numpy()
        labels = [self.cells[SHARED[name]].to_numpy() for name in self.variances]
        order = np.argsort(lines, kind="stable")
        sizes = np.bincount(lines)
        starts = np.cumsum(sizes) - sizes
        for size in np.unique(sizes[sizes > 0]):
            all_rows = order[starts[sizes == size, None] + np.arange(size)]
            step = max(1, ELEMENTS_AT_ONCE // size**2)
            for first in range(0, len(all_rows), step):
                rows = all_rows[first : first + step]
                patterns = [label[rows][:, :, None] == label[rows][:, None, :] for label in labels]
                V = errors[rows][:, :, None] * np.eye(size)
                for variance, pattern in zip(self.variances.values(), patterns, strict=True):
                    V += variance * pattern
                inverse = sparse.bsr_array((np.linalg.inv(V), np.arange(len(rows)), np.arange(len(rows) + 1)))
                yield rows.ravel(), inverse.tocsr(), patterns
