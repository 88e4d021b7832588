"""What the labels of a trial say about its layout: positions, grids, plots, and how entries lie in blocks."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.methods.trials.terms import group_codes

BLOCK = ["experiment", "replicate", "block"]
# Up to this share, plots at one position are typing errors, and not a sign that the numbering restarts.
MOST_SHARED_POSITIONS = 0.05
# Up to this share, records that lack a label which the others have are left out. More are refused.
MOST_UNLABELLED = 0.2


class SharedPositions(InputError):
    """Rows and columns do not say where the plots lie."""


def has(plots: pd.DataFrame, label: str) -> bool:
    """Whether any record has this label."""
    return bool((plots[label] != "").any())


def positions(labels: pd.Series) -> np.ndarray:
    """Read row or column labels as coordinates, with NaN where blank.

    Numbers stand as they are. Other labels (A, B, ... AA, or R1, R2) are numbered in their order.
    """
    distinct = pd.Series([label for label in labels.unique() if label], dtype=str)
    numbers = pd.to_numeric(distinct.str.replace(",", "."), errors="coerce").astype(float)
    readable = np.isfinite(numbers)
    if readable.any() and not readable.all():
        raise InputError(
            Message("layout.position_not_a_number", position=distinct[~readable].iloc[0], column=str(labels.name))
        )
    coordinates = dict(zip(distinct, numbers, strict=True))
    if not readable.any():
        ordered = sorted(distinct, key=lambda label: (len(label), natural_order(label)))
        coordinates = {label: number for number, label in enumerate(ordered, start=1)}
        if distinct.str.fullmatch("(?i)[IVXLC]+").all() and distinct.str.len().max() > 1:
            coordinates = {label: _roman(label.upper()) for label in distinct}
    return labels.map(coordinates).to_numpy(float)


def _roman(numeral: str) -> int:
    """The value of a Roman numeral."""
    digits = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}[letter] for letter in numeral]
    return sum(-digit if digit < following else digit for digit, following in pairwise([*digits, 0]))


def grid_columns(plots: pd.DataFrame, axes: Sequence[str], entry: str, candidates: Sequence[str]) -> list[str]:
    """The coarsest grouping by `candidates` within which a position holds one plot.

    `axes` names the labels of rows and columns. Raises `SharedPositions` if there is no such grouping.
    """
    candidates = [
        name for name in dict.fromkeys(candidates) if name not in (*axes, entry) and plots[name].nunique() > 1
    ]
    placed = plots.loc[(plots[list(axes)] != "").all(axis=1), [*axes, entry, *candidates]].drop_duplicates()
    groupings = [list(chosen) for size in range(5) for chosen in combinations(candidates, size)]
    for grouping in sorted(groupings, key=lambda columns: group_codes(placed, columns).max(initial=0)):
        if placed.duplicated([*axes, *grouping]).sum() <= MOST_SHARED_POSITIONS * len(placed):
            return grouping
    row, column = placed.loc[placed.duplicated([*axes, *candidates]).idxmax(), list(axes)]
    raise SharedPositions(Message("layout.shared_positions", row=row, column=column))


def plot_columns(plots: pd.DataFrame, entry: str) -> list[str]:
    """The labels that the records of one plot share. Empty if every record is a plot."""
    plot_labels = ["trial", *BLOCK, "plot", entry]
    if not has(plots, "plant"):
        plot_labels += ["row", "column"]
    repeated = has(plots, "plant") or has(plots, "cycle")
    # Without plant or cycle labels, an entry's records count as one plot only if they share a label of place.
    placed = any(has(plots, label) for label in ("replicate", "block", "plot", "row"))
    if repeated or (placed and np.median(np.bincount(group_codes(plots, plot_labels))) > 1):
        return plot_labels
    return []


def one_record_a_plot(plots: pd.DataFrame, plot_labels: list[str], notes: list[Message]) -> pd.DataFrame:
    """Keep one record of each plot and harvest, if every plot's value was merely copied to each of its plants."""
    if not plot_labels:
        return plots
    harvests = plots["value"].groupby(group_codes(plots, [*plot_labels, "cycle"]))
    if harvests.ngroups == len(plots) or harvests.nunique().max() > 1:
        return plots
    notes.append(Message("layout.one_value_a_plot"))
    return plots.drop_duplicates([*plot_labels, "cycle"]).assign(plant="")


