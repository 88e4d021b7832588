"""Recursive elimination of groups of predictors under ridge regression, for many vectors of values at once."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

KEPT_EACH_ROUND, FEWEST_GROUPS, STEPS = 0.5, 4, 15


def _ridge(
    X: np.ndarray, right: np.ndarray, penalties: np.ndarray, active: np.ndarray, effects: np.ndarray
) -> np.ndarray:
    """By conjugate gradients from `effects`, with each column on its own `active` predictors."""

    def applied(vectors: np.ndarray) -> np.ndarray:
        return (X.T @ (X @ vectors) + penalties * vectors) * active

    effects = effects * active
    direction = left = right * active - applied(effects)
    size = (left**2).sum(axis=0)
    for _ in range(STEPS):
        moved = applied(direction)
        step = size / ((direction * moved).sum(axis=0) + 1e-30)
        effects, left = effects + step * direction, left - step * moved
        size, before = (left**2).sum(axis=0), size
        direction = left + size / (before + 1e-30) * direction
    return effects


def importances(
    X: np.ndarray, Y: np.ndarray, groups: np.ndarray, ratio: float, on_round: Callable[[float], None]
) -> np.ndarray:
    """Groups × columns of `Y`: the variance of a group's fitted values, averaged over the rounds, and 0 once it is out.

    `X` and `Y` are centred, `groups` rises from 0, and `ratio` is the residual over the genetic variance. Each round
    drops the half of the groups that explain least.
    """
    X, Y, n_groups = X.astype(np.float32, copy=False), Y.astype(np.float32), groups[-1] + 1
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    within = sparse.block_diag([own.T @ own / len(X) for own in np.split(X, starts[1:], axis=1)], format="csr")
    n_rounds = max(1, int(np.log(FEWEST_GROUPS / n_groups) / np.log(KEPT_EACH_ROUND)) + 1)
    alive, right = np.ones((n_groups, Y.shape[1]), bool), X.T @ Y
    total, effects = np.zeros(alive.shape), np.zeros_like(right)
    for at in range(n_rounds):
        on_round(at / n_rounds)
        active = alive[groups]
        effects = _ridge(X, right, (ratio * within.diagonal() @ active).astype(np.float32), active, effects)
        explained = np.add.reduceat(effects * (within @ effects), starts)
        total += explained / n_rounds
        places = np.argsort(np.argsort(np.where(alive, -explained, np.inf), axis=0, kind="stable"), axis=0)
        alive = places < max(1, round(n_groups * KEPT_EACH_ROUND ** (at + 1)))
    return total
