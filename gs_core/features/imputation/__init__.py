"""Marker panels joined into one, with every gap imputed and the accuracy measured, and the design of cheap panels."""

from gs_core.features.analysis import Analysis
from gs_core.features.imputation.cost import filling_cost, imputation_cost
from gs_core.features.imputation.download import MOST_DOWNLOADED, imputed_file
from gs_core.features.imputation.for_analyses import panels_cost, will_impute, with_imputed_panels
from gs_core.features.imputation.kept import Imputation, imputation_of, is_kept, run_imputation
from gs_core.features.imputation.panel_result import PanelResult
from gs_core.features.imputation.panel_run import panel_cost, run_panel_design
from gs_core.features.imputation.panel_spec import (
    MOST_PARENTS,
    PANEL_SIZES,
    PanelSpec,
    possible_parents,
    proposed_parents,
    recorded_crosses,
)
from gs_core.features.imputation.result import ImputationResult, in_words
from gs_core.features.imputation.spec import ImputationSpec
from gs_core.features.imputation.updating import UPDATING
from gs_core.methods.imputation.planned_crosses import OFFSPRING

IMPUTATION = "imputation"
PANEL = "panel"
ANALYSES = (
    Analysis(IMPUTATION, ImputationSpec, ImputationResult, imputation_cost, run_imputation, UPDATING),
    Analysis(PANEL, PanelSpec, PanelResult, panel_cost, run_panel_design, UPDATING),
)

__all__ = [
    "ANALYSES",
    "IMPUTATION",
    "MOST_DOWNLOADED",
    "MOST_PARENTS",
    "OFFSPRING",
    "PANEL",
    "PANEL_SIZES",
    "Imputation",
    "ImputationResult",
    "ImputationSpec",
    "PanelResult",
    "PanelSpec",
    "filling_cost",
    "imputation_cost",
    "imputation_of",
    "imputed_file",
    "in_words",
    "is_kept",
    "panels_cost",
    "possible_parents",
    "proposed_parents",
    "recorded_crosses",
    "run_imputation",
    "run_panel_design",
    "will_impute",
    "with_imputed_panels",
]
