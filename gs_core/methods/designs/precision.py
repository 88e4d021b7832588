"""How precisely a layout will compare its tests, on a field that is the same for every design.

The field's trend has three equal parts: effects of rows, effects of columns, and a surface of patches. In each, the
correlation falls by a constant factor with every plot of distance (AR1, and AR1 × AR1 for the surface).

The analysis is Winnow's own, which knows nothing of that: it has the terms of `design_of`, with the variances at
which REML settles on such a field. The error of its estimates is then worked out exactly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from gs_core.domain.designs import PlanningVariances
from gs_core.methods.designs.efficiency import indicators
from gs_core.methods.designs.layout import NO_ENTRY, Layout
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.trials.design import design_of
from gs_core.methods.trials.single import MIN_ERROR_DEGREES, MIN_REPLICATED_SHARE

NEIGHBOUR_CORRELATION = 0.7
REML_ROUNDS = 12
# No variance of a field term is taken as less than this share of the residual's.
LEAST_RATIO = 1e-6


def error_degrees_of_freedom(layout: Layout) -> int:
    """The degrees of freedom for error within blocks: the plots, less the entries and the contrasts among blocks.

    Rows and columns are not counted, in any design. The analysis takes them as random, so they use up only a part of
    their number, and only if the field has such trends.
    """
    sown = layout.plots[layout.plots["entry"] != NO_ENTRY]
    return int(len(sown) - sown["entry"].nunique() - sown["block"].nunique() + 1)


def variance_of_difference(layout: Layout, is_check: np.ndarray, variances: PlanningVariances) -> float:
    """The mean error variance of the difference between two tests' adjusted means at this site, without G × E.

    If there are fewer than two tests, it is that of any two entries.
    """
    sown = layout.plots[layout.plots["entry"] != NO_ENTRY]
    is_test = ~is_check if (~is_check).sum() > 1 else np.ones_like(is_check)
    analysis = _Analysis.of(sown)
    field = _Field(sown["row"].to_numpy() - 1, sown["column"].to_numpy() - 1, variances)
    X = indicators(sown["entry"].to_numpy())
    Z = analysis.Z
    copies = X.sum(axis=0)
    averaging = sparse.diags_array(1 / copies) @ X.T
    # With too few repeat plots for BLUEs, the field's effects come from a fit in which the tests are random.
    is_random = is_test & (not analysis.has_blues) & (variances.line > 0)
    shrinkage = np.where(is_random, copies * variances.line / (copies * variances.line + variances.error), 1.0)

    with threads_for(Z.shape[1]):
        # A is the matrix that takes the entries' fitted values out of the plots' values, and V is their covariance.
        mean_Z = (averaging @ Z).toarray()
        AZ = Z.toarray() - X @ (shrinkage[:, None] * mean_Z)
        VAZ = field.covariance_times(AZ)
        entry_totals = X.T @ AZ
        ZAVAZ = AZ.T @ VAZ + variances.line * entry_totals.T @ entry_totals
        mean_variances = field.variances_of_means(X)
        trace_AV = len(sown) * (variances.field + variances.error) - (shrinkage * copies) @ mean_variances
        trace_AV += variances.line * copies @ (1 - shrinkage)
        n_free = len(sown) - int((~is_random).sum()) - analysis.n_fixed
        H = _inverse_at_reml(Z.T @ AZ, ZAVAZ, trace_AV, n_free, analysis.term)

        # A test's error is that of its plots' mean, less its adjustment, which is its row of `weights` times Z'Ay.
        weights = (mean_Z[is_test] - mean_Z[is_test].mean(axis=0)) @ H
        of_all_tests = (averaging.T @ is_test.astype(float))[:, None]
        of_means = mean_variances[is_test].sum() - np.vdot(of_all_tests, field.covariance_times(of_all_tests)) / len(
            weights
        )
        shared = np.vdot(weights, (averaging @ VAZ)[is_test])
        of_adjustments = np.vdot(weights @ ZAVAZ, weights)
    return float(2 * (of_means - 2 * shared + of_adjustments) / (len(weights) - 1))


@dataclass(frozen=True, eq=False)
class _Analysis:
    """The field's effects that a trial's fit will have. `term` numbers the random term of each column of `Z`, or is -1.

    `has_blues` is whether there are enough repeat plots to fit the entries as fixed.
    """

    Z: sparse.csr_array
    term: np.ndarray
    has_blues: bool

    @classmethod
    def of(cls, sown: pd.DataFrame) -> "_Analysis":
        labels = sown.astype(str).rename(columns={"entry": "line"})
        records = labels.assign(trial="", experiment="", plot="", plant="", cycle="", family="", is_check=False)
        design = design_of(records, pd.DataFrame(), splines=False)
        fixed = [term.matrix[:, 1:] for term in design.fixed]
        random = [term for term in design.field_terms if 1 < term.size < len(sown)]
        n_fixed = sum(matrix.shape[1] for matrix in fixed)
        # A column of zeros keeps the matrices from being empty.
        matrices = [*fixed, *(term.matrix for term in random), sparse.csr_array((len(sown), 1))]
        sizes = [n_fixed, *(term.size for term in random), 1]
        n_repeats = len(sown) - sown["entry"].nunique()
        n_variances = 1 + sum(term.size > 1 for term in design.field_terms)
        return cls(
            Z=sparse.hstack(matrices, format="csr"),
            term=np.repeat(np.arange(len(sizes)) - 1, sizes),
            has_blues=n_repeats - n_fixed >= MIN_ERROR_DEGREES * n_variances
            and n_repeats >= MIN_REPLICATED_SHARE * len(sown),
        )

    @property
    def n_fixed(self) -> int:
        return int((self.term < 0).sum())


@dataclass(frozen=True, eq=False)
class _Field:
    """The covariance of the plots' values apart from their entries: trend and independent error."""

    rows: np.ndarray
    columns: np.ndarray
    variances: PlanningVariances

    def covariance_times(self, matrix: np.ndarray) -> np.ndarray:
        """The plots × plots covariance times a matrix with a row for each plot."""
        grid = np.zeros((self.rows.max() + 1, self.columns.max() + 1, matrix.shape[1]))
        grid[self.rows, self.columns] = matrix
        of_rows = _smoothed(grid.sum(axis=1))[self.rows]
        of_columns = _smoothed(grid.sum(axis=0))[self.columns]
        of_surface = _smoothed(_smoothed(grid).swapaxes(0, 1))[self.columns, self.rows]
        return self.variances.field * (of_rows + of_columns + of_surface) / 3 + self.variances.error * matrix

    def variances_of_means(self, X: sparse.csr_array) -> np.ndarray:
        """The variance of the mean of each entry's plots. X is the plots × entries matrix of indicators."""
        pairs = sparse.coo_array(X @ X.T)
        down = NEIGHBOUR_CORRELATION ** np.abs(self.rows[pairs.row] - self.rows[pairs.col])
        across = NEIGHBOUR_CORRELATION ** np.abs(self.columns[pairs.row] - self.columns[pairs.col])
        of_trend = X.T @ np.bincount(pairs.row, (down + across + down * across) / 3)
        copies = X.sum(axis=0)
        return self.variances.field * of_trend / copies**2 + self.variances.error / copies


