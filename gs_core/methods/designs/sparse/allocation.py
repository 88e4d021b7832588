"""Spreads the entries over the sites so that the default model is expected to be most accurate."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.context import Context
from gs_core.methods.designs.sparse.accuracy import Prior
from gs_core.methods.designs.sparse.dealing import deal
from gs_core.methods.designs.sparse.replacing import replace_plots
from gs_core.methods.designs.sparse.rotating import rotate_over_sites
from gs_core.methods.designs.sparse.testing import Testing, refuse_impossible
from gs_core.methods.devices.threads import threads_for

# A small trial is searched from several starts: as many as make up this many entries, up to MOST_STARTS.
ENTRIES_OF_ALL_STARTS = 120
MOST_STARTS = 10
# The most plots that change hands, and the most swaps that are tried, for each entry.
MOVES_AN_ENTRY = 1.0
TRIES_AN_ENTRY = 5
# Small trials get the effort of this many entries.
LEAST_EFFORT = 1000


@dataclass(frozen=True, eq=False)
class Allocation:
    """The plots of each entry at each site, as `copies`, with what they are expected to tell.

    `accuracy` is the correlation of the tests' predicted and true genetic values. `reliabilities` has each entry's
    squared correlation, as a deviation from the mean of the tests. Both are for this trial alone, since entries that
    were selected on earlier records differ less in those than their kinship implies.
    """

    copies: np.ndarray
    accuracy: float
    reliabilities: np.ndarray


def allocate(testing: Testing, context: Context) -> Allocation:
    """Spend the budget, as far as seed and ground allow. Raises an InputError if the request is impossible."""
    refuse_impossible(testing)
    with threads_for(len(testing.is_check)):
        return search(testing, Prior(testing), context)


def search(testing: Testing, prior: Prior, context: Context) -> Allocation:
    """Deal the plots out evenly, improve how many each test has and then where they lie, and keep the best start."""
    n_entries = len(testing.is_check)
    n_starts = int(np.clip(ENTRIES_OF_ALL_STARTS // n_entries, 1, MOST_STARTS))
    effort = max(n_entries, LEAST_EFFORT)
    informed = prior if testing.earlier_plots is None else Prior(testing, testing.earlier_plots)
    found = []
    for start in range(n_starts):
        part = context.part(start / n_starts, (start + 1) / n_starts, start)
        copies = deal(testing, np.random.default_rng(part.seed))
        replace_plots(testing, informed, copies, round(MOVES_AN_ENTRY * effort), part.part(0.1, 0.6, "replace"))
        rotate_over_sites(testing, informed, copies, TRIES_AN_ENTRY * effort, part.part(0.6, 0.9, "rotate"))
        found.append(copies)
    best = max(found, key=lambda copies: informed.forecast(copies).accuracy) if n_starts > 1 else found[0]
    forecast = prior.forecast(best)
    return Allocation(np.ascontiguousarray(best), forecast.accuracy, forecast.reliabilities)
