"""How a prediction follows the project's changes."""

from dataclasses import replace

import pandas as pd

from gs_core.features.analysis import STANDING_COLUMNS, Updating
from gs_core.features.data import Present, carried_adjustment
from gs_core.features.prediction.result import PredictionResult
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.catalogue import title_of


def updated_prediction(spec: PredictionSpec, present: Present) -> PredictionSpec:
    """Give the same training on the present data, with the traits' present names, exclusions and targets."""
    facts = present.facts
    data = present.data_for(spec.data, (*spec.traits, *spec.helpers), spec.adjustments)
    if data != spec.data:
        adjustments = {
            facts.trait_name(trait): carried_adjustment(trait, adjustment, spec.data, facts)
            for trait, adjustment in spec.adjustments.items()
        }
        spec = replace(spec.in_present_names(facts), data=data, adjustments=adjustments)
    return spec.with_targets({trait: present.target(trait, spec.target(trait)) for trait in spec.traits})


def ranking_standings(ranking: pd.DataFrame | None) -> pd.DataFrame:
    """Give the standings in a table of lines that are ranked by trait and model."""
    if ranking is None:
        return pd.DataFrame(columns=STANDING_COLUMNS)
    names = ranking["trait"]
    if ranking["model"].nunique() > 1:
        names = names + ", " + ranking["model"].map({model: title_of(model) for model in ranking["model"].unique()})
    return ranking.assign(ranking=names, entry=ranking["line"], value=ranking["predicted"])[STANDING_COLUMNS]


UPDATING: Updating[PredictionSpec, PredictionResult] = Updating(
    updated=updated_prediction,
    subject=lambda spec: (frozenset(spec.traits), spec.rank_families),
    standings=lambda result: ranking_standings(result.ranking),
)
