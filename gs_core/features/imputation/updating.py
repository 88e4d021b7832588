"""How an imputation and the design of a panel follow the project's changes."""

from dataclasses import replace
from typing import TypeVar

from gs_core.features.analysis import Updating, no_standings
from gs_core.features.data import Present, genotype_data_now
from gs_core.features.imputation.panel_spec import PanelSpec
from gs_core.features.imputation.spec import ImputationSpec

Spec = TypeVar("Spec", ImputationSpec, PanelSpec)


def on_present_data(spec: Spec, present: Present) -> Spec:
    """Ask the same of the present genotypes, map and pedigree."""
    return replace(spec, data=genotype_data_now(spec.data, present))


UPDATING: Updating = Updating(
    updated=on_present_data,
    subject=lambda spec: None,
    standings=no_standings,
)
