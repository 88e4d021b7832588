"""How an imputation follows the project's changes."""

import pandas as pd

from gs_core.features.analysis import STANDING_COLUMNS, Updating
from gs_core.features.data import Present, genotype_data_now
from gs_core.features.imputation.result import ImputationResult
from gs_core.features.imputation.spec import ImputationSpec


def updated_imputation(spec: ImputationSpec, present: Present) -> ImputationSpec:
    """Give the imputation of the present data."""
    return ImputationSpec(genotype_data_now(spec.data, present))


UPDATING: Updating[ImputationSpec, ImputationResult] = Updating(
    updated=updated_imputation,
    subject=lambda spec: None,
    standings=lambda result: pd.DataFrame(columns=STANDING_COLUMNS),
)
