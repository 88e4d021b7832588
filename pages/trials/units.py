"""The unit of a trait's values in a run of trials."""

from gs_core.features.data import unit_in_run
from gs_core.features.trials import TrialsResult, fitted_unit
from gs_core.store.projects import Project
from pages.common.facts import facts_of


def unit_of(project: Project, result: TrialsResult) -> str:
    """Give the unit of the fitted values. "" if it is not known, or if they are on a transformed scale."""
    spec = result.summary.spec
    return fitted_unit(unit_in_run(facts_of(project), spec.data, result.summary.trait), spec.adjustment)
