"""The cyclic alpha designs of Patterson and Williams, which often beat any that swaps can find when blocks are many.

The entries fall into k groups of s. In each replicate, member x of a group lies in block x + shift (mod s), so the
replicates × groups array of shifts is the whole design. Its canonical factors follow from one small matrix for each
Fourier frequency f: with U the array of exp(2πi f shift / s), they are the eigenvalues of I − UU* / (kr).
"""

import math

import numpy as np

MOST_SWEEPS = 40
FEWEST_SWEEPS = 3
# Work is counted in products of complex numbers, and the handling of a shift as this many.
WORK_PER_SHIFT = 4000
MOST_WORK = 40_000_000
# Sums that differ by less than this share are equal, so that rounding decides nothing.
TIE = 1e-8


def cyclic_design(n_entries: int, n_replicates: int, n_blocks: int, rng: np.random.Generator) -> np.ndarray | None:
    """Replicates × entries: each entry's block in a good cyclic design. None if the search would take too long.

    Whenever no one shift can be bettered, the search goes on from the best array so far, with two shifts drawn anew.
    The last group is cut short if need be, so blocks differ by at most one plot.
    """
    n_groups = math.ceil(n_entries / n_blocks)
    work_per_sweep = n_replicates * n_groups * (WORK_PER_SHIFT + ((n_replicates - 1) * n_blocks) ** 2 // 2)
    n_sweeps = min(MOST_SWEEPS, MOST_WORK // work_per_sweep)
    if n_sweeps < FEWEST_SWEEPS:
        return None
    shifts = rng.integers(n_blocks, size=(n_replicates, n_groups))
    best, least = shifts, math.inf
    for _ in range(n_sweeps):
        before = shifts.copy()
        for replicate in rng.permutation(n_replicates):
            criterion = _improve_replicate(shifts, replicate, n_blocks)
        if criterion < least * (1 - TIE):
            best, least = shifts.copy(), criterion
        if np.array_equal(shifts, before):
            shifts = best.copy()
            shifts.flat[rng.integers(shifts.size, size=2)] = rng.integers(n_blocks, size=2)
    group, member = np.divmod(np.arange(n_entries), n_blocks)
    return (member + best[:, group]) % n_blocks


def _improve_replicate(shifts: np.ndarray, replicate: int, n_blocks: int) -> float:
    """Give each of one replicate's shifts its best value in turn. Return the sum of the reciprocal canonical factors.

    Only one row and column g of each frequency's matrix change. With A the rest of it and c the diagonal element, the
    trace of its inverse is tr(A⁻¹) + (1 + |A⁻¹g|²) / (c − g*A⁻¹g).
    """
    n_replicates, n_groups = shifts.shape
    # The frequencies f and s − f have the same factors.
    frequencies = np.arange(1, n_blocks // 2 + 1)
    counts = np.where(2 * frequencies == n_blocks, 1, 2)
    waves = np.exp(2j * np.pi * np.outer(np.arange(n_blocks), frequencies) / n_blocks) / math.sqrt(shifts.size)
    backwards = waves.conj()
    # Frequencies × other replicates × groups.
    others = waves[np.delete(shifts, replicate, axis=0)].transpose(2, 0, 1)
    inverse = np.linalg.inv(np.eye(n_replicates - 1) - others @ others.conj().transpose(0, 2, 1))
    of_others = np.einsum("fii->f", inverse).real
    own = shifts[replicate]
    g = np.einsum("fij,jf->fi", others, backwards[own])
    for group in range(n_groups):
        # Values of the shift × frequencies × other replicates.
        candidates = g + others[:, :, group] * (backwards - backwards[own[group]])[:, :, None]
        solved = np.einsum("fij,vfj->vfi", inverse, candidates)
        remainder = 1 - 1 / n_replicates - (candidates.conj() * solved).real.sum(axis=2)
        # A remainder of zero is a disconnected design.
        criteria = (of_others + (1 + (np.abs(solved) ** 2).sum(axis=2)) / np.maximum(remainder, 1e-6)) @ counts
        is_best = criteria < criteria.min() * (1 + TIE)
        if not is_best[own[group]]:
            own[group] = is_best.argmax()
            g = candidates[own[group]]
    return float(criteria.min())
