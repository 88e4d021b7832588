"""What a user asks of a trial's design."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gs_core.domain.designs import FieldDesign, PlanningVariances
from gs_core.domain.errors import InputError
from gs_core.domain.labels import spelling_key
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.data import DataSpec
from gs_core.features.designs.orders import Orders
from gs_core.features.designs.sites import Site

Design = FieldDesign | Literal["sparse"]
DESIGNS: dict[Design, str] = {
    "rcbd": phrase("Complete blocks"),
    "alpha": phrase("Alpha lattice"),
    "row-column": phrase("Row-column"),
    "augmented": phrase("Augmented"),
    "p-rep": phrase("Partially replicated"),
    "sparse": phrase("Sparse testing"),
}
MOST_ENTRIES = 5_000
MOST_SITES = 60
MOST_REPLICATES = 20
MOST_PLOTS = 100_000
MOST_PLANTS = 1_000
YEARS = (1900, 2199)
LONGEST_NAME = 60


@dataclass(frozen=True)
class Entry:
    """A line or a family to sow. `seed` is the amount at hand, or None if it is no limit.

    `replicates` fixes its plots at each site of a partially replicated design.
    """

    line: str
    is_check: bool = False
    family: str = ""
    seed: float | None = None
    replicates: int | None = None


@dataclass(frozen=True)
class Basis:
    """The variances that a trial is planned with: those of a `trait` in the project's trials, or else typical ones.

    `mean` is the trait's. Without `has_interaction`, G × E could not be measured, and has its typical share.
    """

    variances: PlanningVariances = field(default_factory=PlanningVariances)
    trait: str = ""
    unit: str = ""
    mean: float | None = None
    has_interaction: bool = False


@dataclass(frozen=True)
class DesignSpec:
    """The `entries` to sow at the `sites`. Any choice that is None is left to Winnow.

    `plots` is the budget over all sites, and `check_plots` the plots of a check at a site of a partially replicated or
    sparse design. In an augmented design, `replicates` are those of the checks, and so the blocks. `seed_per_plot` is
    in the unit of the entries' seed. `selected` is the number of lines that the trial is to choose.

    `data` give the relationships. In a trial `of_families`, the tests are families, with `plants` in each plot.
    """

    entries: tuple[Entry, ...] = ()
    sites: tuple[Site, ...] = (Site("Site 1"),)
    design: Design | None = None
    replicates: int | None = None
    block_size: int | None = None
    plots: int | None = None
    check_plots: int | None = None
    fillers: bool = True
    seed_per_plot: float = 1.0
    selected: int | None = None
    name: str = "Trial"
    year: int = 2000
    seed: int = 0
    of_families: bool = False
    plants: int = 1
    orders: Orders = field(default_factory=Orders)
    basis: Basis = field(default_factory=Basis)
    data: DataSpec = field(default_factory=DataSpec)

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        return tr("Design of {trial}, {year}", trial=self.name, year=self.year)

    @property
    def lines(self) -> np.ndarray:
        """The entries' names."""
        return np.array([entry.line for entry in self.entries], dtype=object)

    @property
    def is_check(self) -> np.ndarray:
        """Whether each entry is a check."""
        return np.array([entry.is_check for entry in self.entries], dtype=bool)

    @property
    def families(self) -> list[str]:
        """Each entry's family, or "". In a trial of families, a test is its own."""
        return [entry.line if self.of_families and not entry.is_check else entry.family for entry in self.entries]

    @property
    def most_plots(self) -> np.ndarray:
        """The plots that each entry's seed is enough for."""
        seed = np.array([np.inf if entry.seed is None else entry.seed for entry in self.entries], dtype=float)
        # The margin keeps 0.3 / 0.1 from falling just short of three plots.
        return np.minimum(seed / self.seed_per_plot + 1e-9, MOST_PLOTS).astype(int)

    @property
    def is_allowed(self) -> np.ndarray:
        """Whether each entry may go to each site, as entries × sites."""
        left_out = [set(site.left_out) for site in self.sites]
        return np.array([[entry.line not in lines for lines in left_out] for entry in self.entries], dtype=bool)

    @property
    def n_selected(self) -> int:
        """The number of tests that the trial is to choose, which is a tenth unless the user says."""
        n_tests = int((~self.is_check).sum())
        return max(1, min(self.selected or round(n_tests / 10), n_tests - 1))


def check_spec(spec: DesignSpec) -> None:
    """Refuse a request that no design could meet, whatever its kind."""
    if not 2 <= len(spec.entries) <= MOST_ENTRIES:
        raise InputError(Message("designs.entry_count", count=len(spec.entries), most=MOST_ENTRIES))
    if not 1 <= len(spec.sites) <= MOST_SITES:
        raise InputError(Message("designs.site_count", count=len(spec.sites), most=MOST_SITES))
    if (~spec.is_check).sum() < 2:
        raise InputError(Message("designs.too_few_tests"))
    twice = [line for line, count in Counter(spec.lines).items() if count > 1]
    if twice:
        raise InputError(Message("designs.entries_twice", names=twice))
    for name in (spec.name, *(site.name for site in spec.sites)):
        if not name.strip() or len(name) > LONGEST_NAME:
            raise InputError(Message("designs.name_length", most=LONGEST_NAME))
    spellings = Counter(spelling_key(site.name) for site in spec.sites)
    twice = [site.name for site in spec.sites if spellings[spelling_key(site.name)] > 1]
    if twice:
        raise InputError(Message("designs.sites_twice", names=dict.fromkeys(twice)))
    if not 0 < spec.seed_per_plot < np.inf:
        raise InputError(Message("designs.seed_per_plot"))
    for site, is_sown in zip(spec.sites, spec.is_allowed.T, strict=True):
        if (is_sown & ~spec.is_check).sum() < 2:
            raise InputError(Message("designs.at_site", site=site.name, cause=Message("designs.too_few_tests")))
