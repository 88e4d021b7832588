"""The lines from which variances are estimated, in blocks that REML treats as unrelated to save time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gs_core.methods.mixed.components import are_distinct
from gs_core.methods.mixed.series.likelihood import Block
from gs_core.methods.mixed.series.parameters import MOST_TRIALS
from gs_core.methods.models.combined.kinship import LINE_EFFECT, Group, Kinship, Weights
from gs_core.methods.models.combined.records import Series

# Up to EXACT_LINES lines form one block, so REML is exact. Beyond MOST_LINES, only a sample of the blocks is used.
EXACT_LINES = 1500
MOST_LINES = 10_000
# Each pair is (lines in a block, consecutive relatives that go into the same block). Without repeated records, only
# close relatives show what the markers miss, so more of them are kept together.
BLOCKS = (800, 20)
BLOCKS_WITHOUT_REPEATS = (1500, 75)
# Further bounds on that sample: pairs of cells of one line, and cells × trials.
MOST_PAIRS = 3_000_000
MOST_CELLS_BY_TRIALS = 10_000_000


class Sample:
    """The lines for REML. `cells` holds their cells, block after block, and `first_block` the lines of the first."""

    def __init__(self, series: Series, kinship: Kinship, families: pd.Series, *, has_repeats: bool) -> None:
        block_lines, run_of_relatives = BLOCKS if has_repeats else BLOCKS_WITHOUT_REPEATS
        places = _deal_into_blocks(series, families, block_lines, run_of_relatives)
        self.cells = series.cells.of_lines(np.concatenate(places))
        self.is_exact = len(places) == 1 and len(places[0]) == series.cells.n_lines
        self.first_block = kinship.tested.at(places[0])
        self._kernels = [_kernels_among(kinship.tested.at(block), kinship) for block in places]

    def distinct_kernels(self) -> list[str]:
        """Name the kernels that relate some lines more than others, and do not repeat an earlier kernel."""
        names = [name for name in self._kernels[0] if name != LINE_EFFECT]
        distinct = np.any([are_distinct([block[name] for name in names]) for block in self._kernels], axis=0)
        return [name for name, is_distinct in zip(names, distinct, strict=True) if is_distinct]

    def blocks(self, names: list[str]) -> list[Block]:
        """Return the blocks with the named kernels."""
        return [Block(lines, {name: among[name] for name in names}) for lines, among in self._by_block()]

    def summed_blocks(self, name: str, weights: Weights) -> list[Block]:
        """Return the blocks with a single kernel called `name`, which is a weighted sum of the kernels."""
        return [
            Block(lines, {name: sum(weight * among[part] for part, weight in weights.items())})  # type: ignore[dict-item]
            for lines, among in self._by_block()
        ]

    def _by_block(self) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
        start = 0
        for among in self._kernels:
            yield slice(start, start + len(among[LINE_EFFECT])), among
            start += len(among[LINE_EFFECT])


def _deal_into_blocks(series: Series, families: pd.Series, block_lines: int, run_of_relatives: int) -> list[np.ndarray]:
    """Deal the lines, or a sample of them, into blocks, and return the positions of each block's lines.

    Lines are dealt in runs of one family, or of similar names. A block then compares both siblings and many families,
    as the whole data do. Blocks of a few whole families would miss what the markers explain across families.
    """
    cells = series.cells
    sizes = (
        cells.n_lines / MOST_LINES,
        np.sum(cells.trials_of_line**2) / MOST_PAIRS,
        len(cells) * min(cells.n_trials, MOST_TRIALS) / MOST_CELLS_BY_TRIALS,
    )
    # The factor by which the data exceed the tightest limit. Only 1 / thinning of the lines are kept.
    thinning = max(1, *sizes)
    if cells.n_lines <= EXACT_LINES and thinning == 1:
        return [np.arange(cells.n_lines)]
    order = np.argsort(families.reindex(series.lines, fill_value="").to_numpy(str), kind="stable")
    n_blocks = int(np.ceil(cells.n_lines / block_lines))
    dealt_to = np.arange(cells.n_lines) // run_of_relatives % n_blocks
    kept = [np.sort(order[dealt_to == block]) for block in range(n_blocks)]
    if thinning == 1:
        return kept
    n_kept = int(np.ceil(n_blocks / thinning))
    generator = np.random.default_rng(0)
    chosen = [kept[place] for place in np.sort(generator.permutation(n_blocks)[:n_kept])]
    # The number of blocks was rounded up, so each is cut to this share of its lines, but not below 50 lines.
    share = n_blocks / thinning / n_kept
    return [np.sort(generator.permutation(block)[: max(int(share * len(block)), 50)]) for block in chosen]


def _kernels_among(group: Group, kinship: Kinship) -> dict[str, np.ndarray]:
    names = [*kinship.kernel_names, LINE_EFFECT]
    matrices = kinship.between(group, group, *({name: 1.0} for name in names))
    return {name: matrix.astype(float, copy=False) for name, matrix in zip(names, matrices, strict=True)}
