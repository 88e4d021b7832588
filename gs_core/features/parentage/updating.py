"""How a check of parents follows the project's changes."""

import pandas as pd

from gs_core.features.analysis import STANDING_COLUMNS, Updating
from gs_core.features.data import DataSpec, Present
from gs_core.features.parentage.result import ParentageResult
from gs_core.features.parentage.spec import ParentageSpec, used_part


def updated_parentage(spec: ParentageSpec, present: Present) -> ParentageSpec:
    """Give the check of the present data, which until any are confirmed are those of the Data page's draft."""
    data = present.data if present.facts.version else present.drafts.draft("data", DataSpec) or spec.data
    return spec if used_part(data) == used_part(spec.data) or not data.genotypes else ParentageSpec(data)


UPDATING: Updating[ParentageSpec, ParentageResult] = Updating(
    updated=updated_parentage,
    subject=lambda spec: None,
    standings=lambda result: pd.DataFrame(columns=STANDING_COLUMNS),
)
