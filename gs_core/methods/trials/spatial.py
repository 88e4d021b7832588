"""Field trend: two-dimensional P-splines, and the mean residuals of neighbouring plots.

The splines are the smooth-ANOVA mixed model of Lee, Durbán and Eilers (2013), as Rodríguez-Álvarez et al. (2018,
Spatial Statistics 23:52) apply it to trials: a bilinear plane and five smooth terms, each with its own variance.
A grid is a part of a field with coordinates of its own. Grids share the variances, and nothing else.
"""

import math

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from gs_core.methods.trials.terms import Term

SMOOTH = ("smooth rows", "smooth columns", "smooth rows × column", "row × smooth columns", "smooth surface")
PLANE = "plane"
# A curve needs this many distinct positions.
MIN_POSITIONS = 4
SEGMENTS_IN_ALL_GRIDS = 40


def spline_terms(rows: np.ndarray, columns: np.ndarray, grids: np.ndarray) -> tuple[list[Term], list[Term]]:
    """The fixed and the random terms of a smooth surface over each grid. A plot without coordinates gets no trend."""
    placed = ~np.isnan(rows + columns)
    plots_by_grid = [np.flatnonzero(placed & (grids == grid)) for grid in np.unique(grids[placed])]
    if not plots_by_grid:
        return [], []
    max_segments = max(4, int(SEGMENTS_IN_ALL_GRIDS / math.sqrt(len(plots_by_grid))))
    surfaces = [_surface(rows[plots], columns[plots], max_segments) for plots in plots_by_grid]
    terms = []
    for name in (PLANE, *SMOOTH):
        stacked = sparse.coo_array(sparse.block_diag([surface[name] for surface in surfaces]))
        places = (np.concatenate(plots_by_grid)[stacked.row], stacked.col)
        matrix = sparse.csr_array((stacked.data, places), shape=(len(rows), stacked.shape[1]))
        if matrix.count_nonzero():
            terms.append(Term(name, matrix / np.sqrt((matrix * matrix).sum() / placed.sum())))
    if len(plots_by_grid) > 1:
        # Among many small grids, a fixed plane for each would absorb the differences between entries.
        return [], terms
    # The first term is the plane.
    return terms[:1], terms[1:]


def _surface(rows: np.ndarray, columns: np.ndarray, max_segments: int) -> dict[str, np.ndarray]:
    """The design matrix of each term for one grid. Each is scaled so that its effects have one variance."""
    row = _centred(rows)
    column = _centred(columns)
    plane = np.column_stack([row, column, row * column])
    row_curves = _scaled_curves(rows, max_segments)
    column_curves = _scaled_curves(columns, max_segments)
    # The smooth surface has the product of two bases, so each has half the segments.
    coarse_rows, row_penalty = _curves(rows, max_segments, coarsening=2)
    coarse_columns, column_penalty = _curves(columns, max_segments, coarsening=2)
    product = (coarse_rows[:, :, None] * coarse_columns[:, None, :]) / np.sqrt(row_penalty[:, None] + column_penalty)
    matrices = (
        plane,
        row_curves,
        column_curves,
        row_curves * column[:, None],
        column_curves * row[:, None],
        product.reshape(len(rows), product[0].size),
    )
    return {name: matrix[:, matrix.any(axis=0)] for name, matrix in zip((PLANE, *SMOOTH), matrices, strict=True)}


def _scaled_curves(positions: np.ndarray, max_segments: int) -> np.ndarray:
    basis, penalty = _curves(positions, max_segments)
    return basis / np.sqrt(penalty)


def _centred(positions: np.ndarray) -> np.ndarray:
    return (positions - positions.mean()) / (np.ptp(positions) or 1)


def _curves(positions: np.ndarray, max_segments: int, coarsening: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """A basis of cubic B-splines without its straight lines, and its second-difference penalty.

    The basis is rotated so that the penalty is diagonal.
    """
    n_positions = len(np.unique(positions))
    if n_positions < MIN_POSITIONS:
        return np.empty((len(positions), 0)), np.empty(0)
    # A segment for each position up to 20, and for every fourth in a long field, rounded up to an even number.
    wanted = max(min(n_positions, 20), n_positions / 4)
    segments = 2 * math.ceil(min(wanted, max_segments) / 2) // coarsening
    knots = np.arange(-3, segments + 4, dtype=float)
    basis = scipy.interpolate.BSpline.design_matrix(
        (positions - positions.min()) / np.ptp(positions) * segments, knots, 3
    )
    differences = np.diff(np.eye(segments + 3), 2, axis=0)
    penalty, vectors = np.linalg.eigh(differences.T @ differences)
    return basis @ vectors[:, 2:], penalty[2:]


def neighbour_means(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, grids: np.ndarray) -> np.ndarray:
    """Plots × 2: the mean value of the plots on either side, in the same column and in the same row; 0 if none."""
    placed = ~np.isnan(rows + columns)
    grid = grids[placed]
    row = _steps(rows[placed])
    column = _steps(columns[placed])
    field = pd.Series(values[placed]).groupby([grid, row, column]).mean()

    def neighbour(rows_on: int, columns_on: int) -> np.ndarray:
        return field.reindex(pd.MultiIndex.from_arrays([grid, row + rows_on, column + columns_on])).to_numpy()

    means = np.zeros((len(values), 2))
    means[placed, 0] = pd.DataFrame([neighbour(-1, 0), neighbour(1, 0)]).mean().fillna(0)
    means[placed, 1] = pd.DataFrame([neighbour(0, -1), neighbour(0, 1)]).mean().fillna(0)
    return means


def _steps(positions: np.ndarray) -> np.ndarray:
    """Positions counted in the usual spacing, so that metres serve as well as numbers and a gap stays a gap."""
    distinct, codes = np.unique(positions, return_inverse=True)
    gaps = np.diff(distinct)
    steps = np.maximum(np.rint(gaps / np.median(gaps)), 1) if len(gaps) else gaps
    return np.concatenate([[0], np.cumsum(steps)]).astype(int)[codes]
