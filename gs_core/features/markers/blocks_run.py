"""Finds haplotype blocks and tag SNPs, for `winnow blocks` and before a scan."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.data import DataSpec, Files, genotypes_of, map_of
from gs_core.features.markers.result import BlocksResult, BlocksSummary
from gs_core.features.markers.spec import BlocksSpec
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.genetics.haplotypes import haplotype_table
from gs_core.methods.genetics.ld import Mapped, decay, tag_markers
from gs_core.methods.genetics.ld_blocks import BlockRules, find_blocks
from gs_core.methods.models.contract import Inputs

NO_HAPLOTYPES = pd.DataFrame(columns=["block", "haplotype", "alleles", "frequency", "first", "inbred"])


@dataclass(frozen=True, eq=False)
class BlockTables:
    """The tables of a `BlocksResult`, with their counts."""

    blocks: pd.DataFrame
    places: pd.DataFrame
    haplotypes: pd.DataFrame
    decay: pd.DataFrame

    @property
    def n_in_blocks(self) -> int:
        """The number of markers that lie in a block."""
        return int((self.places["block"] != "").sum())

    @property
    def n_tags(self) -> int:
        """The number of tag SNPs."""
        return int(self.places["tag"].sum())


def run_blocks(data: DataSpec, rules: BlockRules, files: Files) -> BlocksResult:
    """Read the genotypes and the map, and find the blocks, haplotypes and tag SNPs. No phenotypes are needed."""
    notes: list[Message] = []
    maps = [files.site_table("map", entry) for entry in data.map]
    known = Known(markers=frozenset(marker for reading in maps for marker in reading.rows.index))
    genotypes, _ = genotypes_of(data, files, known, notes)
    notes += [note for reading in maps for note in reading.notes]
    inputs = Inputs(genotypes, data.markers, marker_map=map_of(maps, genotypes, notes))
    tables = block_tables(mapped_markers(inputs, notes), rules, notes)
    summary = BlocksSummary(
        spec=BlocksSpec(data, rules),
        blocks=len(tables.blocks),
        markers=len(tables.places),
        in_blocks=tables.n_in_blocks,
        tags=tables.n_tags,
        notes=tuple(notes),
    )
    return BlocksResult(
        summary=summary, blocks=tables.blocks, places=tables.places, haplotypes=tables.haplotypes, decay=tables.decay
    )


def mapped_markers(inputs: Inputs, notes: list[Message]) -> Mapped:
    """Put the markers that pass quality control in map order, and note how many the map lacks."""
    markers = inputs.markers.panel.markers
    mapped = Mapped.of(inputs.markers.genotypes, markers, inputs.marker_map)
    n_unplaced = len(markers) - len(mapped.places)
    if n_unplaced:
        notes.append(Message("blocks.unplaced_markers", count=n_unplaced))
    return mapped


def block_tables(mapped: Mapped, rules: BlockRules, notes: list[Message]) -> BlockTables:
    """Find the blocks, tag SNPs and decay of LD, and for diploids the haplotypes."""
    blocks = find_blocks(mapped, rules)
    places = mapped.places.reset_index().assign(block="", tag=False)
    places.loc[tag_markers(mapped, rules.tag_r2), "tag"] = True
    members = [row for block in blocks.itertuples() for row in range(block.first, block.first + block.n_markers)]
    places.loc[members, "block"] = blocks["block"].repeat(blocks["n_markers"]).to_numpy()
    if mapped.genotypes.ploidy == 2:
        haplotypes = haplotype_table(mapped, blocks)
    else:
        haplotypes = NO_HAPLOTYPES
        notes.append(Message("blocks.polyploids"))
    return BlockTables(blocks, places, haplotypes, decay(mapped))
