"""How an analysis over the seasons follows the project's changes."""

from dataclasses import replace

import pandas as pd

from gs_core.features.analysis import Updating, standings_of
from gs_core.features.data import Present, carried_adjustment
from gs_core.features.seasons.result import SeasonsResult
from gs_core.features.seasons.spec import SeasonsSpec, stated_regions, stated_targets


def updated_seasons(spec: SeasonsSpec, present: Present) -> SeasonsSpec:
    """Give the same analysis of the present data, with the present names, exclusions, targets and regions."""
    facts = present.facts
    earlier = spec.used(spec.data)
    now = replace(present, data=spec.used(present.data)).data_for(earlier, spec.adjustments, spec.adjustments)
    if now != earlier:
        adjustments = {
            facts.trait_name(trait): carried_adjustment(trait, adjustment, spec.data, facts)
            for trait, adjustment in spec.adjustments.items()
        }
        spec = replace(
            spec,
            data=replace(present.data, trial_set=now.trial_set),
            adjustments=adjustments,
            first_trait=facts.trait_name(spec.first_trait),
        )
    return replace(spec, targets=stated_targets(list(spec.adjustments), facts), regions=stated_regions(facts))


def _standings(result: SeasonsResult) -> pd.DataFrame:
    """Rank the candidates on each trait."""
    candidates = result.lines.dropna(subset="rank")
    standings = []
    for trait in result.summary.traits:
        of_trait = candidates[candidates["trait"] == trait]
        standings.append(standings_of(trait, of_trait["line"], of_trait["value"]))
    return pd.concat(standings)


UPDATING: Updating[SeasonsSpec, SeasonsResult] = Updating(
    updated_seasons, lambda spec: frozenset(spec.adjustments), _standings
)
