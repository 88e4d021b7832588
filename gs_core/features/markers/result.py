"""Haplotype blocks, and the tests of markers and blocks for each trait."""

from dataclasses import dataclass, field
from typing import Annotated

import pandas as pd

from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.markers.spec import BlocksSpec, MarkersSpec
from gs_core.methods.association.scan import Thresholds

# Blocks and haplotypes also have `first`, the row of `places` at which the block starts. Commands do not write it.
BLOCKS = Columns("block", "chromosome", "first_marker", "last_marker", "n_markers", "start", "end")
HAPLOTYPES = Columns("block", "haplotype", "alleles", "frequency")
PLACES = Columns("marker", "chromosome", "position", "block", "tag")
DECAY = Columns("distance", "r2", "d_prime", "pairs")
MARKER_TESTS = Columns(
    "marker", "chromosome", "position", "effect", "p_value", "se", "q_value", "frequency", "counted_allele", "trait"
)
WINDOWS = Columns("chromosome", "start", "end", "n_markers", "variance_share", "probability", "trait")


@dataclass(frozen=True, kw_only=True)
class BlocksSummary(Summary):
    """The numbers of blocks, of mapped markers, of those that lie in a block, and of tag SNPs."""

    spec: BlocksSpec
    blocks: int
    markers: int
    in_blocks: int
    tags: int


@dataclass(frozen=True, eq=False, kw_only=True)
class BlocksResult(Result):
    """The blocks, each mapped marker's block, the blocks' haplotypes, and the decay of LD with distance."""

    summary: BlocksSummary
    blocks: Annotated[pd.DataFrame, BLOCKS]
    places: Annotated[pd.DataFrame, PLACES]
    haplotypes: Annotated[pd.DataFrame, HAPLOTYPES]
    decay: Annotated[pd.DataFrame, DECAY]


@dataclass(frozen=True)
class FamilyEffectSummary:
    """A scan's family effect: the number of families, whether markers defined them, and their variance."""

    families: int
    from_markers: bool
    over_residual_variance: float


@dataclass(frozen=True, kw_only=True)
class TraitSummary:
    """One trait's scan, on `lines` lines with markers and records.

    `markers` and `blocks` are the thresholds of those tests. `untested` counts the markers with no test, by reason.
    A block's importance exceeds `importance_threshold` by chance in one scan out of twenty.
    """

    lines: int
    lower_is_better: bool
    heritability: float
    untested: dict[str, int] = field(default_factory=dict)
    # With a factory as its default, the key is in summary.json even while it is None.
    family_effect: FamilyEffectSummary | None = field(default_factory=lambda: None)
    markers: Thresholds
    blocks: Thresholds | None = None
    importance_threshold: float | None = None


@dataclass(frozen=True, kw_only=True)
class MarkersSummary(Summary):
    """The scans, by trait, and whether the tested chromosome was left out of the kinship.

    The four counts are those of `BlocksSummary`, and are None if no blocks were asked for.
    """

    spec: MarkersSpec
    blocks: int | None = None
    markers: int | None = None
    in_blocks: int | None = None
    tags: int | None = None
    traits: dict[str, TraitSummary]
    leave_out: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class MarkersResult(Result):
    """The tests of every trait, with the tables of `BlocksResult` if blocks were asked for.

    `block_tests` and `haplotype_effects` need haplotypes, which polyploids lack. Permutations add `importance` to
    `block_tests`. The fit of all markers at once adds `windows`, and `inclusion` to `markers`. Effects come with a
    `shrunk_effect`, except in runs stored by the first release.
    """

    summary: MarkersSummary
    markers: Annotated[pd.DataFrame, MARKER_TESTS]
    blocks: Annotated[pd.DataFrame | None, BLOCKS] = None
    places: Annotated[pd.DataFrame | None, PLACES] = None
    haplotypes: Annotated[pd.DataFrame | None, HAPLOTYPES] = None
    decay: Annotated[pd.DataFrame | None, DECAY] = None
    windows: Annotated[pd.DataFrame | None, WINDOWS] = None
    block_tests: Annotated[pd.DataFrame | None, Columns("block", "p_value", "q_value", "trait")] = None
    haplotype_effects: Annotated[pd.DataFrame | None, Columns("block", "haplotype", "effect", "se", "trait")] = None
