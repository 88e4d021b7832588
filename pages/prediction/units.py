"""The unit of a fit's values, and table columns whose headings name it."""

from typing import Any

import streamlit as st

from gs_core.features.data import unit_in_run
from gs_core.features.prediction import FitResult, with_unit
from gs_core.features.trials import fitted_unit
from gs_core.store.projects import Project
from pages.common.facts import facts_of
from pages.common.glossary import glossary


def unit_of(project: Project, fit: FitResult) -> str:
    """Give the unit of a fit's values. "" if it is not known, or if they are on a transformed scale."""
    spec = fit.run.summary.spec
    return fitted_unit(unit_in_run(facts_of(project), spec.data, fit.trait), spec.adjustments.get(fit.trait))


def column_in_unit(label: str, unit: str, number_format: str, about: str | None = None) -> Any:
    """Give the settings of a column of numbers in a unit. Its help is `about`, or the glossary's for its label."""
    about = about or glossary().get(label)
    return st.column_config.NumberColumn(with_unit(label, unit), format=number_format, help=about)
