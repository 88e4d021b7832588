"""Genomic prediction: rank the genotyped lines, and measure how far the ranking can be trusted."""

from gs_core.features.analysis import Analysis
from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction.accuracy import HeldOut
from gs_core.features.prediction.cost import prediction_cost
from gs_core.features.prediction.defaults import (
    DEFAULT_MODELS,
    NOTHING_TO_VALIDATE,
    proposed_spec,
    requested_validation,
    suited_scheme,
    with_scheme_chosen,
)
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.lines import line_table
from gs_core.features.prediction.plan import Plan, TraitPlan, make_plan
from gs_core.features.prediction.preview import preview_of
from gs_core.features.prediction.ranking import Ranking, further_columns, line_scores
from gs_core.features.prediction.run import predict_dataset, run_prediction
from gs_core.features.prediction.spec import MAX_FOLDS, MAX_REPEATS, ModelChoice, PredictionSpec, Validation
from gs_core.features.prediction.workload import workload_of
from gs_core.methods.catalogue import (
    CATALOGUE,
    ENTRIES,
    GROUPS,
    MAIN_EFFECT,
    NO_WEATHER,
    entry_of,
    recommended,
    settings_in_words,
    title_of,
)
from gs_core.methods.catalogue.entry import BY_ENVIRONMENT, SEVERAL_TRAITS, Entry, Setting
from gs_core.methods.models.classes import has_classes, probability_columns
from gs_core.methods.models.family_mean import FAMILY_MEAN
from gs_core.methods.models.nets.devices import CUDA_ADVICE, CUDA_COMMAND, available_devices, has_idle_card
from gs_core.methods.selection.stability import MIN_ENVIRONMENTS, gge, winners
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.transformation import proposed_transformation
from gs_core.methods.validation.classifying import CLASS_METRICS
from gs_core.methods.validation.hybrid_splits import PARENTS_TESTED
from gs_core.methods.validation.metrics import METRICS
from gs_core.methods.validation.replay import CHECKS, GENOTYPED, TRIAL_MEAN
from gs_core.methods.validation.scoring import (
    GROUPED_BY,
    MIN_FAMILY_LINES,
    POOLED,
    SAME_FOLD,
    TRAINED_FAMILIES,
    WITHIN_ENVIRONMENT,
    WITHIN_FAMILY,
)
from gs_core.methods.validation.splits import ENVIRONMENT_SCHEMES, MEANINGS, WITHOUT_FOLDS, Scheme
from gs_core.methods.validation.verdict import REPLAYED

ANALYSES = (Analysis("prediction", PredictionSpec, Outcome, prediction_cost, run_prediction),)

__all__ = [
    "ANALYSES",
    "BY_ENVIRONMENT",
    "CATALOGUE",
    "CHECKS",
    "CLASS_METRICS",
    "CUDA_ADVICE",
    "CUDA_COMMAND",
    "DEFAULT_MODELS",
    "ENTRIES",
    "ENVIRONMENT_SCHEMES",
    "FAMILY_MEAN",
    "GENOTYPED",
    "GROUPED_BY",
    "GROUPS",
    "MAIN_EFFECT",
    "MAX_FOLDS",
    "MAX_REPEATS",
    "MEANINGS",
    "METRICS",
    "MIN_ENVIRONMENTS",
    "MIN_FAMILY_LINES",
    "NOTHING_TO_VALIDATE",
    "NO_WEATHER",
    "PARENTS_TESTED",
    "POOLED",
    "REPLAYED",
    "SAME_FOLD",
    "SEVERAL_TRAITS",
    "TRAINED_FAMILIES",
    "TRIAL_MEAN",
    "WITHIN_ENVIRONMENT",
    "WITHIN_FAMILY",
    "WITHOUT_FOLDS",
    "Adjustment",
    "Entry",
    "HeldOut",
    "ModelChoice",
    "Plan",
    "PredictionSpec",
    "Ranking",
    "Scheme",
    "Setting",
    "TraitPlan",
    "Validation",
    "available_devices",
    "entry_of",
    "further_columns",
    "gge",
    "has_classes",
    "has_idle_card",
    "line_scores",
    "line_table",
    "make_plan",
    "predict_dataset",
    "prediction_cost",
    "preview_of",
    "probability_columns",
    "proposed_spec",
    "proposed_transformation",
    "reach_of",
    "recommended",
    "requested_validation",
    "run_prediction",
    "settings_in_words",
    "suited_scheme",
    "title_of",
    "winners",
    "with_scheme_chosen",
    "workload_of",
]
