"""Spreads the entries over the sites so that the default model is expected to be most accurate."""

from dataclasses import dataclass, replace

import numpy as np

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.methods.designs.sparse.accuracy import Prior
from gs_core.methods.designs.sparse.dealing import deal
from gs_core.methods.designs.sparse.replacing import replace_plots
from gs_core.methods.designs.sparse.rotating import rotate_over_sites
from gs_core.methods.designs.sparse.testing import Testing, refuse_impossible
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.models.combined.variances import repeats_needed

# A small trial is searched from several starts: as many as make up this many entries.
ENTRIES_OF_ALL_STARTS = 120
# The most plots that change hands, and the most swaps that are tried, for each entry.
MOVES_AN_ENTRY = 1
TRIES_AN_ENTRY = 5
# Small trials get the effort of this many entries.
LEAST_EFFORT = 1000
# The expected accuracy that is given up, at most, for the repeats that the default model needs.
WORTH_OF_REPEATS = 0.005
# This many times those repeats are sown, since some plots fail.
SPARE = 1.05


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


def with_all_sown(testing: Testing) -> Testing:
    """Require a plot for every test that has seed and a site, if the budget and the ground allow that."""
    can_be_sown = testing.is_test & (testing.seed > 0) & testing.may_grow.any(axis=1)
    all_sown = replace(testing, needs_plot=testing.must_be_sown | can_be_sown)
    try:
        refuse_impossible(all_sown)
        deal(all_sown, np.random.default_rng(0))
    except InputError:
        return testing
    return all_sown


def search(testing: Testing, prior: Prior, context: Context) -> Allocation:
    """Find the most accurate allocation or, if it costs little, one that repeats enough plots for the default model.

    The expected accuracy takes the variances as known. The default model has to estimate them, and without enough
    repeated plots it cannot fit the part of a line's value that the markers miss.
    """
    best = _best_of_starts(testing, prior, len(testing.is_check), context.part(0, 0.6, "free"))
    most_sown = _most_sown_with_repeats(testing, int(best.copies.sum()))
    has_choice = testing.earlier_plots is None and most_sown > testing.must_be_sown.sum()
    if not has_choice or _n_sown(best) <= most_sown:
        return best
    repeated = _best_of_starts(testing, prior, most_sown, context.part(0.6, 1, "repeated"))
    is_worth_it = _n_sown(repeated) <= most_sown and repeated.accuracy > best.accuracy - WORTH_OF_REPEATS
    return repeated if is_worth_it else best


def _n_sown(allocation: Allocation) -> int:
    return int(allocation.copies.any(axis=1).sum())


def _most_sown_with_repeats(testing: Testing, n_plots: int) -> int:
    """Give the most entries that these plots can hold, and leave the repeats that the default model needs."""
    degrees = n_plots - (testing.n_sites - 1)
    possible = range(1, len(testing.is_check) + 1)
    return max((n_sown for n_sown in possible if degrees - n_sown >= SPARE * repeats_needed(n_sown)), default=0)


def _best_of_starts(testing: Testing, prior: Prior, most_sown: int, context: Context) -> Allocation:
    """Deal the plots out evenly, improve how many each test has and then where they lie, and keep the best start."""
    n_entries = len(testing.is_check)
    n_starts = max(ENTRIES_OF_ALL_STARTS // n_entries, 1)
    effort = max(n_entries, LEAST_EFFORT)
    informed = prior if testing.earlier_plots is None else Prior(testing, testing.earlier_plots)
    found = []
    for start in range(n_starts):
        part = context.part(start / n_starts, (start + 1) / n_starts, start)
        copies = deal(testing, np.random.default_rng(part.seed))
        replace_plots(testing, informed, copies, most_sown, MOVES_AN_ENTRY * effort, part.part(0.1, 0.6, "replace"))
        rotate_over_sites(testing, informed, copies, TRIES_AN_ENTRY * effort, part.part(0.6, 0.9, "rotate"))
        found.append(copies)
    best = max(found, key=lambda copies: informed.forecast(copies).accuracy) if n_starts > 1 else found[0]
    forecast = prior.forecast(best)
    return Allocation(np.ascontiguousarray(best), forecast.accuracy, forecast.reliabilities)
