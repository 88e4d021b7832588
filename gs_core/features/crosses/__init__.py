"""The crosses among chosen parents, a mating plan from them, and the lines to phenotype next."""

from gs_core.features.analysis import Analysis
from gs_core.features.common.outcome import Outcome
from gs_core.features.crosses.cost import crosses_cost, mating_cost, training_set_cost
from gs_core.features.crosses.mating import MatingSpec, mating_sources, run_mating
from gs_core.features.crosses.run import run_crosses
from gs_core.features.crosses.spec import MAX_PARENTS, CrossesSpec
from gs_core.features.crosses.training_set import (
    MAX_CANDIDATES,
    MAX_LINES,
    MAX_SIZE,
    USUAL_HERITABILITY,
    TrainingSetSpec,
    check_sizes,
    known_and_candidates,
    run_training_set,
)
from gs_core.methods.catalogue import find_model, title_of
from gs_core.methods.models.line_values import line_values
from gs_core.methods.selection.crosses.linkage import MapRules, Unit
from gs_core.methods.selection.crosses.mating import MAX_CROSSES, MAX_SECONDS, MatingRules, allowed_crosses
from gs_core.methods.selection.crosses.variance import PROGENY, Progeny

ANALYSES = (
    Analysis("crosses", CrossesSpec, Outcome, crosses_cost, run_crosses),
    Analysis("mating", MatingSpec, Outcome, mating_cost, run_mating),
    Analysis("training set", TrainingSetSpec, Outcome, training_set_cost, run_training_set),
)

__all__ = [
    "ANALYSES",
    "MAX_CANDIDATES",
    "MAX_CROSSES",
    "MAX_LINES",
    "MAX_PARENTS",
    "MAX_SECONDS",
    "MAX_SIZE",
    "PROGENY",
    "USUAL_HERITABILITY",
    "CrossesSpec",
    "MapRules",
    "MatingRules",
    "MatingSpec",
    "Progeny",
    "TrainingSetSpec",
    "Unit",
    "allowed_crosses",
    "check_sizes",
    "find_model",
    "known_and_candidates",
    "line_values",
    "mating_sources",
    "run_crosses",
    "run_mating",
    "run_training_set",
    "title_of",
]
