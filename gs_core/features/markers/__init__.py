"""Haplotype blocks, association scans, and the uses of what they find."""

from gs_core.features.analysis import Analysis
from gs_core.features.markers.annotation import Annotation, genes_around
from gs_core.features.markers.carriers import (
    COUNTED,
    HAPLOTYPE,
    OTHER,
    carriers_of,
    copies_of,
    haplotype_copies,
    markers_of,
)
from gs_core.features.markers.cost import markers_cost
from gs_core.features.markers.findings import TraitFindings
from gs_core.features.markers.for_prediction import (
    comparison_spec,
    is_too_rare_to_fix,
    predictor_kinds,
    takes_fixed_markers,
    with_fixed_markers,
)
from gs_core.features.markers.linkage import ld_between, markers_around
from gs_core.features.markers.proposal import propose_markers, scan_filter, scan_training
from gs_core.features.markers.result import MarkersResult
from gs_core.features.markers.run import run_markers
from gs_core.features.markers.spec import MAX_PERMUTATIONS, MarkersSpec
from gs_core.features.markers.tested import MIN_CARRIER_LIMIT
from gs_core.features.markers.updating import UPDATING
from gs_core.ingest.source import Source
from gs_core.methods.association.genes import enrichment
from gs_core.methods.association.scan import Thresholds
from gs_core.methods.composite.predictors import Predictors
from gs_core.methods.genetics.ld_blocks import LONGEST_BLOCK, BlockMethod, BlockRules

ANALYSES = (Analysis("markers", MarkersSpec, MarkersResult, markers_cost, run_markers, UPDATING),)

__all__ = [
    "ANALYSES",
    "COUNTED",
    "HAPLOTYPE",
    "LONGEST_BLOCK",
    "MAX_PERMUTATIONS",
    "MIN_CARRIER_LIMIT",
    "OTHER",
    "Annotation",
    "BlockMethod",
    "BlockRules",
    "MarkersResult",
    "MarkersSpec",
    "Predictors",
    "Source",
    "Thresholds",
    "TraitFindings",
    "carriers_of",
    "comparison_spec",
    "copies_of",
    "enrichment",
    "genes_around",
    "haplotype_copies",
    "is_too_rare_to_fix",
    "ld_between",
    "markers_around",
    "markers_of",
    "predictor_kinds",
    "propose_markers",
    "run_markers",
    "scan_filter",
    "scan_training",
    "takes_fixed_markers",
    "with_fixed_markers",
]
