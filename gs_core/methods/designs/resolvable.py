"""Complete-block, alpha and row-column designs, in which every replicate holds each entry once."""

import math

import numpy as np

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.designs.cyclic import cyclic_design
from gs_core.methods.designs.efficiency import ZERO, efficiency
from gs_core.methods.designs.lattices import lattice
from gs_core.methods.designs.patches import Patches, divide, equal_sizes, place_replicates
from gs_core.methods.designs.search import Blocking, improve
from gs_core.methods.designs.sowing import MOST_BLOCKS, MOST_PLOTS, MOST_REPLICATES

FEWEST_FOR_ALPHA = 4


def shuffled_replicates(replicates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each plot's label, in a random order within each replicate. The plots are in the order of their replicates."""
    return np.concatenate([rng.permutation(size) for size in np.bincount(replicates)])


def alpha_blocks(plots: np.ndarray, replicates: np.ndarray, block_size: int | None) -> np.ndarray:
    """Divide each replicate into compact blocks of at most `block_size` plots, and number them through the site.

    No block has a single plot, so an odd number of entries in blocks of 2 has one block of 3. Without a size, the
    number of blocks is the one near the root of the entries that divides the first replicate best.
    """
    n_replicates = int(replicates.max()) + 1
    n_entries = len(plots) // n_replicates
    if n_entries < FEWEST_FOR_ALPHA:
        raise InputError(Message("sowing.too_few_for_alpha", fewest=FEWEST_FOR_ALPHA))
    most_blocks = min(n_entries // 2, MOST_BLOCKS // n_replicates)
    if block_size is None:
        n_blocks = _suitable_blocks(plots[replicates == 0], most_blocks)
    else:
        least = max(2, math.ceil(n_entries / (MOST_BLOCKS // n_replicates)))
        if not least <= block_size < n_entries:
            usual = max(least, round(math.sqrt(n_entries)))
            raise InputError(
                Message("sowing.block_size", size=block_size, least=least, most=n_entries - 1, usual=usual)
            )
        n_blocks = min(math.ceil(n_entries / block_size), most_blocks)
    sizes = equal_sizes(n_entries, n_blocks)
    return np.concatenate(
        [replicate * n_blocks + blocks_of(plots[replicates == replicate], sizes) for replicate in range(n_replicates)]
    )


def blocks_of(plots: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each plot's block, when the plots are divided into compact blocks of these sizes."""
    patches = divide(plots, sizes)
    blocks = np.empty(len(plots), dtype=int)
    blocks[np.lexsort(plots.T)] = patches.patch[np.lexsort(patches.plots.T)]
    return blocks


def _suitable_blocks(plots: np.ndarray, most: int) -> int:
    """A number of blocks for one replicate: near the root of its plots, and if possible equal and square."""
    root = math.sqrt(len(plots))

    def cost(n_blocks: int) -> float:
        square_outline = 2 * math.sqrt(len(plots) * n_blocks)
        raggedness = divide(plots, equal_sizes(len(plots), n_blocks)).raggedness / square_outline
        return raggedness + abs(math.log(n_blocks / root)) + 0.1 * (len(plots) % n_blocks > 0)

    return min(np.unique(np.clip(np.arange(-2, 3) + round(root), 2, most)).tolist(), key=cost)


def alpha_labels(replicates: np.ndarray, blocks: np.ndarray, context: Context, *, quick: bool) -> np.ndarray:
    """Each plot's label in an efficient alpha design, with its blocks, and the plots in them, in a random order.

    It is the better of two: one searched for from a random start, and a lattice or a cyclic design.
    """
    rng = np.random.default_rng(context.seed)
    n_replicates = int(replicates.max()) + 1
    n_entries = len(replicates) // n_replicates
    n_blocks = (int(blocks.max()) + 1) // n_replicates
    blocking = Blocking([blocks], replicates)

    def on_the_field(design: np.ndarray) -> np.ndarray:
        own_blocks = design + n_blocks * np.arange(n_replicates)[:, None]
        return _dealt(np.tile(np.arange(n_entries), n_replicates), own_blocks.ravel(), blocks, replicates, rng)

    built = lattice(n_entries, n_replicates, n_blocks)
    if built is not None and n_entries == n_blocks**2:
        # A square lattice is the best that there is.
        return on_the_field(built)
    labels = improve(shuffled_replicates(replicates, rng), blocking, context.part(0, 0.9, "search"), quick=quick)
    if built is None and not quick:
        built = cyclic_design(n_entries, n_replicates, n_blocks, rng)
    if built is not None:
        rival = on_the_field(built)
        if (efficiency(rival, blocks) or 0) > (efficiency(labels, blocks) or 0) + ZERO:
            labels = improve(rival, blocking, context.part(0.9, 1, "polish"), quick=True)
    return _dealt(labels, blocks, blocks, replicates, rng)


def _dealt(
    labels: np.ndarray, own_blocks: np.ndarray, blocks: np.ndarray, replicates: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Deal the labels' `own_blocks` at random to the field's `blocks` of the same replicate and size."""

    def random_order(of: np.ndarray) -> np.ndarray:
        sizes = np.bincount(of)
        return np.lexsort([rng.permutation(len(of)), rng.permutation(len(sizes))[of], sizes[of], replicates])

    dealt = np.empty_like(labels)
    dealt[random_order(blocks)] = labels[random_order(own_blocks)]
    return dealt


def rows_and_columns(plots: np.ndarray, replicates: np.ndarray) -> list[np.ndarray]:
    """Each plot's row and column within its replicate, with labels that differ between replicates."""
    return [replicates * (plots.max() + 1) + lines for lines in plots.T]


def row_column_labels(patches: Patches, context: Context, *, quick: bool) -> np.ndarray:
    """Each needed plot's label in an efficient row-column design, which is latinised as far as it can be."""
    plots = patches.plots[~patches.is_spare]
    replicates = patches.patch[~patches.is_spare]
    n_replicates = int(replicates.max()) + 1
    if _suits_rows_and_columns(patches):
        factors = rows_and_columns(plots, replicates)
        blocking = Blocking(factors, replicates, np.column_stack([plots, replicates]))
        labels = shuffled_replicates(replicates, np.random.default_rng(context.seed))
        labels = improve(labels, blocking, context.part(0, 1, "search"), quick=quick)
        if efficiency(labels, *factors) is not None:
            return labels
    n_entries = len(plots) // n_replicates
    instead = _row_column_that_works(n_entries, n_replicates)
    if patches.outline > MOST_BLOCKS:
        raise InputError(Message("sowing.too_many_rows_and_columns", most=MOST_BLOCKS, instead=instead))
    raise InputError(Message("sowing.no_row_column", entries=n_entries, replicates=n_replicates, instead=instead))


def _suits_rows_and_columns(patches: Patches) -> bool:
    """Whether the replicates' rows and columns leave a degree of freedom for error, and are not too many."""
    n_replicates = int(patches.patch.max()) + 1
    n_plots = int((~patches.is_spare).sum())
    error_degrees = n_plots - n_plots // n_replicates - (patches.outline - n_replicates) + 1
    return error_degrees > 0 and patches.outline <= MOST_BLOCKS


def _row_column_that_works(n_entries: int, fewest_replicates: int) -> list[Message]:
    """The row-column design with the fewest replicates that works on a ground of Winnow's choice, if there is one."""
    for n_replicates in range(
        fewest_replicates, min(fewest_replicates + 5, MOST_REPLICATES, MOST_PLOTS // n_entries) + 1
    ):
        patches = place_replicates(None, n_entries, n_replicates)
        if _suits_rows_and_columns(patches):
            rows, columns = patches.plots.max(axis=0) + 1
            return [Message("sowing.row_column_that_works", replicates=n_replicates, rows=rows, columns=columns)]
    return []
