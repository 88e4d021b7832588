"""Finds which lines were genotyped on which panel, from the pattern of their gaps, and who can fill whose gaps."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import Genotypes, are_missing, blocks

SAMPLED_MARKERS = 2000
MOST_PANELS = 12
# Lines are on another panel if they all lack this share of the markers that the others have.
LEAST_DIFFERENCE = 0.1
# A line may be on the same panel as another if it lacks this share of what the other lacks.
SAME_GAPS = 0.8
# A panel lacks a marker that under this share of its lines have. Stray calls come from lines that were typed twice.
STRAY_CALLS = 0.02
# Fewer lines than this, which are also under a tenth of the others, are poorly called rather than a panel.
FEWEST_LINES = 3
# A donor has at least this share of the calls that is usual for its markers.
DONOR_CALLS = 0.5
# With this many donors, a denser panel also serves for the scattered gaps of a panel within it.
AMPLE_DONORS = 30


@dataclass(frozen=True, eq=False)
class Panel:
    """The `rows` of some lines, and for each marker whether they were `typed` at it."""

    rows: np.ndarray
    typed: np.ndarray


@dataclass(frozen=True, eq=False)
class Donors:
    """The `rows` of some lines, the markers that they are `typed` at, and those that they are used to fill."""

    rows: np.ndarray
    typed: np.ndarray
    fills: np.ndarray


def panels_of(genotypes: Genotypes) -> list[Panel]:
    """Group the lines by the markers that they lack wholesale. The panel with most lines comes first."""
    n_lines, n_markers = genotypes.dosages.shape
    sampled = np.sort(np.random.default_rng(0).permutation(n_markers)[:SAMPLED_MARKERS])
    gaps = np.vstack([are_missing(genotypes.dosages[rows].take(sampled, 1)) for rows in blocks(n_lines, n_markers)])
    waiting = [np.arange(n_lines)]
    groups: list[np.ndarray] = []
    while waiting:
        rows = waiting.pop(0)
        apart = _on_another_panel(gaps[rows]) if len(groups) + len(waiting) + 1 < MOST_PANELS else None
        if apart is None:
            groups.append(rows)
        else:
            waiting += [rows[apart], rows[~apart]]
    groups.sort(key=len, reverse=True)
    return [Panel(rows, calls_by_marker(genotypes, rows) > STRAY_CALLS * len(rows)) for rows in groups]


def _on_another_panel(gaps: np.ndarray) -> np.ndarray | None:
    """Mark some lines that all lack many markers which the others have. None if there are no such lines."""
    gaps = gaps[:, ~gaps.all(axis=0)]
    if not gaps.size:
        return None
    by_gaps = np.argsort(gaps.sum(axis=1), kind="stable")
    for quantile in (0.5, 0.9, 0.99, 0.1, 1):
        example = gaps[by_gaps[round(quantile * (len(gaps) - 1))]]
        if example.mean() < LEAST_DIFFERENCE:
            continue
        alike = gaps[:, example].mean(axis=1) >= SAME_GAPS
        if alike.all() or alike.sum() < min(FEWEST_LINES, len(gaps) / 10):
            continue
        if (gaps[alike].mean(axis=0) >= 1 - STRAY_CALLS).mean() >= LEAST_DIFFERENCE:
            return alike
    return None


def calls_by_marker(genotypes: Genotypes, rows: np.ndarray) -> np.ndarray:
    """Count the calls that the lines in these rows have at each marker."""
    counts = np.zeros(len(genotypes.markers), int)
    for part in blocks(len(rows), len(counts)):
        counts += np.count_nonzero(~are_missing(genotypes.dosages[rows[part]]), axis=0)
    return counts


def donors_of(genotypes: Genotypes, panels: list[Panel]) -> list[Donors]:
    """Share the markers among sets of donors, so that each is imputed from the largest panel that has it.

    Lines of any other panel that has those markers are donors too.
    """
    found = []
    unclaimed = np.ones(len(genotypes.markers), bool)
    for panel in panels:
        fills = panel.typed & unclaimed
        if not fills.any() or _is_served_by_another(panel, panels):
            continue
        unclaimed &= ~fills
        having = [other for other in panels if other.typed[fills].mean() >= SAME_GAPS]
        rows = np.sort(np.concatenate([other.rows for other in having]))
        parts = blocks(len(rows), len(fills))
        calls = np.concatenate([(~are_missing(genotypes.dosages[rows[part]]) & fills).sum(axis=1) for part in parts])
        found.append(Donors(rows[calls >= DONOR_CALLS * np.median(calls)], panel.typed, fills))
    return found


def _is_served_by_another(panel: Panel, panels: list[Panel]) -> bool:
    """Whether every other panel is denser and has this one's markers, and one of them has ample lines."""
    others = [other for other in panels if other is not panel]
    is_within_all = all(other.typed[panel.typed].all() and other.typed.sum() > panel.typed.sum() for other in others)
    return is_within_all and any(len(other.rows) >= AMPLE_DONORS for other in others)
