"""Laying out one site: which entry goes into which plot of the real ground."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.designs import RESOLVABLE, Ground
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.designs.efficiency import efficiency, n_independent, resolvable_bound
from gs_core.methods.designs.partly_replicated import block_sizes, partly_replicated_entries
from gs_core.methods.designs.patches import Patches, place_replicates
from gs_core.methods.designs.resolvable import (
    alpha_blocks,
    alpha_labels,
    blocks_of,
    row_column_labels,
    rows_and_columns,
    shuffled_replicates,
)
from gs_core.methods.designs.sowing import Sowing, check_sowing, plots_needed
from gs_core.methods.designs.spreading import spread_checks, spread_relatives

__all__ = ["NO_ENTRY", "Layout", "Sowing", "lay_out", "plots_needed"]

# The `entry` of a filler.
NO_ENTRY = -1


@dataclass(frozen=True, eq=False)
class Layout:
    """One site's plots, by row and column: `row`, `column`, `replicate` and `block` counted from 1, and `entry`.

    `entry` indexes the sowing's entries, and is `NO_ENTRY` for a filler, which has the replicate and block of a plot
    beside it. `block` is numbered through the site. `block_size` is the most entries in a block.

    `efficiency` is the A-efficiency for the blocks or, in a row-column design, for the rows and columns within
    replicates. No resolvable design with as many of them exceeds `bound`. Other designs have none.
    """

    plots: pd.DataFrame
    ground: Ground
    block_size: int
    efficiency: float | None
    bound: float | None


def lay_out(sowing: Sowing, context: Context) -> Layout:
    """Make a connected, randomised design on the sowing's ground. The context's seed repeats it.

    Raises `InputError`, with sizes that work, if there is no such design.
    """
    check_sowing(sowing)
    n_replicates = int(sowing.copies[0]) if sowing.design in RESOLVABLE else 1
    patches = place_replicates(sowing.ground, plots_needed(sowing) // n_replicates, n_replicates)
    plots = patches.plots[~patches.is_spare]
    replicates = patches.patch[~patches.is_spare]
    blocks, entries = _arrange(sowing, patches, context.part(0, 0.7, "design"))
    within_replicates = rows_and_columns(plots, replicates)
    if sowing.kinship is not None:
        context.progress(0.7)
        rng = np.random.default_rng(context.part(0.7, 1, "relatives").seed)
        groupings = within_replicates if blocks.max() < n_replicates else [blocks, *within_replicates]
        entries = spread_relatives(entries, plots, groupings, sowing.is_check, sowing.kinship, rng, quick=sowing.quick)

    factors = within_replicates if sowing.design == "row-column" else [blocks]
    reached = 1.0 if sowing.design == "rcbd" else efficiency(entries, *factors)
    if reached is None:
        raise InputError(Message("sowing.disconnected", usual=math.isqrt(len(plots) // n_replicates) + 1))
    context.progress(1.0)
    n_rows, n_columns = (patches.plots.max(axis=0) + 1).tolist()
    return Layout(
        plots=_table(patches, blocks, entries, fillers=sowing.fillers),
        ground=sowing.ground or Ground(n_rows, n_columns),
        block_size=int(np.bincount(blocks).max()),
        efficiency=reached,
        bound=_bound(sowing, patches, blocks),
    )


def _arrange(sowing: Sowing, patches: Patches, context: Context) -> tuple[np.ndarray, np.ndarray]:
    """The block and the entry of each needed plot."""
    plots = patches.plots[~patches.is_spare]
    replicates = patches.patch[~patches.is_spare]
    if sowing.design not in RESOLVABLE:
        blocks = blocks_of(plots, block_sizes(sowing))
        return blocks, partly_replicated_entries(sowing, plots, blocks, context)
    rng = np.random.default_rng(context.part(1, 1, "labels").seed)
    if sowing.design == "rcbd":
        return replicates, shuffled_replicates(replicates, rng)
    if sowing.design == "alpha":
        blocks = alpha_blocks(plots, replicates, sowing.block_size)
        labels = alpha_labels(replicates, blocks, context, quick=sowing.quick)
        factors = [blocks]
    else:
        blocks = replicates
        labels = row_column_labels(patches, context, quick=sowing.quick)
        factors = rows_and_columns(plots, replicates)
    return blocks, spread_checks(labels, plots, factors, sowing.is_check, rng)[labels]


def _bound(sowing: Sowing, patches: Patches, blocks: np.ndarray) -> float | None:
    """The upper bound on a resolvable design's efficiency."""
    if sowing.design not in RESOLVABLE:
        return None
    n_replicates = int(sowing.copies[0])
    n_blocks = int(blocks.max()) + 1
    if sowing.design == "row-column":
        plots = patches.plots[~patches.is_spare]
        # Rows and columns count as so many blocks as they have independent effects.
        n_blocks = n_independent(*rows_and_columns(plots, blocks))
    n_entries = len(sowing.copies)
    in_a_replicate = n_blocks / n_replicates
    # With many replicates, the efficiency of a balanced design is the lower of the two.
    balanced = (n_entries - in_a_replicate) / (n_entries - 1)
    return min(resolvable_bound(n_entries, n_replicates, in_a_replicate), balanced)


def _table(patches: Patches, blocks: np.ndarray, entries: np.ndarray, *, fillers: bool) -> pd.DataFrame:
    """The plots of a `Layout`, from the blocks and entries of the needed ones."""
    # A spare plot follows the needed plots of its replicate, and joins the block of the last of them.
    last_needed = np.cumsum(~patches.is_spare) - 1
    table = pd.DataFrame(
        {
            "row": patches.plots[:, 0] + 1,
            "column": patches.plots[:, 1] + 1,
            "replicate": patches.patch + 1,
            "block": blocks[last_needed] + 1,
            "entry": np.where(patches.is_spare, NO_ENTRY, entries[last_needed]),
        }
    )
    if not fillers:
        table = table[~patches.is_spare]
    return table.sort_values(["row", "column"], ignore_index=True)
