"""Makes a design: chooses each entry's plots at each site, lays out the fields, and writes the book."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.designs import RESOLVABLE, TEST, FieldDesign
from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import Files
from gs_core.features.designs.advice import advise, sized_for
from gs_core.features.designs.book import field_key, make_book, named_plots
from gs_core.features.designs.copies import copies_for
from gs_core.features.designs.fields import (
    LEAST_ERROR_DEGREES,
    SiteField,
    detectable_over_sites,
    lay_out_site,
    mean_efficiency,
)
from gs_core.features.designs.relatives import relatives_of
from gs_core.features.designs.result import CURVE_COLUMNS, DesignResult, DesignSummary
from gs_core.features.designs.sparse import testing_of
from gs_core.features.designs.spec import DESIGNS, Design, DesignSpec, check_spec
from gs_core.methods.designs.efficiency import efficiency
from gs_core.methods.designs.sparse import allocate, gain_curves


def run_design(spec: DesignSpec, files: Files, monitor: Monitor) -> DesignResult:
    """Make the design that the spec asks for, or else the advised one."""
    check_spec(spec)
    # Two trials of one size must not share a randomisation just because neither was given a seed.
    context = Context(seed_for(spec.seed, spec.name, spec.year, *spec.lines), monitor=monitor)
    notes: list[Message] = []
    design = spec.design
    if design is None:
        monitor.progress(0, Message("stage.comparing_designs"))
        advice = advise(spec)
        design = advice.to_make(None)
        spec = replace(sized_for(spec, design), block_size=spec.block_size)
        notes.append(Message("advice.taken", design=DESIGNS[design], reason=advice.reason))
    field_design: FieldDesign = "p-rep" if design == "sparse" else design
    copies = None if design == "sparse" else copies_for(spec, design)

    monitor.progress(0.05, Message("stage.relating_entries"))
    relatives = relatives_of(list(spec.lines), spec.families, spec.data, files)
    kinship = relatives.kinship if relatives else None
    notes += relatives.notes if relatives else ()
    allocation = curves = None
    if copies is None:
        testing = testing_of(spec, relatives, files)
        allocation = allocate(
            testing, context.part(0.1, 0.4, "allocation", stage=Message("stage.spreading_lines_over_sites"))
        )
        comparing = context.part(0.4, 0.5, "curves", stage=Message("stage.comparing_budgets"))
        curves = gain_curves(testing, spec.n_selected, comparing, allocation)
        copies = allocation.copies

    fields = _lay_out_sites(spec, field_design, copies, kinship, context.part(0.5 if allocation else 0.1, 1))
    plots = named_plots(pd.concat([field.plots for field in fields], ignore_index=True), spec)
    sown = _entry_table(spec, copies)
    overall_efficiency = _sites_as_blocks(copies) if allocation else mean_efficiency(fields)
    notes += _notes(spec, design, copies, fields, are_linked=overall_efficiency is not None)
    summary = DesignSummary(
        spec=spec,
        design=design,
        plots=int(copies.sum()),
        efficiency=overall_efficiency,
        detectable_difference=None if allocation else detectable_over_sites(fields, spec.basis.variances),
        accuracy=allocation.accuracy if allocation else None,
        related_by=relatives.sources if relatives else (),
        notes=tuple(notes),
    )
    return DesignResult(
        summary=summary,
        field_book=make_book(plots, spec, field_design, spec.orders, field_key(plots)).plots,
        sites=pd.DataFrame([_site_row(field, field_design) for field in fields]),
        sown=sown.assign(reliability=allocation.reliabilities) if allocation else sown,
        gain_curves=None if curves is None else curves[list(CURVE_COLUMNS)],
    )


def _lay_out_sites(
    spec: DesignSpec, design: FieldDesign, copies: np.ndarray, kinship: np.ndarray | None, context: Context
) -> list[SiteField]:
    """Lay out each site that has plots, with a randomisation of its own."""
    fields = []
    n_sites = len(spec.sites)
    for number, (site, at_site) in enumerate(zip(spec.sites, copies.T, strict=True)):
        stage = Message("stage.laying_out", number=number + 1, total=n_sites)
        share = context.part(number / n_sites, (number + 1) / n_sites, site.name.strip(), stage=stage)
        share.progress(0)
        if at_site.any():
            fields.append(lay_out_site(spec, site, design, at_site, share, kinship=kinship))
    return fields


def _sites_as_blocks(copies: np.ndarray) -> float | None:
    """Give the efficiency of the incomplete design whose blocks are the sites. None if some share no entries."""
    entries, sites = np.nonzero(copies)
    n_plots = copies[entries, sites]
    return efficiency(np.repeat(entries, n_plots), np.repeat(sites, n_plots))


def _site_row(field: SiteField, design: FieldDesign) -> dict[str, object]:
    layout = field.layout
    plots = layout.plots
    detectable = field.detectable_difference
    return {
        "location": field.site.name.strip(),
        "rows": layout.ground.rows,
        "columns": layout.ground.columns,
        "entries": len(field.sown),
        "plots": int((plots["entry"] >= 0).sum()),
        "fillers": int((plots["entry"] < 0).sum()),
        "replicates": plots["replicate"].nunique(),
        "blocks": plots["block"].nunique(),
        "block_size": layout.block_size,
        "efficiency": layout.efficiency,
        "bound": layout.bound if design in RESOLVABLE and layout.bound else np.nan,
        "error_df": field.error_degrees,
        "detectable_difference": np.nan if detectable is None else detectable,
    }


def _entry_table(spec: DesignSpec, copies: np.ndarray) -> pd.DataFrame:
    """Give each entry's sites and plots, and the seed to pack for them."""
    return pd.DataFrame(
        {
            "entry": range(1, len(copies) + 1),
            "line": list(spec.lines),
            "type": np.where(spec.is_check, CHECK, TEST),
            "family": spec.families,
            "sites": (copies > 0).sum(axis=1),
            "plots": copies.sum(axis=1),
            "seed_needed": copies.sum(axis=1) * spec.seed_per_plot,
        }
    )


