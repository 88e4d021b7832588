"""Shortlists: finished runs and rules in, a list with its reasons and its methods out."""

from gs_core.features.shortlists.card import both_values, records_of, relatives_of
from gs_core.features.shortlists.columns import (
    KINDS,
    environments_of,
    from_another_run,
    models_of,
    offered_traits,
    starting_from,
    traits_with_breeding_values,
)
from gs_core.features.shortlists.gathering import gather
from gs_core.features.shortlists.realised import realised_gains
from gs_core.features.shortlists.record import ERROR, VALUE, for_people, gains_for_people, make_shortlist
from gs_core.features.shortlists.spec import Column, Library, Requirement, Run, ShortlistSpec
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.selection.shortlist.changes import changed_rules, moves
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import BY_GAINS, HOLDING, METHODS, Goal, Limit, Override, Rules

__all__ = [
    "BY_GAINS",
    "ERROR",
    "HOLDING",
    "KINDS",
    "METHODS",
    "NORMAL_REACH",
    "VALUE",
    "Column",
    "Goal",
    "Library",
    "Limit",
    "Override",
    "Pool",
    "Requirement",
    "Rules",
    "Run",
    "ShortlistSpec",
    "both_values",
    "changed_rules",
    "environments_of",
    "for_people",
    "from_another_run",
    "gains_for_people",
    "gather",
    "make_shortlist",
    "models_of",
    "moves",
    "offered_traits",
    "realised_gains",
    "records_of",
    "relatives_of",
    "starting_from",
    "traits_with_breeding_values",
]
