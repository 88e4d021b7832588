"""A programme over its years and locations."""

from gs_core.features.analysis import Analysis
from gs_core.features.seasons.against import (
    MEASURES,
    CheckChoice,
    Measure,
    Pairing,
    against_table,
    check_options,
    checks_in_use,
    pairing_of,
    propose_measure,
    propose_pair,
)
from gs_core.features.seasons.cost import seasons_cost
from gs_core.features.seasons.line_tables import checks_among
from gs_core.features.seasons.project_sheets import decision_sheet, formula_sheet, gene_sheet, outcome_sheets
from gs_core.features.seasons.result import SeasonsResult, TraitSummary
from gs_core.features.seasons.run import run_seasons
from gs_core.features.seasons.spec import MOST_FACTORS, SeasonsSpec, propose_seasons, propose_traits
from gs_core.features.seasons.tables import (
    correlation_sheet,
    gain_in_words,
    gain_sheet,
    line_sheet,
    link_sheet,
    location_sheet,
    locations_in_words,
    model_in_words,
    of_latest_year,
    region_sheet,
    stability_sheet,
    trial_sheet,
    variance_sheet,
    verdicts_in_words,
    worst_trials_first,
)
from gs_core.features.seasons.updating import UPDATING

ANALYSES = (Analysis("seasons", SeasonsSpec, SeasonsResult, seasons_cost, run_seasons, UPDATING),)

__all__ = [
    "ANALYSES",
    "MEASURES",
    "MOST_FACTORS",
    "CheckChoice",
    "Measure",
    "Pairing",
    "SeasonsResult",
    "SeasonsSpec",
    "TraitSummary",
    "against_table",
    "check_options",
    "checks_among",
    "checks_in_use",
    "correlation_sheet",
    "decision_sheet",
    "formula_sheet",
    "gain_in_words",
    "gain_sheet",
    "gene_sheet",
    "line_sheet",
    "link_sheet",
    "location_sheet",
    "locations_in_words",
    "model_in_words",
    "of_latest_year",
    "outcome_sheets",
    "pairing_of",
    "propose_measure",
    "propose_pair",
    "propose_seasons",
    "propose_traits",
    "region_sheet",
    "run_seasons",
    "seasons_cost",
    "stability_sheet",
    "trial_sheet",
    "variance_sheet",
    "verdicts_in_words",
    "worst_trials_first",
]
