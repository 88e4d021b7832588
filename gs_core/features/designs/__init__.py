"""Plans for next season's trials: advice on a design, layouts that fit the real field, and sparse testing."""

from gs_core.features.analysis import NEVER_STALE, Analysis
from gs_core.features.designs.advice import Advice, advise, sized_for
from gs_core.features.designs.book import Edits, Swap, edited_book, site_efficiency, with_swap
from gs_core.features.designs.cost import design_cost
from gs_core.features.designs.entries import (
    EntryList,
    entries_in_file,
    entries_in_table,
    entries_of_shortlist,
    next_season,
    sites_in_file,
    started_from,
    with_checks,
)
from gs_core.features.designs.entry_table import editable_table, with_table_edits
from gs_core.features.designs.orders import CORNERS, Orders, Walk
from gs_core.features.designs.relatives import has_relatives
from gs_core.features.designs.result import DesignResult
from gs_core.features.designs.run import run_design
from gs_core.features.designs.sites import LONGEST_SIDE, Site, with_another_site
from gs_core.features.designs.spec import (
    DESIGNS,
    LONGEST_NAME,
    MOST_PLANTS,
    MOST_PLOTS,
    MOST_REPLICATES,
    MOST_SITES,
    YEARS,
    Basis,
    DesignSpec,
    Entry,
)
from gs_core.features.designs.variances import HERITABILITIES, basis_from, heritability_of, typical_basis

DESIGN = "design"
# A design may be in the ground already, so no later change to the project makes it out of date.
ANALYSES = (Analysis(DESIGN, DesignSpec, DesignResult, design_cost, run_design, NEVER_STALE),)

__all__ = [
    "ANALYSES",
    "CORNERS",
    "DESIGN",
    "DESIGNS",
    "HERITABILITIES",
    "LONGEST_NAME",
    "LONGEST_SIDE",
    "MOST_PLANTS",
    "MOST_PLOTS",
    "MOST_REPLICATES",
    "MOST_SITES",
    "YEARS",
    "Advice",
    "Basis",
    "DesignResult",
    "DesignSpec",
    "Edits",
    "Entry",
    "EntryList",
    "Orders",
    "Site",
    "Swap",
    "Walk",
    "advise",
    "basis_from",
    "editable_table",
    "edited_book",
    "entries_in_file",
    "entries_in_table",
    "entries_of_shortlist",
    "has_relatives",
    "heritability_of",
    "next_season",
    "site_efficiency",
    "sites_in_file",
    "sized_for",
    "started_from",
    "typical_basis",
    "with_another_site",
    "with_checks",
    "with_swap",
    "with_table_edits",
]
