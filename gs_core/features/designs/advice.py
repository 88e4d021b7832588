"""Advice on a design: what each kind would give with these entries and sites, and which one to use."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.designs import RESOLVABLE, FieldDesign
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.designs.copies import copies_for
from gs_core.features.designs.fields import SiteField, detectable_over_sites, lay_out_site, mean_efficiency
from gs_core.features.designs.spec import Design, DesignSpec, check_spec

FIELD_DESIGNS: tuple[FieldDesign, ...] = (*RESOLVABLE, "augmented", "p-rep")
# Up to this many entries, a whole replicate is small enough to be one block.
MOST_FOR_COMPLETE_BLOCKS = 15
# Rows and columns are advised over blocks only if they detect a difference that is smaller by this share.
CLEAR_GAIN = 0.01
FEW_SHORT_OF_SEED = 0.1


@dataclass(frozen=True)
class Option:
    """What a design would give, from a short search at each site, or else the `obstacle` that rules it out.

    `replicates` and `block_size` are the largest of any site, and `efficiency` is the sites' mean.
    """

    design: FieldDesign
    replicates: int | None = None
    block_size: int | None = None
    plots: int | None = None
    efficiency: float | None = None
    detectable_difference: float | None = None
    obstacle: Message | None = None


@dataclass(frozen=True)
class Advice:
    """The advised `design` with its `reason`, and all the `options`. If none fits, the reason says why."""

    design: Design | None
    reason: Message
    options: tuple[Option, ...]

    def to_make(self, wanted: Design | None) -> Design:
        """Give the wanted design or, with none, the advised one. Raises InputError if it does not fit."""
        design = wanted or self.design
        if design is None:
            raise InputError(self.reason)
        for option in self.options:
            if option.design == design and option.obstacle:
                raise InputError(option.obstacle)
        return design

    @property
    def table(self) -> pd.DataFrame:
        """The options, a row each."""
        table = pd.DataFrame([vars(option) for option in self.options])
        return table.astype(dict.fromkeys(["replicates", "block_size", "plots"], "Int64"))


def advise(spec: DesignSpec) -> Advice:
    """Try every design on the spec's entries and sites, and advise one."""
    check_spec(spec)
    options = {design: _option(spec, design) for design in FIELD_DESIGNS}
    design, reason = _choose(spec, options)
    return Advice(design, reason, tuple(options.values()))


def sized_for(spec: DesignSpec, design: Design) -> DesignSpec:
    """Drop the replicates and the block size that the user meant for another kind of design than this one.

    With no design chosen, they are those of an alpha lattice.
    """
    meant_for = spec.design or "alpha"
    if design == meant_for:
        return spec
    if design in RESOLVABLE and meant_for in RESOLVABLE:
        return replace(spec, block_size=None)
    sites = tuple(replace(site, replicates=None) for site in spec.sites)
    if spec.design is None and spec.replicates == 1 and design != "augmented":
        return replace(spec, sites=sites, block_size=None)
    return replace(spec, sites=sites, replicates=None, block_size=None)


def _option(spec: DesignSpec, design: FieldDesign) -> Option:
    """Try one design."""
    spec = sized_for(spec, design)
    try:
        copies = copies_for(spec, design)
        fields = _quick_fields(spec, design, copies)
    except InputError as error:
        return Option(design, obstacle=error.message)
    return Option(
        design=design,
        replicates=int(copies[~spec.is_check].max()) if design in RESOLVABLE else None,
        block_size=max(field.layout.block_size for field in fields) if design != "row-column" else None,
        plots=int(copies.sum()),
        efficiency=mean_efficiency(fields),
        detectable_difference=detectable_over_sites(fields, spec.basis.variances),
    )


def _quick_fields(spec: DesignSpec, design: FieldDesign, copies: np.ndarray) -> list[SiteField]:
    """Lay out each site roughly. Sites that are alike in ground and in numbers of plots share one layout."""
    by_likeness: dict[tuple, SiteField] = {}
    fields = []
    for site, at_site in zip(spec.sites, copies.T, strict=True):
        likeness = (site.ground, tuple(np.bincount(at_site[spec.is_check])), tuple(np.bincount(at_site)))
        if likeness not in by_likeness:
            by_likeness[likeness] = lay_out_site(spec, site, design, at_site, Context(), quick=True)
        fields.append(by_likeness[likeness])
    return fields


def _choose(spec: DesignSpec, options: dict[FieldDesign, Option]) -> tuple[Design | None, Message]:
    """Prefer full replication, then partial replication, and then sparse testing."""
    possible = {design: option for design, option in options.items() if option.obstacle is None}
    incomplete = [possible[design] for design in ("alpha", "row-column") if design in possible]
    is_replicated = "rcbd" in possible and (possible["rcbd"].replicates or 0) > 1
    if is_replicated and len(spec.entries) <= MOST_FOR_COMPLETE_BLOCKS:
        return "rcbd", Message("advice.complete_blocks")
    if incomplete:
        simpler, other = (option.detectable_difference or np.inf for option in (incomplete[0], incomplete[-1]))
        best = incomplete[-1] if other < (1 - CLEAR_GAIN) * simpler else incomplete[0]
        return best.design, Message("advice.alpha") if best.design == "alpha" else Message("advice.row_column")
    if is_replicated:
        return "rcbd", Message("advice.no_smaller_blocks", obstacle=options["alpha"].obstacle)
    obstacle = options["rcbd"].obstacle or options["alpha"].obstacle
    assert obstacle
    stated = [spec.replicates or 0, *(site.replicates or 0 for site in spec.sites)]
    if spec.design in (None, *RESOLVABLE) and max(stated) > 1:
        return None, obstacle
    can_double_tests = spec.replicates != 1 and (spec.most_plots > spec.is_allowed.sum(axis=1))[~spec.is_check].any()
    if "augmented" in possible and spec.is_check.sum() > 1 and not can_double_tests:
        return "augmented", Message("advice.augmented")
    if "p-rep" in possible:
        return "p-rep", Message("advice.partly_replicated", obstacle=obstacle)
    obstacle = options["p-rep"].obstacle or obstacle
    # A few lines that are short of seed are better left out of some sites than made to thin the whole trial.
    is_short = spec.most_plots < spec.is_allowed.sum(axis=1)
    if len(spec.sites) == 1 or (0 < is_short.mean() <= FEW_SHORT_OF_SEED and spec.plots is None):
        return None, obstacle
    return "sparse", Message("advice.sparse", obstacle=obstacle)
