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
    """The fixed and the random terms. A plot without coordinates gets no trend."""
    placed = ~np.isnan(rows + columns)
    members = [np.flatnonzero(placed & (grids == grid)) for grid in np.unique(grids[placed])]
    most = max(4, int(SEGMENTS_IN_ALL_GRIDS / math.sqrt(max(len(members), 1))))
    surfaces = [_surface(rows[plots], columns[plots], most) for plots in members]
    terms = []
    for name in (PLANE, *SMOOTH) if members else ():
        stacked = sparse.coo_array(sparse.block_diag([surface[name] for surface in surfaces]))
        places = (np.concatenate(members)[stacked.row], stacked.col)
        matrix = sparse.csr_array((stacked.data, places), shape=(len(rows), stacked.shape[1]))
        if matrix.count_nonzero():
            terms.append(Term(name, matrix / np.sqrt((matrix * matrix).sum() / placed.sum())))
    # Among many small grids, a fixed plane for each would eat the differences between entries.
    n_fixed = int(len(members) == 1)
    return terms[:n_fixed], terms[n_fixed:]


def _surface(rows: np.ndarray, columns: np.ndarray, most: int) -> dict[str, np.ndarray]:
    row, column = _centred(rows), _centred(columns)
    along, across = (basis / np.sqrt(penalty) for basis, penalty in (_curves(axis, most) for axis in (rows, columns)))
    (coarse_rows, row_penalty), (coarse_columns, column_penalty) = (_curves(axis, most, 2) for axis in (rows, columns))
    both = (coarse_rows[:, :, None] * coarse_columns[:, None, :]) / np.sqrt(row_penalty[:, None] + column_penalty)
    plane = np.column_stack([row, column, row * column])
    parts = (along, across, along * column[:, None], across * row[:, None], both.reshape(len(rows), both[0].size))
    return dict(zip((PLANE, *SMOOTH), (part[:, part.any(axis=0)] for part in (plane, *parts)), strict=True))


def _centred(positions: np.ndarray) -> np.ndarray:
    return (positions - positions.mean()) / (np.ptp(positions) or 1)


def _curves(positions: np.ndarray, most: int, coarsening: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Cubic B-splines, turned so that their second-difference penalty is diagonal, without its straight lines."""
    n_positions = len(np.unique(positions))
    if n_positions < MIN_POSITIONS:
        return np.empty((len(positions), 0)), np.empty(0)
    segments = 2 * math.ceil(min(max(min(n_positions, 20), n_positions / 4), most) / 2) // coarsening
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
    places = [grids[placed], _steps(rows[placed]), _steps(columns[placed])]
    field = pd.Series(values[placed]).groupby(places).mean()
    means = np.zeros((len(values), 2))
    for axis in (1, 2):
        sides = []
        for shift in (-1, 1):
            beside = [place + shift * (at == axis) for at, place in enumerate(places)]
            sides.append(field.reindex(pd.MultiIndex.from_arrays(beside)).to_numpy())
        means[placed, axis - 1] = pd.DataFrame(sides).mean().fillna(0)
    return means


def _steps(positions: np.ndarray) -> np.ndarray:
    """Positions counted in the usual spacing, so that metres serve as well as numbers and a gap stays a gap."""
    distinct, codes = np.unique(positions, return_inverse=True)
    gaps = np.diff(distinct)
    steps = np.maximum(np.rint(gaps / np.median(gaps)), 1) if len(gaps) else gaps
    return np.concatenate([[0], np.cumsum(steps)]).astype(int)[codes]
