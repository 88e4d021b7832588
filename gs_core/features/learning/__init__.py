"""Small experiments and exercises on simulated lines, whose true values are known."""

from gs_core.features.learning.exercises import (
    BUDGET,
    CYCLES,
    LINE,
    MARKERS,
    METHODS,
    PLOT,
    Cycle,
    picking_gains,
    plants_to_pick,
    run_programme,
    spending,
)
from gs_core.features.learning.experiments import EXPERIMENTS, Finding
from gs_core.methods.simulation.demos import DEMOS

__all__ = [
    "BUDGET",
    "CYCLES",
    "DEMOS",
    "EXPERIMENTS",
    "LINE",
    "MARKERS",
    "METHODS",
    "PLOT",
    "Cycle",
    "Finding",
    "picking_gains",
    "plants_to_pick",
    "run_programme",
    "spending",
]
