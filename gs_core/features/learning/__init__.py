"""Small experiments and exercises on simulated lines, whose true values are known."""

from gs_core.features.learning.experiments import EXPERIMENTS
from gs_core.features.learning.lessons import Control, Lesson, read_lessons
from gs_core.features.learning.picking import picking_gains, plants_to_pick
from gs_core.features.learning.programme import (
    BUDGET,
    CYCLES,
    FEWEST_PARENTS,
    GENOTYPING_COST,
    LINE_COST,
    METHODS,
    MOST_PARENTS,
    PLOT_COST,
    Cycle,
    read_cycles,
    run_programme,
    spending,
    written_cycles,
)
from gs_core.features.learning.result import Finding
from gs_core.methods.simulation.demos import DEMOS

__all__ = [
    "BUDGET",
    "CYCLES",
    "DEMOS",
    "EXPERIMENTS",
    "FEWEST_PARENTS",
    "GENOTYPING_COST",
    "LINE_COST",
    "METHODS",
    "MOST_PARENTS",
    "PLOT_COST",
    "Control",
    "Cycle",
    "Finding",
    "Lesson",
    "picking_gains",
    "plants_to_pick",
    "read_cycles",
    "read_lessons",
    "run_programme",
    "spending",
    "written_cycles",
]
