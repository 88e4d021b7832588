"""Plants followed through the stages: their numbers as clones, how far they came, and what that says of the parents."""

from gs_core.features.clones.funnel import Funnel, funnels
from gs_core.features.clones.numbering import (
    LONGEST_PREFIX,
    LONGEST_REASON,
    MOST_DIGITS,
    ChosenPlants,
    last_series,
    names_in_use,
    next_count,
    propose_promotion,
    withdrawing,
)
from gs_core.features.clones.parents import Abilities, abilities_from_families, abilities_from_lines, with_markers
from gs_core.features.clones.register import (
    CloneOrigin,
    entry_list,
    field_sheet,
    origin_of,
    origins,
    preview_table,
    register_table,
    untested_promotions,
)
from gs_core.features.clones.shortlisted import plants_of_shortlist

__all__ = [
    "LONGEST_PREFIX",
    "LONGEST_REASON",
    "MOST_DIGITS",
    "Abilities",
    "ChosenPlants",
    "CloneOrigin",
    "Funnel",
    "abilities_from_families",
    "abilities_from_lines",
    "entry_list",
    "field_sheet",
    "funnels",
    "last_series",
    "names_in_use",
    "next_count",
    "origin_of",
    "origins",
    "plants_of_shortlist",
    "preview_table",
    "propose_promotion",
    "register_table",
    "untested_promotions",
    "with_markers",
    "withdrawing",
]