def _notes(
    spec: DesignSpec, design: Design, copies: np.ndarray, fields: Sequence[SiteField], *, are_linked: bool
) -> list[Message]:
    """Say what was left unused, and where the analysis will be weak."""
    notes = []
    unsown = spec.lines[copies.sum(axis=1) == 0]
    if len(unsown):
        notes.append(Message("designs.unsown", count=len(unsown), names=unsown))
    empty = [site.name for site, at_site in zip(spec.sites, copies.T, strict=True) if not at_site.any()]
    if empty:
        notes.append(Message("designs.sites_unused", names=empty))
    if spec.plots and copies.sum() < spec.plots:
        notes.append(Message("designs.budget_left", used=copies.sum(), budget=spec.plots))
    if not are_linked:
        notes.append(Message("designs.sites_unlinked", n_plots=len(spec.sites) - 1))
    weak = [field.site.name for field in fields if field.error_degrees < LEAST_ERROR_DEGREES]
    if weak:
        notes.append(Message("designs.no_error", names=weak, least=LEAST_ERROR_DEGREES))
    if design != "p-rep" and any(entry.replicates for entry in spec.entries):
        notes.append(Message("designs.entry_replicates_unused"))
    if spec.block_size and design in ("rcbd", "row-column"):
        notes.append(Message("designs.block_size_unused"))
    elif spec.block_size and (sizes := {field.layout.block_size for field in fields}) != {spec.block_size}:
        notes.append(Message("designs.block_size_differs", asked=spec.block_size, sizes=sorted(sizes)))
    if spec.check_plots and design not in ("p-rep", "sparse"):
        notes.append(Message("designs.check_plots_unused"))
    if design == "sparse" and any(site.replicates for site in spec.sites):
        notes.append(Message("designs.site_replicates_unused"))
    return notes
