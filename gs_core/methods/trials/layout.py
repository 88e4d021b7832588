"""What the labels of a trial say about its layout: positions, grids, plots, and how entries lie in blocks."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gs_core.domain.errors import InputError, counted, quoted
from gs_core.domain.keys import natural_order
from gs_core.methods.trials.terms import group_codes

BLOCK = ["experiment", "replicate", "block"]
# Up to this share, plots on one spot are slips of the pen, and not a sign that the numbering restarts.
MOST_SHARED_SPOTS = 0.05
MOST_UNLABELLED = 0.2


class SharedSpots(InputError):
    """Rows and columns do not say where the plots lie."""


def has(plots: pd.DataFrame, label: str) -> bool:
    return bool((plots[label] != "").any())


def positions(labels: pd.Series) -> np.ndarray:
    """Numbers as they are, and other labels (A, B, ... AA, or R1, R2) by their order. NaN where blank."""
    distinct = pd.Series([label for label in labels.unique() if label], dtype=str)
    numbers = pd.to_numeric(distinct.str.replace(",", "."), errors="coerce").astype(float)
    readable = np.isfinite(numbers)
    if readable.any() and not readable.all():
        raise InputError(
            f"the position {quoted(distinct[~readable].iloc[0])} under {quoted(str(labels.name))} is not a number, "
            "as others are. Correct it, or leave it blank."
        )
    places = dict(zip(distinct, numbers, strict=True))
    if not readable.any():
        ordered = sorted(distinct, key=lambda label: (len(label), natural_order(label)))
        places = {label: at for at, label in enumerate(ordered, start=1)}
        if distinct.str.fullmatch("(?i)[IVXLC]+").all() and distinct.str.len().max() > 1:
            places = {label: _roman(label.upper()) for label in distinct}
    return labels.map(places).to_numpy(float)


def _roman(numeral: str) -> int:
    digits = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}[letter] for letter in numeral]
    return sum(-digit if digit < following else digit for digit, following in pairwise([*digits, 0]))


def grid_columns(plots: pd.DataFrame, spot: Sequence[str], entry: str, candidates: Sequence[str]) -> list[str]:
    """The coarsest grouping within which a spot (row and column) holds one plot."""
    candidates = [
        name for name in dict.fromkeys(candidates) if name not in (*spot, entry) and plots[name].nunique() > 1
    ]
    placed = plots.loc[(plots[list(spot)] != "").all(axis=1), [*spot, entry, *candidates]].drop_duplicates()
    groupings = [list(chosen) for size in range(5) for chosen in combinations(candidates, size)]
    for grouping in sorted(groupings, key=lambda columns: group_codes(placed, columns).max(initial=0)):
        if placed.duplicated([*spot, *grouping]).sum() <= MOST_SHARED_SPOTS * len(placed):
            return grouping
    row, column = placed.loc[placed.duplicated([*spot, *candidates]).idxmax(), list(spot)]
    raise SharedSpots(
        f"many plots share a position, such as row {quoted(row)}, column {quoted(column)}. Say which column tells "
        "their fields or blocks apart."
    )


def plot_columns(plots: pd.DataFrame, entry: str) -> list[str]:
    """What the records of one plot have in common. Empty if every record is a plot."""
    cell = ["trial", *BLOCK, "plot", entry]
    if not has(plots, "plant"):
        cell += ["row", "column"]
    repeated = has(plots, "plant") or has(plots, "cycle")
    # With no word of plants, an entry's records are taken for one plot only where a block shows that they lie together.
    placed = any(has(plots, label) for label in ("replicate", "block", "plot", "row"))
    return cell if repeated or (placed and np.median(np.bincount(group_codes(plots, cell))) > 1) else []


def one_record_a_plot(plots: pd.DataFrame, cell: list[str], notes: list[str]) -> pd.DataFrame:
    """A plot's value that was copied to each of its plants is still one measurement."""
    harvests = plots["value"].groupby(group_codes(plots, [*cell, "cycle"])) if cell else None
    if harvests is None or harvests.ngroups == len(plots) or harvests.nunique().max() > 1:
        return plots
    notes.append("The records of a plot all have the same value, so each plot counts as one record.")
    return plots.drop_duplicates([*cell, "cycle"]).assign(plant="")


def replicates_only_count(plots: pd.DataFrame) -> bool:
    """Whether the replicate is just an entry's first, second or later plot, and no part of the field."""
    sizes = plots["replicate"].value_counts()
    if len(sizes) < 2:
        return False
    spots = plots[(plots["row"] != "") & (plots["column"] != "")].drop_duplicates([*BLOCK, "row", "column", "line"])
    if len(spots) and spots.duplicated(["row", "column"]).mean() <= MOST_SHARED_SPOTS:
        axes, replicates = [positions(spots["row"]), positions(spots["column"])], pd.factorize(spots["replicate"])[0]
        pairs = np.array([pair for way in (1, -1) for pair in pairwise(np.lexsort(axes[::way]))]).reshape(-1, 2)
        joined = pairs[replicates[pairs[:, 0]] == replicates[pairs[:, 1]]].T
        neighbours = sparse.coo_array((np.ones(joined.shape[1]), tuple(joined)), shape=(len(spots),) * 2)
        n_patches = connected_components(neighbours, directed=False)[0]
        return bool(n_patches > max(3 * len(sizes), 0.05 * len(spots)))
    cells = plots.groupby(["replicate", "block"]).size().groupby("replicate").median()
    first, second = sizes.index[:2]
    return has(plots, "block") and 2 * sizes[second] <= sizes[first] and 2 * cells[second] <= cells[first]


def are_complete(plots: pd.DataFrame, blocks: Sequence[str], entry: str, within: Sequence[str] = ()) -> bool:
    """Whether every block holds over half of the entries, so that any two can be compared directly."""
    entries = plots[entry].groupby(group_codes(plots, [*within, *blocks])).transform("nunique")
    return bool((2 * entries > plots[entry].groupby(group_codes(plots, within)).transform("nunique")).all())


def blocks_follow_families(plots: pd.DataFrame, blocks: Sequence[str]) -> bool:
    """Whether Cramér's V² of blocks and families, less what chance gives, is over a half."""
    lines = plots[~plots["is_check"] & (plots["family"] != "")].drop_duplicates([*blocks, "line"])
    if lines.empty or lines["line"].nunique() < 2 * lines["family"].nunique():
        return False
    counts = sparse.csr_array((np.ones(len(lines)), (group_codes(lines, blocks), group_codes(lines, ["family"]))))
    n_blocks, n_families = counts.shape
    if min(counts.shape) < 2:
        return False
    association = (counts * counts / counts.sum(axis=1)[:, None] / counts.sum(axis=0)).sum() - 1
    return bool(association - (n_blocks - 1) * (n_families - 1) / len(lines) > 0.5 * (min(counts.shape) - 1))


def fully_labelled(plots: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Without records that lack a replicate, block or cycle which the others of their experiment have."""
    for label in ("replicate", "block", "cycle"):
        blank = plots[label] == ""
        share = blank.groupby(group_codes(plots, ["trial", "experiment"])).transform("mean")
        if not (lacking := blank & (share < 1)).any():
            continue
        first = plots[lacking].iloc[0]
        found = (
            f"no {label} for {counted(int(lacking.sum()), 'record')}, first in {first['file']}, row {first['file_row']}"
        )
        if share[lacking].max() > MOST_UNLABELLED:
            raise InputError(
                f"there is {found}. Fill in the cells (merged cells too), or take that role off the column."
            )
        notes.append(f"There is {found}: left out.")
        plots = plots[~lacking]
    return plots
