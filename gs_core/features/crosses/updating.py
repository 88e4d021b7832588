"""How predicted crosses, mating plans and the lines to phenotype follow the project's changes."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from gs_core.domain.messages import tr
from gs_core.features import scoring
from gs_core.features.analysis import Origin, Updating, standings_of
from gs_core.features.crosses.list_column import ListColumn
from gs_core.features.crosses.mating_drafts import rules_of_plan
from gs_core.features.crosses.mating_result import MatingResult
from gs_core.features.crosses.mating_rules import among_parents, are_same_rules, suited_to
from gs_core.features.crosses.mating_spec import MatingSpec, plan_spec
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.targets import following_targets
from gs_core.features.crosses.training_set_result import TrainingSetResult
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.crosses.units import in_present_terms, present_target, present_weight
from gs_core.features.data import DROPPED_STATUS, Facts, Present, StatedStatus
from gs_core.features.prediction import PredictionSpec, updated_prediction


def updated_crosses(spec: CrossesSpec, present: Present) -> CrossesSpec:
    """Give the same prediction of crosses on the present data, under the present targets and statuses."""
    moved = _columns_on_present_data(spec, present) if spec.columns else _traits_on_present_data(spec, present)
    if moved.data != spec.data:
        moved = replace(moved, parents=tuple(map(present.facts.line_name, spec.parents)))
    updated = under_facts(moved, present.facts)
    takes_existing_lines = not spec.parents and not spec.all_lines
    if takes_existing_lines and moved.data == spec.data and _leave_same_lines(spec.statuses, present.facts):
        return replace(updated, statuses=spec.statuses)
    return updated


def _leave_same_lines(earlier: Mapping[str, StatedStatus], facts: Facts) -> bool:
    """Whether the `earlier` statuses differ from the present ones only in drops of lines that are no longer grown."""
    changed = set(earlier.items()).symmetric_difference(facts.statuses.items())
    if not changed:
        return True
    if any(status != DROPPED_STATUS for _, status in changed):
        return False
    plots = facts.snapshot_of(facts.version).plots
    last_years = pd.to_numeric(plots.labels["year"], errors="coerce").groupby(plots.labels["line"]).max()
    no_longer_grown = last_years.index[last_years < last_years.max()]
    return all(line in no_longer_grown for line, _ in changed)


def under_facts(spec: CrossesSpec, facts: Facts) -> CrossesSpec:
    """Give a spec the project's targets, and the stated statuses of the lines that can be its parents."""
    spec = following_targets(spec, lambda trait: facts.target(facts.trait_name(trait)))
    return replace(spec, statuses=facts.statuses_of(spec.parents) if spec.parents else facts.statuses)


def _traits_on_present_data(spec: CrossesSpec, present: Present) -> CrossesSpec:
    training = updated_prediction(replace(spec.training, traits=tuple(spec.weights)), present)
    if training.data == spec.data:
        return spec
    restated = in_present_terms(spec, present.facts)
    return replace(restated, training=replace(training, optima=restated.training.optima))


def _columns_on_present_data(spec: CrossesSpec, present: Present) -> CrossesSpec:
    weights = {
        column.label: present_weight(spec.weights[column.label], column.trait, column.training, present.facts)
        for column in spec.columns
    }
    columns = tuple(_column_on_present_data(column, present) for column in spec.columns)
    return replace(spec, training=columns[0].training, weights=weights, columns=columns)


def _column_on_present_data(column: ListColumn, present: Present) -> ListColumn:
    """Move a column's training and candidates to the present files. Its label stays."""
    training = _without_targets(updated_prediction(column.training, present))
    if training.data != column.training.data:
        trait = present.facts.trait_name(column.trait)
        column = replace(column, training=training, trait=trait, target=present_target(column, present.facts))
    if column.scoring is None:
        return column
    (analysis,) = scoring.ANALYSES
    candidates = analysis.updating.updated(column.scoring, present).candidates
    return replace(column, scoring=replace(column.scoring, candidates=candidates))


def _without_targets(training: PredictionSpec) -> PredictionSpec:
    return replace(training, lower_is_better=(), optima={})


def updated_mating(spec: MatingSpec, present: Present) -> MatingSpec:
    """Give the plan under the present rules for its run of crosses. It stays equal if those ask the same of it."""
    project_rules = rules_of_plan(spec, present)
    name_now = present.facts.line_name
    rules = among_parents(project_rules, spec.parents, name_now) if spec.parents else project_rules
    if are_same_rules(rules, spec.rules, name_now):
        rules = spec.rules
    return replace(spec, rules=rules, project_rules=project_rules).without_dropped(present.facts)


def _mating_on_origin(spec: MatingSpec, origin: Origin) -> MatingSpec:
    """Make a plan under the same rules from another prediction of crosses, whose parents may be other lines."""
    assert isinstance(origin.result, CrossesResult)
    project_rules = suited_to(origin.result, spec.project_rules or spec.rules)
    moved, sources = plan_spec(origin.result, origin.id, project_rules)
    for source in sources:
        origin.add_file(source)
    return moved


def updated_training_set(spec: TrainingSetSpec, present: Present) -> TrainingSetSpec:
    """Give the same choice of lines to phenotype, on the present data and under the present statuses."""
    data = present.data_for(spec.data, [spec.trait] if spec.trait else [])
    if data != spec.data or not _leave_same_lines(spec.statuses, present.facts):
        spec = replace(spec, data=data, statuses=present.facts.statuses)
    return replace(spec, trait=present.facts.trait_name(spec.trait)) if spec.trait else spec


def _crosses_standings(result: CrossesResult) -> pd.DataFrame:
    return standings_of(
        tr("mean of the cross"), _cross_names(result.crosses, "parent_1", "parent_2"), result.crosses["mean"]
    )


def _mating_standings(result: MatingResult) -> pd.DataFrame:
    return standings_of(tr("mean of the cross"), _cross_names(result.plan, "female", "male"), result.plan["mean"])


def _cross_names(crosses: pd.DataFrame, first: str, second: str) -> pd.Series:
    """Name each cross by its parents in the order of the alphabet, so that it has one name in every run."""
    return pd.Series([" × ".join(sorted(pair)) for pair in zip(crosses[first], crosses[second], strict=True)])


def _training_set_standings(result: TrainingSetResult) -> pd.DataFrame:
    return standings_of("CDmean", result.lines["line"], result.lines["cdmean"])


CROSSES_UPDATING: Updating[CrossesSpec, CrossesResult] = Updating(
    updated_crosses, lambda spec: (frozenset(spec.weights), spec.shortlist), _crosses_standings
)
MATING_UPDATING: Updating[MatingSpec, MatingResult] = Updating(
    updated_mating, lambda spec: None, _mating_standings, _mating_on_origin
)
TRAINING_SET_UPDATING: Updating[TrainingSetSpec, TrainingSetResult] = Updating(
    updated_training_set, lambda spec: spec.trait, _training_set_standings
)
