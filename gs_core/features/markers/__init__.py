"""Haplotype blocks and their bearing on traits."""

from gs_core.features.analysis import Analysis
from gs_core.features.common.outcome import Outcome
from gs_core.features.markers.annotation import Annotation
from gs_core.features.markers.carriers import (
    COUNTED,
    HAPLOTYPE,
    OTHER,
    copies_of,
    haplotype_copies,
    in_letters,
    markers_of,
)
from gs_core.features.markers.cost import markers_cost
from gs_core.features.markers.run import BAYES, MOST_PERMUTATIONS, MarkersSpec, run_markers
from gs_core.features.markers.tested import LOWEST_LIMIT, ScanFilter
from gs_core.ingest.source import Source
from gs_core.methods.association.genes import enrichment, genes_in
from gs_core.methods.catalogue import CATALOGUE, ENTRIES, STANDARD
from gs_core.methods.catalogue.entry import FIXED_MARKERS
from gs_core.methods.composite.predictors import PREDICTORS, Predictors
from gs_core.methods.genetics.ld import Mapped
from gs_core.methods.genetics.ld_blocks import LONGEST_BLOCK, BlockMethod, BlockRules
from gs_core.methods.genetics.qc import TOO_RARE, MarkerRules, marker_fates, marker_statistics

ANALYSES = (Analysis("markers", MarkersSpec, Outcome, markers_cost, run_markers),)

__all__ = [
    "ANALYSES",
    "BAYES",
    "CATALOGUE",
    "COUNTED",
    "ENTRIES",
    "FIXED_MARKERS",
    "HAPLOTYPE",
    "LONGEST_BLOCK",
    "LOWEST_LIMIT",
    "MOST_PERMUTATIONS",
    "OTHER",
    "PREDICTORS",
    "STANDARD",
    "TOO_RARE",
    "Annotation",
    "BlockMethod",
    "BlockRules",
    "Mapped",
    "MarkerRules",
    "MarkersSpec",
    "Predictors",
    "ScanFilter",
    "Source",
    "copies_of",
    "enrichment",
    "genes_in",
    "haplotype_copies",
    "in_letters",
    "marker_fates",
    "marker_statistics",
    "markers_of",
    "run_markers",
]
