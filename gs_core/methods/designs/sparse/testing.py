"""What a sparse trial has to work with: its entries, their seed, the sites and the budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gs_core.domain.designs import PlanningVariances
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

MOST_ENTRIES = 5000
MOST_SITES = 100
MOST_PLOTS = 100_000
# A site compares nothing with fewer tests than this.
FEWEST_TESTS = 2


@dataclass(frozen=True, eq=False)
class Testing:
    """A request to spread entries over sites. The entries that are not checks are the tests.

    `kinship` is the entries' genetic covariance in units of `variances.line`, or None if they are unrelated.
    `most_plots` has the plots that each entry's seed allows over all sites, and `capacities` each site's usable plots,
    or None for no limit. `budget` counts the plots of all sites, checks included.

    `is_allowed` is entries × sites, and False keeps an entry from a site. Each check has `check_plots` plots at every
    site where it is allowed. A test has at most `most_copies` plots at one site.

    A test always gets a plot if it is related to no other entry, or if it `needs_plot`. Messages call the entries and
    the sites by their `names` and `site_names`, or else by their numbers.

    `earlier_plots` is entries × earlier trials. The entries that those made better known get fewer plots.
    """

    # Pytest would otherwise take the class for a group of tests.
    __test__ = False

    kinship: np.ndarray | None
    is_check: np.ndarray
    most_plots: np.ndarray
    capacities: tuple[int | None, ...]
    budget: int
    variances: PlanningVariances
    is_allowed: np.ndarray | None = None
    check_plots: int = 2
    most_copies: int = 2
    needs_plot: np.ndarray | None = None
    names: tuple[str, ...] = ()
    site_names: tuple[str, ...] = ()
    earlier_plots: np.ndarray | None = None

    @property
    def n_sites(self) -> int:
        return len(self.capacities)

    @cached_property
    def is_test(self) -> np.ndarray:
        return ~self.is_check

    @cached_property
    def may_grow(self) -> np.ndarray:
        """Whether each entry may be sown at each site, as entries × sites."""
        return np.ones((len(self.is_check), self.n_sites), bool) if self.is_allowed is None else self.is_allowed

    @cached_property
    def check_copies(self) -> np.ndarray:
        """The checks' plots, as entries × sites."""
        return self.check_plots * (self.may_grow & self.is_check[:, None])

    @cached_property
    def seed(self) -> np.ndarray:
        """The most plots of each entry, as whole numbers. Seed beyond the budget is of no use."""
        return np.minimum(self.most_plots, MOST_PLOTS).astype(int)

    @cached_property
    def ground(self) -> np.ndarray:
        """The most plots at each site."""
        return np.array([MOST_PLOTS if capacity is None else capacity for capacity in self.capacities])

    @cached_property
    def must_be_sown(self) -> np.ndarray:
        """Whether each entry is a test that has to get a plot."""
        if self.kinship is None:
            return self.is_test
        is_alone = np.count_nonzero(self.kinship, axis=1) <= 1
        return self.is_test & (is_alone if self.needs_plot is None else is_alone | self.needs_plot)

    @property
    def least_budget(self) -> int:
        """The fewest plots that hold the checks, the tests that must be sown, and a comparison at each site."""
        return int(self.check_copies.sum() + max(self.must_be_sown.sum(), FEWEST_TESTS * self.n_sites))

    def names_of(self, is_named: np.ndarray) -> list[str]:
        """Name these entries for a message."""
        return [self.names[entry] if self.names else str(entry + 1) for entry in np.flatnonzero(is_named)]


def refuse_impossible(testing: Testing) -> None:
    """Raise an InputError if the request is past a limit, or if seed, ground or budget fall short of the least."""
    n_entries = len(testing.is_check)
    if n_entries > MOST_ENTRIES or testing.n_sites > MOST_SITES or testing.budget > MOST_PLOTS:
        raise InputError(Message("sparse.too_large", entries=MOST_ENTRIES, sites=MOST_SITES, plots=MOST_PLOTS))
    if testing.is_test.sum() < FEWEST_TESTS or not testing.n_sites:
        raise InputError(Message("sparse.nothing_to_spread"))
    variances = testing.variances
    if not (variances.line > 0 and variances.error > 0 and variances.line_by_site >= 0 and variances.field >= 0):
        raise InputError(Message("sparse.bad_variances"))
    _refuse_short_seed(testing)
    _refuse_short_ground(testing)
    if testing.budget < testing.least_budget:
        raise InputError(_short_budget(testing))


def _refuse_short_seed(testing: Testing) -> None:
    needed = testing.check_copies.sum(axis=1)
    is_short = needed > testing.seed
    if is_short.any():
        sites_of_short = testing.may_grow[is_short].sum(axis=1)
        raise InputError(
            Message(
                "sparse.checks_lack_seed",
                checks=testing.names_of(is_short),
                needed=needed[is_short].max(),
                each=testing.check_plots,
                possible=(testing.seed[is_short] // sites_of_short).min(),
            )
        )
    can_be_sown = testing.is_test & (testing.seed > 0) & testing.may_grow.any(axis=1)
    is_stranded = testing.must_be_sown & ~can_be_sown
    if is_stranded.any():
        raise InputError(Message("sparse.cannot_be_sown", count=is_stranded.sum(), lines=testing.names_of(is_stranded)))
    if can_be_sown.sum() < FEWEST_TESTS:
        raise InputError(Message("sparse.nothing_to_spread"))


def _refuse_short_ground(testing: Testing) -> None:
    of_checks = testing.check_copies.sum(axis=0)
    is_small = testing.ground < of_checks + FEWEST_TESTS
    if is_small.any():
        site = int(is_small.argmax())
        raise InputError(
            Message(
                "sparse.site_too_small",
                site=testing.site_names[site] if testing.site_names else str(site + 1),
                usable=testing.ground[site],
                needed=of_checks[site] + FEWEST_TESTS,
                of_checks=of_checks[site],
            )
        )
    if testing.ground.sum() < testing.least_budget:
        raise InputError(
            Message(
                "sparse.too_little_ground",
                usable=testing.ground.sum(),
                needed=testing.least_budget,
                n_lines=testing.must_be_sown.sum(),
                possible=testing.ground.sum() - of_checks.sum(),
            )
        )


def _short_budget(testing: Testing) -> Message:
    """Say why the budget is too small, and what would fit it."""
    of_checks = int(testing.check_copies.sum())
    for_tests = testing.budget - of_checks
    if for_tests < FEWEST_TESTS * testing.n_sites:
        return Message(
            "sparse.budget_below_sites", budget=testing.budget, of_checks=of_checks, needed=testing.least_budget
        )
    return Message(
        "sparse.budget_below_lines",
        budget=testing.budget,
        of_checks=of_checks,
        n_lines=testing.must_be_sown.sum(),
        needed=testing.least_budget,
        possible=for_tests,
    )