def replicates_only_count(plots: pd.DataFrame) -> bool:
    """Whether the replicate label merely numbers each entry's plots, instead of naming a part of the field.

    With rows and columns, the sign is that the replicates form many scattered patches. Without them, it is that the
    second-largest replicate has at most half as many records as the largest, both in all and in a typical block.
    """
    sizes = plots["replicate"].value_counts()
    if len(sizes) < 2:
        return False
    placed = plots[(plots["row"] != "") & (plots["column"] != "")].drop_duplicates([*BLOCK, "row", "column", "line"])
    if len(placed) and placed.duplicated(["row", "column"]).mean() <= MOST_SHARED_POSITIONS:
        return _count_patches(placed) > max(3 * len(sizes), 0.05 * len(placed))
    block_sizes = plots.groupby(["replicate", "block"]).size().groupby("replicate").median()
    first, second = sizes.index[:2]
    return has(plots, "block") and 2 * sizes[second] <= sizes[first] and 2 * block_sizes[second] <= block_sizes[first]


def _count_patches(plots: pd.DataFrame) -> int:
    """The number of connected patches of ground that each hold plots of one replicate."""
    rows = positions(plots["row"])
    columns = positions(plots["column"])
    replicates = pd.factorize(plots["replicate"])[0]
    down_columns = np.lexsort([rows, columns])
    along_rows = np.lexsort([columns, rows])
    plot = np.concatenate([down_columns[:-1], along_rows[:-1]])
    next_plot = np.concatenate([down_columns[1:], along_rows[1:]])
    joined = replicates[plot] == replicates[next_plot]
    edges = (plot[joined], next_plot[joined])
    neighbours = sparse.coo_array((np.ones(joined.sum()), edges), shape=(len(plots), len(plots)))
    return int(connected_components(neighbours, directed=False)[0])


def are_complete(plots: pd.DataFrame, blocks: Sequence[str], entry: str, within: Sequence[str] = ()) -> bool:
    """Whether every block holds over half of the entries, so that any two can be compared directly."""
    in_block = plots[entry].groupby(group_codes(plots, [*within, *blocks])).transform("nunique")
    in_all = plots[entry].groupby(group_codes(plots, within)).transform("nunique")
    return bool((2 * in_block > in_all).all())


def blocks_follow_families(plots: pd.DataFrame, blocks: Sequence[str]) -> bool:
    """Whether blocks largely coincide with families: Cramér's V², less what chance gives, is over a half."""
    lines = plots[~plots["is_check"] & (plots["family"] != "")].drop_duplicates([*blocks, "line"])
    if lines.empty or lines["line"].nunique() < 2 * lines["family"].nunique():
        return False
    counts = sparse.csr_array((np.ones(len(lines)), (group_codes(lines, blocks), group_codes(lines, ["family"]))))
    n_blocks, n_families = counts.shape
    if min(counts.shape) < 2:
        return False
    association = (counts * counts / counts.sum(axis=1)[:, None] / counts.sum(axis=0)).sum() - 1
    by_chance = (n_blocks - 1) * (n_families - 1) / len(lines)
    return bool(association - by_chance > 0.5 * (min(counts.shape) - 1))


def fully_labelled(plots: pd.DataFrame, notes: list[Message]) -> pd.DataFrame:
    """Leave out records that lack a replicate, block or cycle which the others of their experiment have."""
    for label in ("replicate", "block", "cycle"):
        blank = plots[label] == ""
        share = blank.groupby(group_codes(plots, ["trial", "experiment"])).transform("mean")
        lacking = blank & (share < 1)
        if not lacking.any():
            continue
        first = plots[lacking].iloc[0]
        fault = Message("layout.unlabelled", role=label, count=lacking.sum(), file=first["file"], row=first["file_row"])
        if share[lacking].max() > MOST_UNLABELLED:
            raise InputError(Message("layout.many_unlabelled", fault=fault))
        notes.append(Message("layout.few_unlabelled", fault=fault))
        plots = plots[~lacking]
    return plots
