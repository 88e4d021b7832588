"""Tells from the pattern of missing calls which lines were genotyped on which panel of markers."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import are_missing, blocks
from gs_core.methods.genetics.imputation import spread_over

MOST_PANELS = 12
# Lines form a panel of their own if this many of them lack the same markers, which are this share of the rest's.
FEWEST_LINES = 3
LEAST_SHARE_LACKED = 0.05
# Fewer lines do so if they have under this share of the markers.
SPARSE_SHARE = 0.25
# A panel has a marker if this share of its lines are called there, judged from a sample of them.
LEAST_CALL_RATE = 0.1
SAMPLED_LINES = 200
# One panel covers another if it has this share of the other's markers.
COVERING_SHARE = 0.9
TRIED_LINES = 8


@dataclass(frozen=True, eq=False)
class Panel:
    """The rows of the lines of one panel, and for each marker whether the panel has it."""

    rows: np.ndarray
    typed: np.ndarray

    def covers(self, markers: np.ndarray) -> bool:
        """Tell whether the panel has nearly all the markers that are marked in `markers`."""
        return bool((self.typed & markers).sum() >= COVERING_SHARE * markers.sum())


def panels_of(dosages: np.ndarray) -> list[Panel]:
    """Group lines by the markers that they lack together, with the densest panel first.

    Scattered gaps make no panel, however many they are. Lines without any call are in no group.
    """
    n_lines, n_markers = dosages.shape
    called = np.empty((n_lines, (n_markers + 7) // 8), np.uint8)
    n_calls = np.empty(n_lines, int)
    for rows in blocks(n_lines, n_markers):
        called[rows] = np.packbits(~are_missing(dosages[rows]), axis=1)
        n_calls[rows] = np.bitwise_count(called[rows]).sum(axis=1)
    if not n_calls.any():
        return []
    waiting = [np.flatnonzero(n_calls)]
    found: list[Panel] = []
    while waiting:
        group = waiting.pop(0)
        has_room = len(found) + len(waiting) + 2 <= MOST_PANELS
        apart = _set_apart(called, n_calls, group) if has_room else None
        if apart is None:
            found.append(Panel(group, _call_rates(called, group)[:n_markers] >= LEAST_CALL_RATE))
        else:
            waiting += [group[apart], group[~apart]]
    return sorted(found, key=lambda panel: -panel.typed.sum())


def lines_covering(panels: list[Panel], markers: np.ndarray, most: int) -> np.ndarray:
    """Return the rows of at most `most` lines, evenly spread, whose panels cover the marked markers."""
    covering = [panel.rows for panel in panels if panel.covers(markers)]
    rows = np.sort(np.concatenate([np.empty(0, int), *covering]))
    return rows[spread_over(len(rows), most)]


def _call_rates(called: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return each marker's call rate in a sample of a group of lines, from calls packed as bits."""
    sample = group[spread_over(len(group), SAMPLED_LINES)]
    return np.unpackbits(called[sample], axis=1).sum(axis=0, dtype=np.uint16) / len(sample)


def _set_apart(called: np.ndarray, n_calls: np.ndarray, group: np.ndarray) -> np.ndarray | None:
    """Mark the lines of a group that lack the same markers as one of them does, or return None if there are none.

    If a line's gaps are scattered, other lines are called as often at its gaps as at its calls. Those of its own panel
    are called far less often at its gaps.
    """
    by_calls = group[np.argsort(n_calls[group], kind="stable")]
    tried = by_calls[spread_over(len(group), TRIED_LINES)]
    anywhere = np.zeros(called.shape[1], np.uint8)
    parts = list(blocks(len(group), called.shape[1]))
    for part in parts:
        anywhere |= np.bitwise_or.reduce(called[group[part]], axis=0)
    n_markers = int(np.bitwise_count(anywhere).sum())
    lone = None
    for line in tried:
        n_gaps = n_markers - n_calls[line]
        if n_gaps < LEAST_SHARE_LACKED * n_markers:
            break
        shared = np.concatenate([np.bitwise_count(called[group[part]] & called[line]).sum(axis=1) for part in parts])
        alike = (n_calls[group] - shared) / n_gaps < 0.5 * shared / n_calls[line]
        if alike.all():
            continue
        lacked = (_call_rates(called, group[alike]) < LEAST_CALL_RATE) & (_call_rates(called, group[~alike]) >= 0.5)
        if alike.sum() >= FEWEST_LINES and lacked.sum() >= LEAST_SHARE_LACKED * n_markers:
            return alike
        if lone is None and n_calls[line] < SPARSE_SHARE * np.median(n_calls[group[~alike]]):
            lone = alike
    return lone
