"""Which lines can fill which markers."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import Genotypes, are_missing, blocks
from gs_core.methods.imputation.panels import Panel

# A donor has at least this share of the calls that is usual for its markers.
DONOR_CALLS = 0.5
# With this many donors, a denser panel also serves for the scattered gaps of a panel within it.
AMPLE_DONORS = 30


@dataclass(frozen=True, eq=False)
class Donors:
    """The `rows` of some lines, the markers that they are `typed` at, and those that they are used to fill."""

    rows: np.ndarray
    typed: np.ndarray
    fills: np.ndarray


def donors_of(genotypes: Genotypes, panels: list[Panel]) -> list[Donors]:
    """Share the markers among sets of donors, so that each is imputed from the largest panel that has it.

    The `panels` come with most lines first. Lines of any other panel that has those markers are donors too.
    """
    found = []
    unclaimed = np.ones(len(genotypes.markers), bool)
    for panel in panels:
        fills = panel.typed & unclaimed
        if not fills.any() or _is_served_by_another(panel, panels):
            continue
        unclaimed &= ~fills
        having = [other for other in panels if other.covers(fills)]
        rows = np.sort(np.concatenate([other.rows for other in having]))
        parts = blocks(len(rows), len(fills))
        calls = np.concatenate([(~are_missing(genotypes.dosages[rows[part]]) & fills).sum(axis=1) for part in parts])
        found.append(Donors(rows[calls >= DONOR_CALLS * np.median(calls)], panel.typed, fills))
    return found


def _is_served_by_another(panel: Panel, panels: list[Panel]) -> bool:
    """Whether every other panel is denser and has this one's markers, and one of them has ample lines."""
    others = [other for other in panels if other is not panel]
    is_within_all = all(other.covers(panel.typed) and other.typed.sum() > panel.typed.sum() for other in others)
    return is_within_all and any(len(other.rows) >= AMPLE_DONORS for other in others)
