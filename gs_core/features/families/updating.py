"""Brings the specs of family rankings and selectors up to date with the project's present data and targets."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.messages import tr
from gs_core.features.analysis import Updating, standings_of
from gs_core.features.data import Present
from gs_core.features.families.plant_files import PlantFiles
from gs_core.features.families.result import FamiliesResult
from gs_core.features.families.selector_result import SelectorResult
from gs_core.features.families.selector_spec import SelectorSpec
from gs_core.features.families.spec import FamiliesSpec


def updated_families(spec: FamiliesSpec, present: Present) -> FamiliesSpec:
    """Give the same ranking on the present data. That of a single trait follows the trait's target."""
    traits = [*spec.traits, *(spec.cane.columns if spec.cane else ())]
    data = present.data_for(spec.data, traits, records_only=True)
    if data != spec.data:
        spec = replace(spec.carried(present.facts), data=data)
    if len(spec.traits) > 1:
        return spec
    return spec.with_target(present.target(spec.label, spec.target))


def updated_selector(spec: SelectorSpec, present: Present) -> SelectorSpec:
    """Give the same selector, trained on its file of plants as that now stands."""
    uploaded = present.drafts.draft("plants", PlantFiles) or PlantFiles()
    namesakes = [entry for entry in uploaded.files if entry.file.name == spec.plants.file.name]
    return replace(spec, plants=namesakes[0]) if namesakes else spec


def _family_standings(result: FamiliesResult) -> pd.DataFrame:
    return standings_of(result.summary.trait, result.families["family"], result.families["effect"])


def _selector_standings(result: SelectorResult) -> pd.DataFrame:
    best_first = result.metrics.sort_values("error_rate", kind="stable")
    titles = pd.Series([tr(method.title) for method in result.methods], result.metrics.index)
    return standings_of(tr("error rate"), titles[best_first.index], best_first["error_rate"])


FAMILIES_UPDATING: Updating[FamiliesSpec, FamiliesResult] = Updating(
    updated_families, lambda spec: frozenset(spec.traits), _family_standings
)
SELECTOR_UPDATING: Updating[SelectorSpec, SelectorResult] = Updating(
    updated_selector, lambda spec: spec.plants.file.name, _selector_standings
)
