"""How an analysis of trials follows the project's changes."""

import pandas as pd

from gs_core.domain.messages import tr
from gs_core.features.analysis import Updating, standings_of
from gs_core.features.data import Present, carried_adjustment
from gs_core.features.trials.result import TrialsResult
from gs_core.features.trials.spec import TrialsSpec


def updated_trials(spec: TrialsSpec, present: Present) -> TrialsSpec:
    """Give the same fit on the present data, with the traits' present names and exclusions."""
    facts = present.facts
    data = present.data_for(spec.data, spec.adjustments, spec.adjustments, records_only=True)
    if data == spec.data:
        return spec
    adjustments = {
        facts.trait_name(trait): carried_adjustment(trait, adjustment, spec.data, facts)
        for trait, adjustment in spec.adjustments.items()
    }
    return TrialsSpec.of_traits(data, adjustments)


def _standings(result: TrialsResult) -> pd.DataFrame:
    """Rank the candidates on each trait's BLUPs, from high to low."""
    standings = []
    for trait, of_trait in result.by_trait.items():
        candidates = of_trait.entries.dropna(subset="blup")
        standings.append(
            standings_of(tr("{trait}, highest first", trait=trait), candidates["entry"], candidates["blup"])
        )
    return pd.concat(standings)


UPDATING: Updating[TrialsSpec, TrialsResult] = Updating(
    updated_trials, lambda spec: frozenset(spec.adjustments), _standings
)
