"""How an analysis of trials follows the project's changes."""

from dataclasses import replace

import pandas as pd

from gs_core.features.analysis import Updating, standings_of
from gs_core.features.data import Present, carried_adjustment
from gs_core.features.trials.result import TrialsResult
from gs_core.features.trials.spec import TrialsSpec


def updated_trials(spec: TrialsSpec, present: Present) -> TrialsSpec:
    """Give the same fit on the present data, with the trait's present name and exclusions."""
    data = present.data_for(spec.data, [spec.trait], {spec.trait: spec.adjustment}, records_only=True)
    if data == spec.data:
        return spec
    adjustment = carried_adjustment(spec.trait, spec.adjustment, present.facts)
    return replace(spec, data=data, trait=present.facts.trait_name(spec.trait), adjustment=adjustment)


def _standings(result: TrialsResult) -> pd.DataFrame:
    candidates = result.entries.dropna(subset="blup")
    return standings_of(result.summary.trait, candidates["entry"], candidates["blup"])


UPDATING: Updating[TrialsSpec, TrialsResult] = Updating(updated_trials, lambda spec: spec.trait, _standings)
