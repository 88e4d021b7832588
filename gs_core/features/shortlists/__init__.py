"""Shortlists: finished runs and rules in, a list with its reasons and its methods out."""

from gs_core.features.shortlists.alleles import known_genes_of
from gs_core.features.shortlists.candidates import candidate_choices, with_gone_notes
from gs_core.features.shortlists.card import both_values_of, chance_in_words, predictions_of, relatives_of
from gs_core.features.shortlists.columns import (
    from_another_run,
    models_of,
    offered_environments,
    offered_traits,
    offers_columns,
    plant_files_for,
    proposed_name,
    traits_with_breeding_values,
)
from gs_core.features.shortlists.comparison import compare_shortlists
from gs_core.features.shortlists.editing import (
    Aim,
    aim_of,
    merged_choice,
    offered_aims,
    with_aim,
    with_checks,
    with_excepted_families,
    with_family_places,
    with_limit,
    with_limited_traits,
    with_overrides,
    with_quotas,
    with_target,
    with_weight,
    without_overrides,
)
from gs_core.features.shortlists.format_1_words import with_recognised_words
from gs_core.features.shortlists.from_field_list import PickedPlants, can_take_field_list, with_field_list
from gs_core.features.shortlists.gathering import gather
from gs_core.features.shortlists.library import Library, Run
from gs_core.features.shortlists.new_records import new_plots_of
from gs_core.features.shortlists.proposals import goal_for_added, mean_of, starting_from
from gs_core.features.shortlists.realised import realised_gains
from gs_core.features.shortlists.result import VALUE, ShortlistResult, heading_of_trait
from gs_core.features.shortlists.run import make_shortlist
from gs_core.features.shortlists.spec import MAX_PLACES, Column, Requirement, ShortlistSpec
from gs_core.features.shortlists.stored_words import with_run_titles
from gs_core.features.shortlists.tables import (
    UNIT_HEADINGS,
    checks_in_words,
    correlation_table,
    entries_named,
    entry_table,
    forced_entries,
    gain_table,
)
from gs_core.features.shortlists.targets import applied_rules, differing_aims, target_of
from gs_core.features.shortlists.updating import updated_shortlist, with_present_plants
from gs_core.features.shortlists.values import plant_names
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import METHODS, Bounds, Rules

__all__ = [
    "MAX_PLACES",
    "METHODS",
    "UNIT_HEADINGS",
    "VALUE",
    "Aim",
    "Bounds",
    "Column",
    "Library",
    "PickedPlants",
    "Pool",
    "Requirement",
    "Rules",
    "Run",
    "ShortlistResult",
    "ShortlistSpec",
    "aim_of",
    "applied_rules",
    "both_values_of",
    "can_take_field_list",
    "candidate_choices",
    "chance_in_words",
    "checks_in_words",
    "compare_shortlists",
    "correlation_table",
    "differing_aims",
    "entries_named",
    "entry_table",
    "forced_entries",
    "from_another_run",
    "gain_table",
    "gather",
    "goal_for_added",
    "heading_of_trait",
    "known_genes_of",
    "make_shortlist",
    "mean_of",
    "merged_choice",
    "models_of",
    "new_plots_of",
    "offered_aims",
    "offered_environments",
    "offered_traits",
    "offers_columns",
    "plant_files_for",
    "plant_names",
    "predictions_of",
    "proposed_name",
    "realised_gains",
    "relatives_of",
    "starting_from",
    "target_of",
    "traits_with_breeding_values",
    "updated_shortlist",
    "with_aim",
    "with_checks",
    "with_excepted_families",
    "with_family_places",
    "with_field_list",
    "with_gone_notes",
    "with_limit",
    "with_limited_traits",
    "with_overrides",
    "with_present_plants",
    "with_quotas",
    "with_recognised_words",
    "with_run_titles",
    "with_target",
    "with_weight",
    "without_overrides",
]
