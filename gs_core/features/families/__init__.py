"""Families ranked and given quotas, and the plants chosen within them."""

from gs_core.features.analysis import Analysis
from gs_core.features.common.outcome import Outcome
from gs_core.features.families.cost import families_cost, selector_cost
from gs_core.features.families.run import FamiliesSpec, family_records, run_families
from gs_core.features.families.selector import (
    MAX_DECIDED,
    MEASURED,
    PlantFile,
    PlantFiles,
    SelectorSpec,
    plan_selector,
    proposed_scores,
    replicates_decided,
    run_selector,
    stored_selector,
)
from gs_core.ingest.phenotypes.plants import Decision, PlantOptions, PlantRole, plant_roles, ticks_by_key, usual_meaning
from gs_core.ingest.source import Source
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.selection.plants.network import MAX_STARTS, MAX_STEPS, NetworkSettings
from gs_core.methods.selection.plants.picking import (
    CullingRule,
    PickingRules,
    in_field_order,
    pick_plants,
    quota_balance,
)
from gs_core.methods.selection.plants.scores import beats_baseline, verdict
from gs_core.methods.selection.plants.selector import METHODS, Method
from gs_core.methods.selection.plants.sheet import CANE_TRAITS, labelled_as_in_trial, scoring_sheet
from gs_core.methods.trials import blupi, blupis
from gs_core.methods.trials.blupis import MAX_QUOTA, Keep, QuotaRule
from gs_core.methods.trials.cane import CaneYield, with_cane_yield

ANALYSES = (
    Analysis("families", FamiliesSpec, Outcome, families_cost, run_families),
    Analysis("selector", SelectorSpec, Outcome, selector_cost, run_selector),
)

__all__ = [
    "ANALYSES",
    "CANE_TRAITS",
    "MAX_DECIDED",
    "MAX_QUOTA",
    "MAX_STARTS",
    "MAX_STEPS",
    "MEASURED",
    "METHODS",
    "CaneYield",
    "CullingRule",
    "Decision",
    "FamiliesSpec",
    "Keep",
    "Method",
    "NetworkSettings",
    "PickingRules",
    "PlantFile",
    "PlantFiles",
    "PlantOptions",
    "PlantRole",
    "QuotaRule",
    "SelectorSpec",
    "Source",
    "TableOptions",
    "beats_baseline",
    "blupi",
    "blupis",
    "family_records",
    "in_field_order",
    "labelled_as_in_trial",
    "pick_plants",
    "plan_selector",
    "plant_roles",
    "proposed_scores",
    "quota_balance",
    "replicates_decided",
    "run_families",
    "run_selector",
    "scoring_sheet",
    "stored_selector",
    "ticks_by_key",
    "usual_meaning",
    "verdict",
    "with_cane_yield",
]
