"""Marker panels joined into one, with every gap imputed and the accuracy measured."""

from gs_core.features.analysis import Analysis
from gs_core.features.imputation.cost import filling_cost, imputation_cost
from gs_core.features.imputation.download import MOST_DOWNLOADED, imputed_file
from gs_core.features.imputation.kept import Imputation, imputation_of, is_kept, run_imputation
from gs_core.features.imputation.result import ImputationResult, in_words
from gs_core.features.imputation.spec import ImputationSpec
from gs_core.features.imputation.updating import UPDATING

IMPUTATION = "imputation"
ANALYSES = (Analysis(IMPUTATION, ImputationSpec, ImputationResult, imputation_cost, run_imputation, UPDATING),)

__all__ = [
    "ANALYSES",
    "IMPUTATION",
    "MOST_DOWNLOADED",
    "Imputation",
    "ImputationResult",
    "ImputationSpec",
    "filling_cost",
    "imputation_cost",
    "imputation_of",
    "imputed_file",
    "in_words",
    "is_kept",
    "run_imputation",
]
