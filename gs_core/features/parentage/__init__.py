"""A check of parents: true F1s and selfs, the likeliest parents of each line, and swapped samples."""

from gs_core.features.analysis import Analysis
from gs_core.features.parentage.accepting import (
    accepted_corrections,
    is_about,
    open_corrections,
    open_swaps,
    with_parents_accepted,
    with_samples_exchanged,
    without_corrections,
)
from gs_core.features.parentage.cost import parentage_cost
from gs_core.features.parentage.findings import family_table, lines_to_look_at
from gs_core.features.parentage.result import ParentageResult
from gs_core.features.parentage.run import run_parentage
from gs_core.features.parentage.spec import ParentageSpec
from gs_core.features.parentage.updating import UPDATING

PARENTAGE = "parentage"
ANALYSES = (Analysis(PARENTAGE, ParentageSpec, ParentageResult, parentage_cost, run_parentage, UPDATING),)

__all__ = [
    "ANALYSES",
    "PARENTAGE",
    "ParentageResult",
    "ParentageSpec",
    "accepted_corrections",
    "family_table",
    "is_about",
    "lines_to_look_at",
    "open_corrections",
    "open_swaps",
    "with_parents_accepted",
    "with_samples_exchanged",
    "without_corrections",
]
