"""Small experiments and exercises on simulated lines, whose true values are known."""

from gs_core.features.learning.experiments import EXPERIMENTS
from gs_core.features.learning.lessons import Control, Lesson, read_lessons
from gs_core.features.learning.picking import picking_gains, plants_to_pick
from gs_core.features.learning.programme import (
    BUDGET,
    CYCLES,
    GENOTYPING_COST,
    LINE_COST,
    METHODS,
    PLOT_COST,
    Cycle,
    run_programme,
    spending,
)
from gs_core.features.learning.result import Finding
from gs_core.methods.simulation.demos import DEMOS

__all__ = [
    "BUDGET",
    "CYCLES",
    "DEMOS",
    "EXPERIMENTS",
    "GENOTYPING_COST",
    "LINE_COST",
    "METHODS",
    "PLOT_COST",
    "Control",
    "Cycle",
    "Finding",
    "Lesson",
    "picking_gains",
    "plants_to_pick",
    "read_lessons",
    "run_programme",
    "spending",
]
