"""Augmented and partially replicated designs, whose blocks are linked by the entries that have several plots."""

import math

import numpy as np

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.designs.patches import equal_sizes
from gs_core.methods.designs.search import Blocking, improve
from gs_core.methods.designs.sowing import MOST_BLOCKS, Sowing
from gs_core.methods.designs.spreading import spread_plots

# Unless a block size is given, there are at least this many repeat plots for each block.
REPEATS_PER_BLOCK = 3
# Copies are kept apart by this share of the field's longer side, or less if there are more than two.
REACH = 0.5


def block_sizes(sowing: Sowing) -> np.ndarray:
    """The sizes of the blocks, which differ by at most one. Without repeat plots there is one block."""
    n_plots = int(sowing.copies.sum())
    n_repeats = n_plots - len(sowing.copies)
    if sowing.design == "augmented":
        return equal_sizes(n_plots, int(sowing.copies[sowing.is_check][0]))
    if sowing.block_size is None or n_repeats == 0:
        return equal_sizes(n_plots, max(1, min(math.isqrt(n_plots), n_repeats // REPEATS_PER_BLOCK)))
    # Linking the blocks takes one repeat plot fewer than there are blocks, and one more is needed for error.
    least = max(2, math.ceil(n_plots / min(n_repeats, MOST_BLOCKS)))
    if sowing.block_size < least:
        raise InputError(Message("sowing.blocks_too_small", size=sowing.block_size, least=least, count=n_repeats))
    return equal_sizes(n_plots, min(math.ceil(n_plots / sowing.block_size), n_plots // 2))


def partly_replicated_entries(sowing: Sowing, plots: np.ndarray, blocks: np.ndarray, context: Context) -> np.ndarray:
    """Each plot's entry. Plots are first set aside for the replicated entries, which are then arranged on them."""
    rng = np.random.default_rng(context.seed)
    copies = sowing.copies
    n_blocks = int(blocks.max()) + 1
    replicated = rng.permutation(np.flatnonzero(copies > 1))
    n_set_aside = int(copies[replicated].sum())
    is_set_aside = spread_plots(plots, blocks, _quotas(n_set_aside, np.bincount(blocks), rng), rng, quick=sowing.quick)
    entries = np.empty(len(plots), dtype=int)
    entries[~is_set_aside] = rng.permutation(np.flatnonzero(copies == 1))
    if len(replicated) == 0:
        return entries
    set_aside = rng.permutation(np.flatnonzero(is_set_aside))
    if sowing.design == "augmented":
        entries[set_aside[np.argsort(blocks[set_aside], kind="stable")]] = np.tile(replicated, n_blocks)
        swap_group = blocks
    else:
        entries[set_aside] = np.repeat(replicated, copies[replicated])
        swap_group = np.zeros_like(blocks)
    reach = REACH * (np.ptp(plots, axis=0).max() + 1) * math.sqrt(2 / np.median(copies[replicated]))
    blocking = Blocking([blocks], np.where(is_set_aside, swap_group, -1), np.column_stack([plots, blocks]), reach)
    return improve(entries, blocking, context.part(0, 1, "search"), quick=sowing.quick)


def _quotas(total: int, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Share out plots equally among blocks of these sizes. What is left over goes to random blocks that have room."""
    quotas = np.full(len(sizes), total // len(sizes))
    quotas[rng.choice(np.flatnonzero(sizes > quotas), total % len(sizes), replace=False)] += 1
    return quotas
