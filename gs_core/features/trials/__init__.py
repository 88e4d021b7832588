"""Trials analysed by their design, or by the terms that a user types."""

from gs_core.features.analysis import Analysis
from gs_core.features.trials.cost import trials_cost
from gs_core.features.trials.entries import OVER_CHECKS, VALUE, all_traits_headings, all_traits_table, entries_as_read
from gs_core.features.trials.result import SET_ASIDE_COLUMNS, CombinedSummary, TrialsResult
from gs_core.features.trials.run import run_trials, trial_records
from gs_core.features.trials.screening import Overruling, describe_changes
from gs_core.features.trials.spec import (
    TrialsSpec,
    adjustments_by_trait,
    fitted_unit,
    for_all_traits,
    has_positions,
    propose_adjustment,
    propose_trait,
    unit_conversion,
)
from gs_core.features.trials.term_words import COVARIATE, FORMULA, formula_in_words, term_word
from gs_core.features.trials.typed_result import TypedSummary
from gs_core.features.trials.typed_run import fit_typed
from gs_core.features.trials.typed_spec import TypedSpec
from gs_core.features.trials.updating import UPDATING, updated_trials
from gs_core.methods.trials.corrections import CONVERSIONS, PER_PLOT, Adjustment, Moisture, Spatial
from gs_core.methods.trials.model import FitSummary
from gs_core.methods.trials.transformation import Transformation

ANALYSES = (Analysis("trials", TrialsSpec, TrialsResult, trials_cost, run_trials, UPDATING),)

__all__ = [
    "ANALYSES",
    "CONVERSIONS",
    "COVARIATE",
    "FORMULA",
    "OVER_CHECKS",
    "PER_PLOT",
    "SET_ASIDE_COLUMNS",
    "VALUE",
    "Adjustment",
    "CombinedSummary",
    "FitSummary",
    "Moisture",
    "Overruling",
    "Spatial",
    "Transformation",
    "TrialsResult",
    "TrialsSpec",
    "TypedSpec",
    "TypedSummary",
    "adjustments_by_trait",
    "all_traits_headings",
    "all_traits_table",
    "describe_changes",
    "entries_as_read",
    "fit_typed",
    "fitted_unit",
    "for_all_traits",
    "formula_in_words",
    "has_positions",
    "propose_adjustment",
    "propose_trait",
    "run_trials",
    "term_word",
    "trial_records",
    "unit_conversion",
    "updated_trials",
]
