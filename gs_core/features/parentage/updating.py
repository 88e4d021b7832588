"""How a check of parents follows the project's changes."""

from gs_core.features.analysis import Updating, no_standings
from gs_core.features.data import Present, genotype_data_now
from gs_core.features.parentage.result import ParentageResult
from gs_core.features.parentage.spec import ParentageSpec, used_part


def updated_parentage(spec: ParentageSpec, present: Present) -> ParentageSpec:
    """Give the check of the present data, which until any are confirmed are those of the Data page's draft."""
    return ParentageSpec(genotype_data_now(spec.data, present, used_part))


UPDATING: Updating[ParentageSpec, ParentageResult] = Updating(
    updated=updated_parentage,
    subject=lambda spec: None,
    standings=no_standings,
)
