"""Recursive elimination of groups of predictors under ridge regression, for many vectors of values at once."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

KEPT_EACH_ROUND = 0.5
FEWEST_GROUPS = 4
STEPS = 15


def _ridge(
    X: np.ndarray, right: np.ndarray, penalties: np.ndarray, active: np.ndarray, effects: np.ndarray
) -> np.ndarray:
    """Solve (X'X + penalty × I) effects = right approximately, by `STEPS` conjugate-gradient steps from `effects`.

    X is lines × predictors. Each column of `right` is a separate regression, with its penalty and its `active`
    predictors.
    """

    def times_coefficient_matrix(vectors: np.ndarray) -> np.ndarray:
        return (X.T @ (X @ vectors) + penalties * vectors) * active

    effects = effects * active
    residual = right * active - times_coefficient_matrix(effects)
    direction = residual
    squared_norm = (residual**2).sum(axis=0)
    for _ in range(STEPS):
        image = times_coefficient_matrix(direction)
        step = squared_norm / ((direction * image).sum(axis=0) + 1e-30)
        effects = effects + step * direction
        residual = residual - step * image
        previous_norm = squared_norm
        squared_norm = (residual**2).sum(axis=0)
        direction = residual + squared_norm / (previous_norm + 1e-30) * direction
    return effects


def importances(
    X: np.ndarray, Y: np.ndarray, groups: np.ndarray, ratio: float, on_round: Callable[[float], None]
) -> np.ndarray:
    """Score groups of predictors by recursive elimination under ridge regression. Returns groups × responses.

    `X` is lines × predictors and `Y` lines × responses, both centred. `groups` numbers each predictor's group, rising
    from 0, and `ratio` is the residual over the genetic variance. Each round drops the half of the groups that explain
    least. A group's score is the variance of its fitted values, averaged over the rounds, with 0 for the rounds after
    it is dropped.
    """
    X = X.astype(np.float32, copy=False)
    Y = Y.astype(np.float32)
    n_groups = groups[-1] + 1
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    within_group_covariance = sparse.block_diag(
        [block.T @ block / len(X) for block in np.split(X, starts[1:], axis=1)], format="csr"
    )
    n_rounds = max(1, int(np.log(FEWEST_GROUPS / n_groups) / np.log(KEPT_EACH_ROUND)) + 1)
    retained = np.ones((n_groups, Y.shape[1]), bool)
    right = X.T @ Y
    total = np.zeros(retained.shape)
    effects = np.zeros_like(right)
    for round_number in range(n_rounds):
        on_round(round_number / n_rounds)
        active = retained[groups]
        penalties = (ratio * within_group_covariance.diagonal() @ active).astype(np.float32)
        effects = _ridge(X, right, penalties, active, effects)
        explained = np.add.reduceat(effects * (within_group_covariance @ effects), starts)
        total += explained / n_rounds
        ranks = np.argsort(np.argsort(np.where(retained, -explained, np.inf), axis=0, kind="stable"), axis=0)
        retained = ranks < max(1, round(n_groups * KEPT_EACH_ROUND ** (round_number + 1)))
    return total
