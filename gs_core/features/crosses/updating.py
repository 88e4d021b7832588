"""How predicted crosses, mating plans and the lines to phenotype follow the project's changes."""

from dataclasses import replace

import pandas as pd

from gs_core.features.analysis import Origin, Updating, standings_of
from gs_core.features.crosses.mating_result import MatingResult
from gs_core.features.crosses.mating_spec import MatingSpec, mating_sources
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.training_set_result import TrainingSetResult
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data import Present
from gs_core.features.prediction import updated_prediction


def updated_crosses(spec: CrossesSpec, present: Present) -> CrossesSpec:
    """Give the same prediction of crosses on the present data."""
    training = updated_prediction(replace(spec.training, traits=tuple(spec.weights)), present)
    if training.data == spec.data:
        return spec
    weights = {present.facts.trait_name(trait): weight for trait, weight in spec.weights.items()}
    return replace(spec, training=training, weights=weights, parents=tuple(map(present.facts.line_name, spec.parents)))


def updated_mating(spec: MatingSpec, present: Present) -> MatingSpec:
    """Give the plan under the present rules."""
    return spec


def _mating_on_origin(spec: MatingSpec, origin: Origin) -> MatingSpec:
    """Make a plan under the same rules from another prediction of crosses."""
    assert isinstance(origin.result, CrossesResult)
    crosses, coancestry = map(origin.add_file, mating_sources(origin.result))
    return MatingSpec(crosses, coancestry, origin.result.summary.lower_is_better, spec.rules, origin.id)


def updated_training_set(spec: TrainingSetSpec, present: Present) -> TrainingSetSpec:
    """Give the same choice of lines to phenotype, on the present data."""
    if spec.trait is None:
        return replace(spec, data=present.data_for(spec.data, []))
    return replace(spec, data=present.data_for(spec.data, [spec.trait]), trait=present.facts.trait_name(spec.trait))


def _crosses_standings(result: CrossesResult) -> pd.DataFrame:
    return standings_of(
        "mean of the cross", _cross_names(result.crosses, "parent_1", "parent_2"), result.crosses["mean"]
    )


def _mating_standings(result: MatingResult) -> pd.DataFrame:
    return standings_of("mean of the cross", _cross_names(result.plan, "female", "male"), result.plan["mean"])


def _cross_names(crosses: pd.DataFrame, first: str, second: str) -> pd.Series:
    """Name each cross by its parents in the order of the alphabet, so that it has one name in every run."""
    return pd.Series([" × ".join(sorted(pair)) for pair in zip(crosses[first], crosses[second], strict=True)])


def _training_set_standings(result: TrainingSetResult) -> pd.DataFrame:
    return standings_of("CDmean", result.lines["line"], result.lines["cdmean"])


CROSSES_UPDATING: Updating[CrossesSpec, CrossesResult] = Updating(
    updated_crosses, lambda spec: frozenset(spec.weights), _crosses_standings
)
MATING_UPDATING: Updating[MatingSpec, MatingResult] = Updating(
    updated_mating, lambda spec: None, _mating_standings, _mating_on_origin
)
TRAINING_SET_UPDATING: Updating[TrainingSetSpec, TrainingSetResult] = Updating(
    updated_training_set, lambda spec: spec.trait, _training_set_standings
)
