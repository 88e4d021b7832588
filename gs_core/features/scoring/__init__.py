"""Scores for new candidates, from a saved model."""

from gs_core.features.analysis import Analysis
from gs_core.features.scoring.candidates import (
    align_candidates,
    alleles_are_stated,
    known_markers,
    with_pedigree,
    with_uploads,
)
from gs_core.features.scoring.cost import scoring_cost
from gs_core.features.scoring.overlap import MarkerOverlap, check_refit, marker_overlap
from gs_core.features.scoring.reading import accuracy_for_new_lines, scores_with_checks
from gs_core.features.scoring.result import ScoringResult
from gs_core.features.scoring.run import run_scoring, saved_models, score_candidates
from gs_core.features.scoring.sparse import sparse_panels
from gs_core.features.scoring.spec import ScoringSpec
from gs_core.features.scoring.updating import DRAFT, UPDATING

ANALYSES = (Analysis("scoring", ScoringSpec, ScoringResult, scoring_cost, run_scoring, UPDATING),)

__all__ = [
    "ANALYSES",
    "DRAFT",
    "MarkerOverlap",
    "ScoringResult",
    "ScoringSpec",
    "accuracy_for_new_lines",
    "align_candidates",
    "alleles_are_stated",
    "check_refit",
    "known_markers",
    "marker_overlap",
    "run_scoring",
    "saved_models",
    "score_candidates",
    "scores_with_checks",
    "sparse_panels",
    "with_pedigree",
    "with_uploads",
]
