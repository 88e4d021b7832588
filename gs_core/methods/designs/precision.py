"""How precisely a layout will compare its tests, on a field that is the same for every design.

The field's trend has three equal parts: effects of rows, effects of columns, and a surface of patches. In each, the
correlation falls by a constant factor with every plot of distance (AR1, and AR1 × AR1 for the surface).

The analysis is Winnow's own, which knows nothing of that: it has the terms of `design_of`, with the variances at
which REML settles on such a field. For given variances, the error of its estimates is worked out exactly. It is
averaged over the variances that REML may estimate instead, since a trial with few repeat plots estimates them poorly.
"""

from dataclasses import dataclass
from functools import cached_property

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
        equations = _Equations(Z.T @ AZ, analysis.term, max(n_free, 1))
        ratios = equations.expected_ratios(ZAVAZ, trace_AV)

        # A test's error is that of its plots' mean, less its adjustment: its row of `exposure` times the effects.
        n_tests = int(is_test.sum())
        exposure = mean_Z[is_test] - mean_Z[is_test].mean(axis=0)
        test_total = (averaging.T @ is_test.astype(float))[:, None]
        of_means = mean_variances[is_test].sum() - np.vdot(test_total, field.covariance_times(test_total)) / n_tests
        with_means = exposure.T @ (averaging @ VAZ)[is_test]
        with_itself = exposure.T @ exposure
        sums_of_squares = []
        for estimate in equations.likely_estimates(ratios):
            H = equations.inverse(estimate)
            sums_of_squares.append(of_means - 2 * np.vdot(H, with_means) + np.vdot(H @ ZAVAZ, with_itself @ H))
    return float(2 * np.mean(sums_of_squares) / (n_tests - 1))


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


@dataclass(frozen=True, eq=False)
class _Equations:
    """The mixed-model equations of the field's effects, after the entries. `n_free` is REML's degrees of freedom.

    `term` numbers each effect's random term, or is -1. A term's ratio is its variance over the residual's.
    """

    ZAZ: np.ndarray
    term: np.ndarray
    n_free: int

    @cached_property
    def members(self) -> np.ndarray:
        """Random terms × effects: 1 where the effect is of the term."""
        return (self.term == np.arange(self.term.max() + 1)[:, None]).astype(float)

    def inverse(self, ratios: np.ndarray) -> np.ndarray:
        return scipy.linalg.inv(self.ZAZ + np.diag((1 / ratios) @ self.members))

    def expected_ratios(self, ZAVAZ: np.ndarray, trace_AV: float) -> np.ndarray:
        """Iterate Schall's equations for REML, with each sum of squares replaced by its expectation."""
        ratios = np.full(len(self.members), 0.1)
        for _ in range(REML_ROUNDS):
            H = self.inverse(ratios)
            spread = H @ ZAVAZ
            residual = (trace_AV - spread.trace()) / self.n_free
            if residual <= 0:
                break
            squares = self.members @ (spread * H).sum(axis=1)
            dimensions = self.members @ (H * self.ZAZ).sum(axis=1)
            before = ratios
            ratios = np.clip(squares / np.maximum(dimensions, 1e-9) / residual, LEAST_RATIO, 1 / LEAST_RATIO)
            if np.allclose(ratios, before, rtol=0.02, atol=0.002):
                break
        return ratios

    def likely_estimates(self, ratios: np.ndarray) -> np.ndarray:
        """Sets of ratios that scatter as REML's estimates do, by Fisher's information, but with none below 0."""
        ZPZ = self.ZAZ - self.ZAZ @ self.inverse(ratios) @ self.ZAZ
        traces = self.members @ ZPZ.diagonal()
        information = (self.members @ ZPZ**2 @ self.members.T - np.outer(traces, traces) / self.n_free) / 2
        amounts, directions = np.linalg.eigh(information)
        # What the data say nothing of, the fit leaves out.
        informed = amounts > 1e-6
        if not informed.any():
            return ratios[None]
        steps = (directions[:, informed] * np.sqrt(informed.sum() / amounts[informed])).T
        return np.maximum(np.vstack([ratios + steps, ratios - steps]), LEAST_RATIO)
