"""Where a trial lies on its ground, and how its plots are divided into compact replicates and blocks.

A set of plots is an array of plots × 2, with each plot's row and column counted from 0.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from gs_core.domain.designs import Ground

# What counts against a rectangle, beside the outline of its replicates: its own outline, and its share of fillers.
FIELD_OUTLINE_WEIGHT = 0.3
FILLER_WEIGHT = 2.5
RECTANGLES_TRIED = 12
# A patch that falls into two pieces is as bad as one that spans this many more rows or columns.
BREAK_COST = 20


@dataclass(frozen=True, eq=False)
class Patches:
    """Plots divided into patches. `patch` numbers each plot's from 0, and a plot that `is_spare` is not needed."""

    plots: np.ndarray
    patch: np.ndarray
    is_spare: np.ndarray

    @property
    def outline(self) -> int:
        """The number of rows and columns that a patch's needed plots lie in, summed over the patches."""
        needed = ~self.is_spare
        stride = self.plots.max() + 1
        return sum(len(np.unique(self.patch[needed] * stride + lines)) for lines in self.plots[needed].T)

    @property
    def n_pieces(self) -> int:
        """The number of pieces of ground in which needed plots of one patch lie side by side."""
        needed = ~self.is_spare
        rows, columns = 2 * (self.plots[needed] - self.plots.min(axis=0)).T
        # In a picture of twice the size, the point between two plots is set if they belong to the same patch.
        picture = np.zeros((rows.max() + 1, columns.max() + 1), dtype=int)
        picture[rows, columns] = self.patch[needed] + 1
        picture[1::2] = picture[:-1:2] * (picture[:-1:2] == picture[2::2])
        picture[:, 1::2] = picture[:, :-1:2] * (picture[:, :-1:2] == picture[:, 2::2])
        return int(scipy.ndimage.label(picture)[1])

    @property
    def raggedness(self) -> int:
        """How far the patches are from being whole squares."""
        return self.outline + BREAK_COST * (self.n_pieces - int(self.patch.max()) - 1)


def equal_sizes(total: int, n_parts: int) -> np.ndarray:
    """Sizes that add up to `total` and differ by at most one, the larger first."""
    return total // n_parts + (np.arange(n_parts) < total % n_parts)


def place_replicates(ground: Ground | None, size: int, n_replicates: int) -> Patches:
    """Choose a rectangle from the ground's first row and column, and divide its usable plots into replicates.

    The choice weighs square replicates, a square field and few spare plots. Without a ground, any rectangle will do.
    """
    n_needed = size * n_replicates
    if ground is None:
        side = min(n_needed, 4 * math.isqrt(n_needed))
        ground = Ground(side, side)
    is_usable = ground.is_usable
    n_usable = is_usable.cumsum(axis=0).cumsum(axis=1)
    # Each width has the fewest rows that suffice. A rectangle is of use only if a narrower one needs more rows.
    n_rows = (n_usable < n_needed).sum(axis=0) + 1
    widths = np.flatnonzero(np.diff(n_rows, prepend=ground.rows + 1) < 0) + 1
    heights = n_rows[widths - 1]
    spare_share = n_usable[heights - 1, widths - 1] / n_needed - 1
    costs = FIELD_OUTLINE_WEIGHT * (heights + widths) / (2 * math.sqrt(n_needed)) + FILLER_WEIGHT * spare_share
    choices = []
    for at in np.argsort(costs, kind="stable")[:RECTANGLES_TRIED]:
        replicates = divide(np.argwhere(is_usable[: heights[at], : widths[at]]), np.full(n_replicates, size))
        choices.append((costs[at] + replicates.raggedness / (2 * math.sqrt(size) * n_replicates), replicates))
    return min(choices, key=lambda choice: choice[0])[1]


def divide(plots: np.ndarray, sizes: np.ndarray) -> Patches:
    """Divide plots into compact patches of these sizes. Any spare plots lie at the ends of patches.

    The ground is cut into strips, and each strip into patches. Strips are tried both ways and in several numbers.
    """
    extent = np.ptp(plots, axis=0) + 1
    choices = []
    for axis in (0, 1):
        # With this many strips, the patches are square.
        ideal = round(math.sqrt(len(sizes) * extent[axis] / extent[1 - axis]))
        numbers = np.clip([1, *range(ideal - 1, ideal + 3)], 1, len(sizes))
        choices += [_in_strips(plots, sizes, axis, n_strips) for n_strips in np.unique(numbers)]
    return min(choices, key=lambda patches: patches.raggedness)


def _in_strips(plots: np.ndarray, sizes: np.ndarray, axis: int, n_strips: int) -> Patches:
    """Cut plots into strips of whole rows (`axis` 0) or columns (1), as nearly as can be, and those into patches."""
    sizes_by_strip = np.array_split(sizes, n_strips)
    strips = _cut(plots, np.array([own.sum() for own in sizes_by_strip]), axis)
    patches = [patch for strip, own in zip(strips, sizes_by_strip, strict=True) for patch in _cut(strip, own, 1 - axis)]
    lengths = np.array([len(patch) for patch in patches])
    patch = np.repeat(np.arange(len(sizes)), lengths)
    place_in_patch = np.arange(len(plots)) - (lengths.cumsum() - lengths)[patch]
    return Patches(np.concatenate(patches), patch, place_in_patch >= sizes[patch])


def _cut(plots: np.ndarray, sizes: np.ndarray, axis: int) -> list[np.ndarray]:
    """Cut a serpentine path through the rows (`axis` 0) or columns (1) into lengths of at least these sizes.

    While there are plots to spare, a length runs on to the end of its row or column.
    """
    lines = plots[:, axis]
    along = np.where((lines - lines.min()) % 2 == 0, plots[:, 1 - axis], -plots[:, 1 - axis])
    path = plots[np.lexsort([along, lines])]
    line_ends = np.searchsorted(path[:, axis], path[:, axis], side="right")
    n_spare = len(plots) - sizes.sum()
    ends = []
    end = 0
    for size in sizes[:-1]:
        end += size
        rest_of_line = line_ends[end - 1] - end
        if rest_of_line <= n_spare:
            end += rest_of_line
            n_spare -= rest_of_line
        ends.append(end)
    return np.split(path, ends)


def neighbourhoods(plots: np.ndarray, side: int) -> list[np.ndarray]:
    """Four ways to tile the field with squares of this side, shifted by half a square. Each labels every plot."""
    rows, columns = plots.T
    stride = columns.max() + 2
    shifts = (0, side // 2)
    return [(rows + down) // side * stride + (columns + across) // side for down in shifts for across in shifts]
