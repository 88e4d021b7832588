"""How many plots each entry gets at each site, within its seed, the sites' ground and the budget.

Each function gives an array of entries × sites, or refuses with the nearest sizes that work.
"""

import math

import numpy as np

from gs_core.domain.designs import RESOLVABLE, FieldDesign
from gs_core.domain.errors import InputError
from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message, verbatim
from gs_core.features.designs.spec import MOST_PLOTS, MOST_REPLICATES, DesignSpec

# The degrees of freedom that give a usable estimate of error.
ENOUGH_ERROR_DEGREES = 12
# Up to this many entries, three replicates are usual, and above it two.
MOST_FOR_THREE_REPLICATES = 100
MOST_USUAL_REPLICATES = 6
USUAL_TESTS_IN_A_BLOCK = 30
USUAL_SHARE_DOUBLED = 0.25
USUAL_SHARE_OF_CHECKS = 0.05
ERROR_DEGREES_FROM_CHECKS = 4
MOST_USUAL_CHECK_PLOTS = 8
NO_WAY_OUT = verbatim("")


def copies_for(spec: DesignSpec, design: FieldDesign) -> np.ndarray:
    """Give the plots of each entry at each site, in a design that sows every entry at every site that allows it."""
    way_out = Message("designs.way_out_sparse") if len(spec.sites) > 1 and spec.most_plots.all() else NO_WAY_OUT
    _refuse_short_seed(spec, spec.is_allowed.astype(int), way_out)
    _refuse_over_budget(spec, spec.is_allowed.astype(int), way_out)
    if design in RESOLVABLE:
        copies = _in_replicates(spec, design)
    elif design == "augmented":
        copies = _augmented(spec)
    else:
        copies = _partly_replicated(spec)
    if copies.sum() > MOST_PLOTS:
        raise InputError(Message("designs.too_many_plots", count=copies.sum(), most=MOST_PLOTS))
    return copies


def capacities(spec: DesignSpec) -> np.ndarray:
    """Count each site's usable plots. A site with no stated size has as many as any trial may."""
    grounds = [site.ground for site in spec.sites]
    return np.array([ground.n_usable if ground else MOST_PLOTS for ground in grounds])


def _refuse_short_seed(spec: DesignSpec, copies: np.ndarray, way_out: Message) -> None:
    needed = copies.sum(axis=1)
    is_short = needed > spec.most_plots
    if is_short.any():
        worst = np.argmax(needed - spec.most_plots)
        raise InputError(
            Message(
                "designs.short_of_seed",
                count=is_short.sum(),
                names=spec.lines[is_short],
                line=spec.lines[worst],
                needed=needed[worst],
                enough_for=spec.most_plots[worst],
                way_out=way_out,
            )
        )


