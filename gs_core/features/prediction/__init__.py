"""Genomic prediction: rank the genotyped lines, and measure how far the ranking can be trusted."""

from gs_core.features.analysis import Analysis
from gs_core.features.prediction.accuracy_report import (
    SCOPE_TITLES,
    headline,
    metric_titles,
    predictions_in_scope,
    replay_report,
    scopes_in,
)
from gs_core.features.prediction.attention_report import AttentionReport
from gs_core.features.prediction.candidates import ranked_statuses, ranking_as_read, under_checks
from gs_core.features.prediction.catalogue_search import catalogue_table
from gs_core.features.prediction.cost import prediction_cost
from gs_core.features.prediction.defaults import DEFAULT_MODELS, proposed_spec, requested_validation, with_scheme_chosen
from gs_core.features.prediction.environment_report import EnvironmentReport
from gs_core.features.prediction.fit_record import run_record
from gs_core.features.prediction.fit_result import FitResult
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.lines import line_table
from gs_core.features.prediction.offers import (
    ModelOffer,
    candidate_families,
    device_offer,
    helper_offer,
    model_offer,
    offers_transformation,
    proposed_traits,
    training_adjustments,
)
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.preview import preview_of
from gs_core.features.prediction.ranking import further_columns, line_scores, notes_on_imputed_lines
from gs_core.features.prediction.result import PredictionResult, rows_where
from gs_core.features.prediction.run import predict_dataset, run_prediction
from gs_core.features.prediction.spec import (
    KEPT_RECORDS,
    MAX_FOLDS,
    MAX_REPEATS,
    ModelChoice,
    PredictionSpec,
    Validation,
)
from gs_core.features.prediction.stored_words import fold_title, probability_title, region_title, variable_title
from gs_core.features.prediction.summary import AttentionAgreement, WeatherComparison
from gs_core.features.prediction.units import verdict_in_unit, with_squared_unit, with_unit
from gs_core.features.prediction.updating import UPDATING, ranking_standings, updated_prediction
from gs_core.features.prediction.validation_options import ValidationOffer, validation_offer
from gs_core.features.prediction.workload import workload_of
from gs_core.methods.catalogue import title_of
from gs_core.methods.catalogue.entry import Entry
from gs_core.methods.catalogue.settings import Choice, Setting, Settings, SettingValue, WholeNumber, shown
from gs_core.methods.devices.finding import device_title
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.validation.metrics import IN_TRAITS_UNIT
from gs_core.methods.validation.splits import Scheme

ANALYSES = (Analysis("prediction", PredictionSpec, PredictionResult, prediction_cost, run_prediction, UPDATING),)

__all__ = [
    "ANALYSES",
    "DEFAULT_MODELS",
    "IN_TRAITS_UNIT",
    "KEPT_RECORDS",
    "MAX_FOLDS",
    "MAX_REPEATS",
    "SCOPE_TITLES",
    "Adjustment",
    "AttentionAgreement",
    "AttentionReport",
    "Choice",
    "Entry",
    "EnvironmentReport",
    "FitResult",
    "ModelChoice",
    "ModelOffer",
    "Plan",
    "PredictionResult",
    "PredictionSpec",
    "Scheme",
    "Setting",
    "SettingValue",
    "Settings",
    "TraitPlan",
    "Validation",
    "ValidationOffer",
    "WeatherComparison",
    "WholeNumber",
    "candidate_families",
    "catalogue_table",
    "device_offer",
    "device_title",
    "fold_title",
    "further_columns",
    "headline",
    "helper_offer",
    "line_scores",
    "line_table",
    "make_plan",
    "metric_titles",
    "model_offer",
    "notes_on_imputed_lines",
    "offers_transformation",
    "predict_dataset",
    "prediction_cost",
    "predictions_in_scope",
    "preview_of",
    "probability_title",
    "proposed_spec",
    "proposed_traits",
    "ranked_statuses",
    "ranking_as_read",
    "ranking_standings",
    "reach_of",
    "region_title",
    "replay_report",
    "requested_validation",
    "rows_where",
    "run_prediction",
    "run_record",
    "scopes_in",
    "shown",
    "title_of",
    "training_adjustments",
    "under_checks",
    "updated_prediction",
    "validation_offer",
    "variable_title",
    "verdict_in_unit",
    "with_scheme_chosen",
    "with_squared_unit",
    "with_unit",
    "workload_of",
]
