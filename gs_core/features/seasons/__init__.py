"""A programme over its years and locations."""

from gs_core.features.analysis import Analysis
from gs_core.features.seasons.cost import seasons_cost
from gs_core.features.seasons.line_tables import checks_among
from gs_core.features.seasons.result import SeasonsResult, TraitSummary
from gs_core.features.seasons.run import run_seasons
from gs_core.features.seasons.spec import MOST_FACTORS, SeasonsSpec, propose_seasons, propose_traits
from gs_core.features.seasons.updating import UPDATING

ANALYSES = (Analysis("seasons", SeasonsSpec, SeasonsResult, seasons_cost, run_seasons, UPDATING),)

__all__ = [
    "ANALYSES",
    "MOST_FACTORS",
    "SeasonsResult",
    "SeasonsSpec",
    "TraitSummary",
    "checks_among",
    "propose_seasons",
    "propose_traits",
    "run_seasons",
]