def _refuse_over_budget(spec: DesignSpec, copies: np.ndarray, way_out: Message) -> None:
    if spec.plots is not None and copies.sum() > spec.plots:
        n_entries = int(spec.plots * len(copies) // copies.sum())
        raise InputError(
            Message("designs.over_budget", needed=copies.sum(), budget=spec.plots, n_entries=n_entries, way_out=way_out)
        )


def _affords(spec: DesignSpec, copies: np.ndarray) -> bool:
    """Whether the seed and the budget are enough for these plots."""
    return bool((copies.sum(axis=1) <= spec.most_plots).all()) and copies.sum() <= (spec.plots or MOST_PLOTS)


def _fits(spec: DesignSpec, copies: np.ndarray) -> bool:
    """Whether the ground too is enough for these plots."""
    return _affords(spec, copies) and bool((copies.sum(axis=0) <= capacities(spec)).all())


def _without_replicates(spec: DesignSpec) -> Message:
    """Name a design with fewer plots that the ground has room for."""
    if _fits(spec, spec.is_allowed.astype(int)):
        return Message("designs.way_out_partial")
    return Message("designs.way_out_sparse") if len(spec.sites) > 1 else NO_WAY_OUT


def _in_replicates(spec: DesignSpec, design: FieldDesign) -> np.ndarray:
    """Give every entry one plot in each of a site's replicates.

    Unless a number is asked for, it is the usual one or, with a budget, as many as that allows. It is lowered to what
    the seed allows, and at each site to what the ground holds, but never below two.
    """
    is_allowed = spec.is_allowed
    on_ground = np.maximum(capacities(spec) // is_allowed.sum(axis=0), 2)

    def copies_with(replicates: int, *, as_fits: bool) -> np.ndarray:
        usual = np.minimum(replicates, on_ground) if as_fits else np.full(len(spec.sites), replicates)
        return is_allowed * np.array([site.replicates or n for site, n in zip(spec.sites, usual, strict=True)])

    if spec.replicates:
        copies = copies_with(spec.replicates, as_fits=False)
    else:
        wanted = MOST_REPLICATES if spec.plots else _usual_replicates(spec, design)
        affordable = (n for n in range(wanted, 2, -1) if _affords(spec, copies_with(n, as_fits=True)))
        copies = copies_with(next(affordable, 2), as_fits=True)
    unreplicated = [site.name for site, n in zip(spec.sites, copies.max(axis=0), strict=True) if n < 2]
    if design != "rcbd" and unreplicated:
        raise InputError(Message("designs.two_replicates_needed", sites=unreplicated))
    fewer = next((n for n in range(int(copies.max()), 1, -1) if _fits(spec, copies_with(n, as_fits=False))), None)
    way_out = Message("designs.way_out_replicates", count=fewer) if fewer else _without_replicates(spec)
    _refuse_short_seed(spec, copies, way_out)
    _refuse_over_budget(spec, copies, way_out)
    return copies


def _usual_replicates(spec: DesignSpec, design: FieldDesign) -> int:
    """Give three replicates, or two for many entries, or more if so few would leave a trial's error ill measured."""
    n_entries = len(spec.entries)
    usual = 3 if n_entries <= MOST_FOR_THREE_REPLICATES else 2
    n_blocks = math.ceil(n_entries / spec.block_size) if design == "alpha" and spec.block_size else 1
    for_error = math.ceil((ENOUGH_ERROR_DEGREES + n_entries - 1) / max(n_entries - n_blocks, 1))
    return max(usual, min(for_error, MOST_USUAL_REPLICATES if len(spec.sites) == 1 else 4))


def _augmented(spec: DesignSpec) -> np.ndarray:
    """Give each test one plot at a site, and each check one in every block."""
    is_allowed = spec.is_allowed
    is_check = spec.is_check
    n_checks = is_allowed[is_check].sum(axis=0)
    n_tests = is_allowed[~is_check].sum(axis=0)
    if n_checks.min() == 0:
        raise InputError(Message("designs.checks_needed"))
    if spec.block_size and spec.block_size <= n_checks.max():
        raise InputError(Message("designs.block_too_small", size=spec.block_size, least=n_checks.max() + 1))

    def copies_with(n_blocks: np.ndarray) -> np.ndarray:
        stated = [site.replicates or n for site, n in zip(spec.sites, n_blocks, strict=True)]
        return is_allowed * np.where(is_check[:, None], stated, 1)

    least_blocks = np.zeros_like(n_tests)
    if spec.block_size:
        least_blocks = np.ceil(n_tests / (spec.block_size - n_checks)).astype(int)
    if spec.replicates:
        n_blocks = np.full(len(spec.sites), spec.replicates)
    elif spec.block_size:
        n_blocks = least_blocks
    else:
        for_error = np.where(n_checks > 1, np.ceil(ENOUGH_ERROR_DEGREES / np.maximum(n_checks - 1, 1)) + 1, 2)
        wanted = np.maximum(for_error, np.ceil(n_tests / USUAL_TESTS_IN_A_BLOCK)).astype(int)
        # No block gives most of its plots to the checks.
        n_blocks = np.minimum.reduce([wanted, n_tests // n_checks, (capacities(spec) - n_tests) // n_checks])
        n_blocks = np.maximum(n_blocks, 2)
        while n_blocks.max() > 2 and not _affords(spec, copies_with(n_blocks)):
            n_blocks = np.minimum(n_blocks, n_blocks.max() - 1)
    copies = copies_with(n_blocks)
    if (copies.max(axis=0) < least_blocks).any():
        raise InputError(Message("designs.too_few_blocks", size=spec.block_size, least=least_blocks.max()))
    if (copies.max(axis=0) > n_tests).any():
        raise InputError(Message("designs.too_many_blocks", most=n_tests.min()))
    fewer = (n for n in range(int(copies.max()), 1, -1) if _fits(spec, copies_with(np.full(len(spec.sites), n))))
    most = next(fewer, None)
    way_out = Message("designs.way_out_blocks", count=most) if most else _without_replicates(spec)
    _refuse_short_seed(spec, copies, way_out)
    _refuse_over_budget(spec, copies, way_out)
    return copies


def usual_check_plots(spec: DesignSpec, plots_at_site: float) -> int:
    """Give each check's plots at a site: about a twentieth of it in all, and enough for a first measure of error."""
    n_checks = max(spec.is_check.sum(), 1)
    for_error = math.ceil(ERROR_DEGREES_FROM_CHECKS / n_checks) + 1
    return int(np.clip(round(USUAL_SHARE_OF_CHECKS * plots_at_site / n_checks), for_error, MOST_USUAL_CHECK_PLOTS))


def _partly_replicated(spec: DesignSpec) -> np.ndarray:
    """Give every entry a plot at each site, the checks several, and some tests another.

    Further plots fill a site's ground or the budget or, with neither, double a quarter of the tests. The sites take
    turns to double the test that has had the fewest plots, so that each doubles others, from all families.
    """
    is_allowed = spec.is_allowed
    is_check = spec.is_check
    stated = np.array([entry.replicates or 0 for entry in spec.entries])
    if spec.check_plots:
        stated = np.where(is_check & (stated == 0), spec.check_plots, stated)
    copies = is_allowed * np.maximum(stated, 1)[:, None]
    _refuse_short_seed(spec, copies, Message("designs.way_out_stated"))
    _refuse_over_budget(spec, copies, Message("designs.way_out_stated"))

    room = capacities(spec)
    n_tests = is_allowed[~is_check].sum(axis=0)
    for_checks = np.array([usual_check_plots(spec, (1 + USUAL_SHARE_DOUBLED) * n) for n in n_tests])
    _add_plots(spec, copies, is_check & (stated == 0), for_checks, room)
    if spec.plots is None:
        n_doubled = np.ceil(USUAL_SHARE_DOUBLED * n_tests).astype(int) - (copies[~is_check] > 1).sum(axis=0)
        has_ground = np.array([site.ground is not None for site in spec.sites])
        room = np.where(has_ground, room, copies.sum(axis=0) + n_doubled)
    most_copies = np.array([site.replicates or spec.replicates or 2 for site in spec.sites])
    _add_plots(spec, copies, ~is_check & (stated == 0), most_copies, room)
    return copies


def _add_plots(spec: DesignSpec, copies: np.ndarray, may_grow: np.ndarray, most: np.ndarray, room: np.ndarray) -> None:
    """Add plots to `copies` until the entries that `may_grow` have the `most` of each site, or its `room` is full."""
    draws = np.random.default_rng(seed_for(spec.seed, "doubled", spec.name, spec.year)).random(len(copies))
    _, families, family_sizes = np.unique(spec.families, return_inverse=True, return_counts=True)
    added = np.zeros((len(spec.sites), len(family_sizes)))
    n_plots = copies.sum(axis=1)
    seed_left = spec.most_plots - n_plots
    room_left = room - copies.sum(axis=0)
    budget_left = min(spec.plots or MOST_PLOTS, MOST_PLOTS) - int(copies.sum())
    open_sites = list(range(len(spec.sites)))
    while open_sites and budget_left > 0:
        site = open_sites.pop(0)
        at_site = copies[:, site]
        candidates = np.flatnonzero(may_grow & (at_site > 0) & (at_site < most[site]) & (seed_left > 0))
        if room_left[site] <= 0 or len(candidates) == 0:
            continue
        candidates = candidates[at_site[candidates] == at_site[candidates].min()]
        candidates = candidates[n_plots[candidates] == n_plots[candidates].min()]
        family = families[candidates]
        share_of_family = (added[site, family] + 0.5 + draws[candidates] / 100) / family_sizes[family]
        entry = candidates[np.argmin(share_of_family)]
        copies[entry, site] += 1
        added[site, families[entry]] += 1
        n_plots[entry] += 1
        seed_left[entry] -= 1
        room_left[site] -= 1
        budget_left -= 1
        open_sites.append(site)
