"""Families ranked and given quotas, and the plants chosen within them."""

from gs_core.features.analysis import Analysis
from gs_core.features.families.checks import GAIN_OVER_CHECKS, check_rows, with_checks_pinned
from gs_core.features.families.cost import families_cost, selector_cost
from gs_core.features.families.culling import classes_to_bar, traits_to_cull_on
from gs_core.features.families.field_list import (
    FieldList,
    FieldListChoices,
    RunChoice,
    as_in_ranking,
    make_field_list,
    quotas_apply,
    unranked_notes,
    unscored_notes,
)
from gs_core.features.families.individuals import SIB_KINDS, rank_individuals
from gs_core.features.families.plant_file import PlantFile
from gs_core.features.families.plant_files import (
    MOST_DECISION_WORDS,
    PlantFiles,
    decision_words,
    propose_roles,
    roles_by_column,
    with_meanings,
)
from gs_core.features.families.proposal import (
    exclusion_notes,
    lost_choice_notes,
    propose_traits,
    propose_weight,
    rankable_traits,
    weight_notes,
)
from gs_core.features.families.quotas import (
    PROPOSED_PLANTS_IN_A_PLOT,
    PROPOSED_TOTAL,
    PROPOSED_TYPED_QUOTA,
    Quotas,
    SheetChoices,
    rule_to_carry,
)
from gs_core.features.families.result import FamiliesResult
from gs_core.features.families.run import family_records, run_families
from gs_core.features.families.seasons import SEASON_COLUMNS, with_seasons
from gs_core.features.families.selector_plan import plan_selector
from gs_core.features.families.selector_result import ScoredMethod, SelectorResult
from gs_core.features.families.selector_run import run_selector
from gs_core.features.families.selector_spec import (
    MEASURED,
    SelectorSpec,
    can_validate_by_replicate,
    lost_selector_notes,
    propose_replicates,
    propose_selector,
    replicates_decided,
)
from gs_core.features.families.spec import FamiliesSpec
from gs_core.features.families.ticks import (
    DECISION_NAMES,
    labels_in_use,
    plants_to_tick,
    tick_boxes,
    ticks_made,
    with_ticks,
    without_ticks,
    without_unplaced_ticks,
)
from gs_core.features.families.updating import FAMILIES_UPDATING, SELECTOR_UPDATING, updated_families
from gs_core.ingest.phenotypes.plants import Decision, PlantOptions, PlantRole
from gs_core.methods.selection.plants.network import MAX_STARTS, MAX_STEPS, NetworkSettings
from gs_core.methods.selection.plants.picking import CullingRule, PickingRules
from gs_core.methods.selection.plants.selector import Method
from gs_core.methods.trials.blupis import MAX_QUOTA, Keep, QuotaRule
from gs_core.methods.trials.cane import CaneYield

ANALYSES = (
    Analysis("families", FamiliesSpec, FamiliesResult, families_cost, run_families, FAMILIES_UPDATING),
    Analysis("selector", SelectorSpec, SelectorResult, selector_cost, run_selector, SELECTOR_UPDATING),
)

__all__ = [
    "ANALYSES",
    "DECISION_NAMES",
    "GAIN_OVER_CHECKS",
    "MAX_QUOTA",
    "MAX_STARTS",
    "MAX_STEPS",
    "MEASURED",
    "MOST_DECISION_WORDS",
    "PROPOSED_PLANTS_IN_A_PLOT",
    "PROPOSED_TOTAL",
    "PROPOSED_TYPED_QUOTA",
    "SEASON_COLUMNS",
    "SIB_KINDS",
    "CaneYield",
    "CullingRule",
    "Decision",
    "FamiliesResult",
    "FamiliesSpec",
    "FieldList",
    "FieldListChoices",
    "Keep",
    "Method",
    "NetworkSettings",
    "PickingRules",
    "PlantFile",
    "PlantFiles",
    "PlantOptions",
    "PlantRole",
    "QuotaRule",
    "Quotas",
    "RunChoice",
    "ScoredMethod",
    "SelectorResult",
    "SelectorSpec",
    "SheetChoices",
    "as_in_ranking",
    "can_validate_by_replicate",
    "check_rows",
    "classes_to_bar",
    "decision_words",
    "exclusion_notes",
    "family_records",
    "labels_in_use",
    "lost_choice_notes",
    "lost_selector_notes",
    "make_field_list",
    "plan_selector",
    "plants_to_tick",
    "propose_replicates",
    "propose_roles",
    "propose_selector",
    "propose_traits",
    "propose_weight",
    "quotas_apply",
    "rank_individuals",
    "rankable_traits",
    "replicates_decided",
    "roles_by_column",
    "rule_to_carry",
    "run_families",
    "run_selector",
    "tick_boxes",
    "ticks_made",
    "traits_to_cull_on",
    "unranked_notes",
    "unscored_notes",
    "updated_families",
    "weight_notes",
    "with_checks_pinned",
    "with_meanings",
    "with_seasons",
    "with_ticks",
    "without_ticks",
    "without_unplaced_ticks",
]
