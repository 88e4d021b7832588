"""Scores for new candidates, from a saved model."""

from gs_core.features.analysis import Analysis
from gs_core.features.common.outcome import Outcome
from gs_core.features.scoring.candidates import check_overlap, line_up, overlap_counts
from gs_core.features.scoring.cost import scoring_cost
from gs_core.features.scoring.run import ScoringSpec, run_scoring, saved_models
from gs_core.methods.genetics.alignment import SWAPPED, USED, Alignment

ANALYSES = (Analysis("scoring", ScoringSpec, Outcome, scoring_cost, run_scoring),)

__all__ = [
    "ANALYSES",
    "SWAPPED",
    "USED",
    "Alignment",
    "ScoringSpec",
    "check_overlap",
    "line_up",
    "overlap_counts",
    "run_scoring",
    "saved_models",
]
