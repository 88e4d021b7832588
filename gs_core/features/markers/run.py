"""Blocks, scans and block importance: the one path behind the Markers page and `winnow gwas`."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.messages import Message
from gs_core.features.data import Files, has_several_panels, load_dataset
from gs_core.features.markers.blocks_run import BlockTables, block_tables, mapped_markers
from gs_core.features.markers.result import MarkersResult, MarkersSummary
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.markers.trait_scan import Scanner
from gs_core.features.prediction import ModelChoice, make_plan
from gs_core.methods.catalogue import STANDARD
from gs_core.methods.genetics.ld import Mapped


def run_markers(spec: MarkersSpec, files: Files, monitor: Monitor | None = None) -> MarkersResult:
    """Find the blocks if they are asked for, and then scan the genome for each trait."""
    context = Context(spec.training.seed, monitor=monitor or Monitor(), stage=Message("stage.reading_data"))
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    genotypes = dataset.require_genotypes()
    # This refuses data without a map before the slow work starts.
    Mapped.of(genotypes, genotypes.markers, dataset.marker_map)
    plan = make_plan(spec.training.with_one_model(ModelChoice(STANDARD)), dataset, files, context.part(0.02, 0.15))
    notes = list(plan.notes)
    if has_several_panels(dataset):
        notes.append(Message("scan.panels_not_imputed"))
    mapped = mapped_markers(plan.inputs, notes)
    blocks = None
    if spec.with_blocks:
        context.monitor.progress(0.15, Message("stage.finding_blocks"))
        blocks = block_tables(mapped, spec.blocks, notes)

    scanner = Scanner(spec, plan.inputs, mapped, blocks)
    if spec.leave_out and not scanner.leave_out:
        notes.append(Message("scan.one_chromosome"))
    scans = {}
    trait_contexts = context.part(0.25, 0.98).members(len(plan.traits))
    for trait, trait_context in zip(plan.traits, trait_contexts, strict=True):
        scans[trait.trait] = scanner.scan(
            trait, replace(trait_context, stage=Message("stage.scanning", trait=trait.trait))
        )
        notes += [Message("scan.about_trait", trait=trait.trait, note=note) for note in scans[trait.trait].notes]

    summary = MarkersSummary(
        spec=spec,
        traits={trait: scan.summary for trait, scan in scans.items()},
        leave_out=scanner.leave_out,
        notes=tuple(notes),
    )
    result = MarkersResult(
        summary=summary,
        markers=_stacked([scan.markers for scan in scans.values()]),
        windows=_stacked([scan.windows for scan in scans.values()]),
        block_tests=_stacked([scan.block_tests for scan in scans.values()]),
        haplotype_effects=_stacked([scan.haplotype_effects for scan in scans.values()]),
    )
    return result if blocks is None else _with_blocks(result, blocks)


def _stacked(tables: list[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Join the traits' tables of one kind, which either all the traits have or none."""
    return None if tables[0] is None else pd.concat(tables, ignore_index=True)


def _with_blocks(result: MarkersResult, tables: BlockTables) -> MarkersResult:
    """Add the blocks' tables and counts to a result."""
    summary = replace(
        result.summary,
        blocks=len(tables.blocks),
        markers=len(tables.places),
        in_blocks=tables.n_in_blocks,
        tags=tables.n_tags,
    )
    return replace(
        result,
        summary=summary,
        blocks=tables.blocks,
        places=tables.places,
        haplotypes=tables.haplotypes,
        decay=tables.decay,
    )
