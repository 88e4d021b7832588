"""Spreading checks, replicated plots and relatives over a field, at no cost in efficiency.

A design is first made of labels. Which entry takes which label is then free, among entries with as many plots.
"""

import math

import numpy as np
import scipy
from scipy import sparse

from gs_core.methods.designs.efficiency import indicators
from gs_core.methods.designs.patches import neighbourhoods
from gs_core.methods.designs.search import levels_of, loop_generator, partners_of
from gs_core.methods.devices.threads import threads_for

NEIGHBOURHOOD_SIDE = 4
# The error variance of a plot, relative to the variance of lines and to that of a row, column, block or neighbourhood.
ERROR_TO_LINE = 4 / 3
ERROR_TO_GROUP = 8.0
# Matrices are rounded to whole numbers up to this size, whose differences still fit in 16 bits.
LARGEST_WHOLE = 2000
STEPS_PER_PLOT = 300
STEPS_PER_LABEL = 400
QUICK_SHARE = 0.1


def spread_plots(
    plots: np.ndarray, blocks: np.ndarray, quotas: np.ndarray, rng: np.random.Generator, *, quick: bool
) -> np.ndarray:
    """Mark each block's quota of its plots, so that rows, columns and neighbourhoods all get their share of marks."""
    from gs_core.methods.designs.swap_loops import even_out

    is_marked = np.zeros(len(plots), dtype=bool)
    for block, quota in enumerate(quotas):
        is_marked[rng.choice(np.flatnonzero(blocks == block), quota, replace=False)] = True
    share = is_marked.mean()
    if share in (0, 1):
        return is_marked
    # A neighbourhood of this side should hold about one plot of the rarer kind.
    side = max(2, round(math.sqrt(1 / min(share, 1 - share))))
    groupings = [*plots.T, *neighbourhoods(plots, side), *neighbourhoods(plots, 2)]
    excess = indicators(*groupings).T @ (is_marked - share)
    steps = int(STEPS_PER_PLOT * len(plots) * (QUICK_SHARE if quick else 1))
    even_out(is_marked, partners_of(blocks), levels_of(groupings), excess, steps, loop_generator(rng))
    return is_marked


def spread_checks(
    labels: np.ndarray, plots: np.ndarray, factors: list[np.ndarray], is_check: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The entry of each label of a resolvable design: at random, but with checks in different blocks, and apart."""
    from gs_core.methods.designs.swap_loops import relabel

    entries = rng.permutation(len(is_check))
    if not 1 < is_check.sum() < len(is_check):
        return entries
    # Sharing a level of the blocking factors outweighs all else.
    nearness = _nearness(labels, [*plots.T, *neighbourhoods(plots, NEIGHBOURHOOD_SIDE)])
    nearness += 30 * _nearness(labels, factors)
    np.fill_diagonal(nearness, 0)
    nearness = _whole(nearness)
    partners = partners_of(np.zeros(len(entries), dtype=int))
    # The checks of a small trial have few good places, so it gets several starts.
    choices = []
    for _ in range(max(1, min(20, 1000 // len(entries)))):
        entries = rng.permutation(len(is_check))
        likeness = np.outer(is_check[entries], is_check[entries]).astype(np.int16)
        relabel(entries, partners, likeness, nearness, 64 * len(entries), loop_generator(rng))
        checks = np.flatnonzero(is_check[entries])
        choices.append((nearness[np.ix_(checks, checks)].sum(), entries))
    return min(choices, key=lambda choice: choice[0])[1]


def spread_relatives(
    entries: np.ndarray,
    plots: np.ndarray,
    groupings: list[np.ndarray],
    is_check: np.ndarray,
    kinship: np.ndarray,
    rng: np.random.Generator,
    *,
    quick: bool,
) -> np.ndarray:
    """Exchange tests with equal copies, so that relatives seldom share a neighbourhood or a group of the `groupings`.

    `entries` and the result have each plot's entry. With M the error covariance of a GBLUP on a level field, and L the
    information that the field's effects take away, the summed PEV rises by about tr(M²L). That is what is lowered.
    """
    from gs_core.methods.designs.swap_loops import relabel

    copies = np.bincount(entries)
    partners = partners_of(np.where(is_check, -1, copies))
    if len(partners) < 2:
        return entries
    with threads_for(len(copies)):
        likeness = _whole(_likeness(kinship, copies))
    nearness = _whole(_nearness(entries, [*groupings, *neighbourhoods(plots, NEIGHBOURHOOD_SIDE)]))
    successors = np.arange(len(copies))
    steps = int(STEPS_PER_LABEL * len(partners) * (QUICK_SHARE if quick else 1))
    relabel(successors, partners, likeness, nearness, steps, loop_generator(rng))
    return successors[entries]


def _likeness(kinship: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """The square of the entries' prediction error covariance, less its typical diagonal. Any scale of kinship does."""
    means = kinship.mean(axis=0)
    K = kinship - means - means[:, None] + means.mean()
    variance = K.diagonal().mean()
    if variance <= 1e-12 * np.abs(kinship.diagonal()).max():
        return np.zeros_like(K)
    errors = variance * ERROR_TO_LINE / copies
    # With E the diagonal of errors, (K⁻¹ + E⁻¹)⁻¹ = E − E(K + E)⁻¹E, which holds for a singular K too.
    K[np.diag_indices_from(K)] += errors
    M = -errors[:, None] * scipy.linalg.inv(K, overwrite_a=True) * errors
    M[np.diag_indices_from(M)] += errors
    squared = M @ M.T
    squared[np.diag_indices_from(M)] -= squared.diagonal().mean()
    return squared


def _nearness(labels: np.ndarray, groupings: list[np.ndarray]) -> np.ndarray:
    """Labels × labels: how much of a comparison the random effects of the groups that they share would absorb."""
    groups = indicators(*groupings)
    incidence = indicators(labels).T @ groups
    weights = sparse.diags_array(1 / (groups.sum(axis=0) + ERROR_TO_GROUP))
    return (incidence @ weights @ incidence.T).toarray()


def _whole(matrix: np.ndarray) -> np.ndarray:
    """A symmetric matrix scaled and rounded to small whole numbers, whose sums are the same on any computer."""
    # With an irrational scale, no simple fraction lies halfway between two whole numbers.
    scale = (LARGEST_WHOLE - math.pi) / max(np.abs(matrix).max(), 1e-300)
    return np.ascontiguousarray(np.rint(matrix * scale), dtype=np.int16)
