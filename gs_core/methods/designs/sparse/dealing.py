"""A first allocation, which obeys every limit and shares the plots evenly among sites and among tests."""

from collections import deque

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.designs.sparse.testing import Testing


def deal(testing: Testing, generator: np.random.Generator) -> np.ndarray:
    """Deal out the budget, or as much of it as seed and ground allow. Return the plots as entries × sites."""
    dealer = _Dealer(testing, generator)
    dealer.link_sites()
    if not dealer.sow_each_once():
        # The links took ground that these tests need.
        dealer = _Dealer(testing, generator)
        if not dealer.sow_each_once():
            count = np.sum(testing.must_be_sown & (dealer.totals == 0))
            raise InputError(Message("sparse.no_room_where_allowed", count=count))
    dealer.fill(np.where(testing.is_test, testing.seed, 0))
    return dealer.copies


def fewest_copies(testing: Testing, copies: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Give the plots that a search may not take away: the checks', and enough others to keep the sites linked.

    Where there is a choice of links, it is made at random.
    """
    fewest = testing.check_copies.copy()
    groups = _groups_by_checks(testing)
    for entry in generator.permutation(np.flatnonzero(np.count_nonzero(copies, axis=1) > 1)):
        if not groups.any():
            break
        sites = np.flatnonzero(copies[entry])
        _, firsts = np.unique(groups[sites], return_index=True)
        if len(firsts) > 1:
            fewest[entry, sites[firsts]] = 1
            _join(groups, sites)
    return fewest


def _groups_by_checks(testing: Testing) -> np.ndarray:
    """Label each site by the first of the sites that checks link it to."""
    groups = np.arange(testing.n_sites)
    for copies in testing.check_copies[testing.is_check]:
        if copies.any():
            _join(groups, np.flatnonzero(copies))
    return groups


def _join(groups: np.ndarray, sites: np.ndarray) -> None:
    """Merge the groups of these sites, in place."""
    groups[np.isin(groups, groups[sites])] = groups[sites].min()


class _Dealer:
    """An allocation as it grows from the checks' plots. `totals` counts the plots by entry, and `sizes` by site."""

    def __init__(self, testing: Testing, generator: np.random.Generator) -> None:
        self.testing = testing
        self.generator = generator
        self.is_open = np.asfortranarray(testing.may_grow & testing.is_test[:, None])
        self.copies = np.asfortranarray(testing.check_copies).copy(order="F")
        self.totals = self.copies.sum(axis=1)
        self.sizes = self.copies.sum(axis=0)

    def _add(self, entry: int, site: int, plots: int = 1) -> None:
        self.copies[entry, site] += plots
        self.totals[entry] += plots
        self.sizes[site] += plots

    def link_sites(self) -> None:
        """Sow tests at two sites each, until all sites are linked or the budget has no plots to spare."""
        groups = _groups_by_checks(self.testing)
        n_groups = 0
        while groups.any() and n_groups != len(set(groups)):
            n_groups = len(set(groups))
            for site in range(self.testing.n_sites):
                others = np.flatnonzero(groups != groups[site])
                for other in others[np.argsort(self.sizes[others], kind="stable")]:
                    if self._link(np.array([site, other])):
                        _join(groups, np.array([site, other]))
                        break

    def _link(self, sites: np.ndarray) -> bool:
        """Give two sites a test in common, and tell whether that could be done."""
        testing = self.testing
        is_absent = self.copies[:, sites] == 0
        new_plots = is_absent.sum(axis=1)
        is_owed = testing.must_be_sown & (self.totals == 0)
        extra_plots = new_plots - is_owed
        spare_plots = min(testing.budget, testing.ground.sum()) - self.sizes.sum() - is_owed.sum()
        is_full = self.sizes[sites] >= testing.ground[sites]
        can_link = self.is_open[:, sites].all(axis=1) & ~(is_absent & is_full).any(axis=1)
        can_link &= (self.totals + new_plots <= testing.seed) & (extra_plots <= spare_plots)
        if not can_link.any():
            return False
        entry = self._least(extra_plots * testing.n_sites + self.totals, can_link)
        for site in sites[is_absent[entry]]:
            self._add(entry, site)
        return True

    def sow_each_once(self) -> bool:
        """Give a plot to every test that must be sown, and tell whether all of them found room."""
        self.fill(self.testing.must_be_sown.astype(int))
        return bool(self.totals[self.testing.must_be_sown].all())

    def fill(self, most_plots: np.ndarray) -> None:
        """Keep adding a plot to the smallest site, with no entry above its `most_plots`, until nothing more fits.

        A site gets second plots of tests only when it can get no further test.
        """
        testing = self.testing
        most_copies = np.ones(testing.n_sites, int)
        left = min(testing.budget - self.sizes.sum(), np.maximum(most_plots - self.totals, 0).sum())
        while left > 0:
            sites = np.flatnonzero((self.sizes < testing.ground) & (most_copies <= testing.most_copies))
            if not len(sites):
                break
            site = int(sites[self.sizes[sites].argmin()])
            if self._grow(site, most_copies[site], self.totals < most_plots):
                left -= 1
            else:
                most_copies[site] += 1

    def _grow(self, site: int, most_copies: int, has_seed: np.ndarray) -> bool:
        """Add a plot to a site, and tell whether that could be done.

        If no test with seed can go there, the site takes a plot from another, which makes up for it in the same way.
        This is the augmenting path of a maximum flow, so no plot stays unused that any allocation could use.
        """
        taker_from = {site: site}
        waiting = deque([site])
        while waiting:
            giver = waiting.popleft()
            has_room = self._has_room(giver, most_copies)
            if np.any(has_room & has_seed):
                self._add(self._least(self.totals, has_room & has_seed), giver)
                while giver != site:
                    taker = taker_from[giver]
                    can_move = self._has_room(taker, most_copies) & (self.copies[:, giver] > 0)
                    entry = self._least(self.totals, can_move)
                    self._add(entry, giver, -1)
                    self._add(entry, taker)
                    giver = taker
                return True
            for other in np.flatnonzero(self.copies[has_room].any(axis=0)).tolist():
                if other not in taker_from:
                    taker_from[other] = giver
                    waiting.append(other)
        return False

    def _has_room(self, site: int, most_copies: int) -> np.ndarray:
        return self.is_open[:, site] & (self.copies[:, site] < most_copies)

    def _least(self, values: np.ndarray, is_eligible: np.ndarray) -> int:
        """Choose at random among the eligible entries with the least value."""
        tied = np.flatnonzero(is_eligible & (values == values[is_eligible].min()))
        return int(tied[self.generator.integers(len(tied))])
