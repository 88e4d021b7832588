"""Trials analysed by their design, or by the terms that a user types."""

from gs_core.features.analysis import Analysis
from gs_core.features.common.outcome import Outcome
from gs_core.features.trials.cost import trials_cost
from gs_core.features.trials.run import TrialsSpec, run_trials, trial_records
from gs_core.features.trials.typed_layout import families_as_typed
from gs_core.features.trials.typed_model import run_typed_families
from gs_core.methods.trials.corrections import CONVERSIONS, PER_PLOT, Adjustment, Moisture, Spatial
from gs_core.methods.trials.screening import RESCALED
from gs_core.methods.trials.transformation import Transformation

ANALYSES = (Analysis("trials", TrialsSpec, Outcome, trials_cost, run_trials),)

__all__ = [
    "ANALYSES",
    "CONVERSIONS",
    "PER_PLOT",
    "RESCALED",
    "Adjustment",
    "Moisture",
    "Spatial",
    "Transformation",
    "TrialsSpec",
    "families_as_typed",
    "run_trials",
    "run_typed_families",
    "trial_records",
]