def _smoothed(values: np.ndarray) -> np.ndarray:
    """The AR1 correlation matrix of the first axis times the values, by one pass in each direction."""
    forward = values.copy()
    backward = values.copy()
    for at in range(1, len(values)):
        forward[at] += NEIGHBOUR_CORRELATION * forward[at - 1]
        backward[-at - 1] += NEIGHBOUR_CORRELATION * backward[-at]
    return forward + backward - values


def _inverse_at_reml(ZAZ: np.ndarray, ZAVAZ: np.ndarray, trace_AV: float, n_free: int, term: np.ndarray) -> np.ndarray:
    """The inverse of the field effects' mixed-model equations, at the variances that REML gives on average.

    It iterates Schall's (1991) equations, with each sum of squares replaced by its expectation.
    """
    is_random = term >= 0
    of_term = term[is_random]
    ratios = np.full(of_term.max() + 1, 0.1)
    penalties = np.zeros(len(term))
    for _ in range(REML_ROUNDS):
        penalties[is_random] = 1 / ratios[of_term]
        H = scipy.linalg.inv(ZAZ + np.diag(penalties))
        spread = H @ ZAVAZ
        residual = (trace_AV - spread.trace()) / max(n_free, 1)
        if residual <= 0:
            break
        squares = np.bincount(of_term, (spread * H).sum(axis=1)[is_random])
        dimensions = np.bincount(of_term, (1 - penalties * H.diagonal())[is_random])
        ratios = np.clip(squares / np.maximum(dimensions, 1e-9) / residual, LEAST_RATIO, 1 / LEAST_RATIO)
    return H
