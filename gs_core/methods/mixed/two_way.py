"""Weighted least squares for value = line + environment, both fixed."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class TwoWayFit:
    """Estimates of line and environment effects.

    `line_weights` is the total weight of each line's records. `groups` numbers, for each environment, the set of
    environments that shared lines connect it to.
    """

    line_values: np.ndarray
    line_weights: np.ndarray
    environment_effects: np.ndarray
    groups: np.ndarray


def fit_two_way(lines: np.ndarray, environments: np.ndarray, y: np.ndarray, weights: np.ndarray) -> TwoWayFit:
    """Fit y = line + environment + error by weighted least squares, absorbing the lines.

    All arguments have a value for each record, and `lines` and `environments` are codes from 0. A line's value is its
    fitted mean over all environments. Groups of environments that share no line cannot be compared, so their lines are
    given the same mean.
    """
    incidence = sparse.csr_array((weights, (lines, environments)))
    line_weights = incidence.sum(axis=1)
    raw_means = np.bincount(lines, weights * y) / line_weights
    shared = incidence.T @ (incidence / line_weights[:, None])
    _, groups = connected_components(shared, directed=False)
    reduced = np.diag(incidence.sum(axis=0)) - shared.toarray()
    totals = np.bincount(environments, weights * (y - raw_means[lines]))
    effects = np.linalg.solve(reduced + weights.mean() * (groups[:, None] == groups), totals)
    values = raw_means - incidence @ effects / line_weights
    if groups.max() > 0:
        group_of_line = np.zeros(len(values), int)
        group_of_line[lines] = groups[environments]
        levels = np.bincount(group_of_line, values) / np.bincount(group_of_line)
        levels -= levels[groups].mean()
        values = values - levels[group_of_line]
        effects = effects + levels[groups]
    return TwoWayFit(values, line_weights, effects, groups)
