"""Fits one model to one fold's training records, and predicts the records that the fold holds out."""

import time
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.methods.catalogue import ModelKey
from gs_core.methods.catalogue.entry import ATTENTION, USES_WEATHER
from gs_core.methods.models.classes import probability_columns
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.validation.folds import HeldOutCells, level_offset, predict_lines, predict_ranking
from gs_core.methods.validation.hybrid_splits import parents_tested
from gs_core.methods.validation.replay import were_tested
from gs_core.methods.validation.splits import Split

COLUMNS = ["model", "trait", "repeat", "fold", "line", "environment", "observed", "predicted", "family", "offset"]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's predictions for one fold, and the `seconds` that they took.

    `masked` predicts the same `rows` again, with a column for each window or variable of the weather that was hidden.
    A `secondary` fold is reported beside the main figures and takes no part in them. `parts` has the same rows for the
    kernels alone and for the network alone, if the model joins the two.
    """

    rows: pd.DataFrame
    masked: pd.DataFrame | None = None
    notes: tuple[Message, ...] = ()
    seconds: float = 0.0
    secondary: bool = False
    parts: pd.DataFrame | None = None

    def scored(self) -> "HeldOut":
        """Drop the rows that cannot be scored, because their records were set aside."""
        is_observed = self.rows["observed"].notna()
        masked = None if self.masked is None else self.masked[is_observed]
        parts = None if self.parts is None else self.parts.dropna(subset="observed")
        return replace(self, rows=self.rows[is_observed], masked=masked, parts=parts)


def held_out_predictions(plan: Plan, trait: TraitPlan, key: ModelKey, split: Split, context: Context) -> HeldOut:
    """Fit a model to a split's training records and predict its tested ones. `observed` is NaN if set aside."""
    model = plan.build(key)
    records = plan.records_for(key.name, trait, split.training)
    training = records[records["trait"] == trait.trait]
    start = time.perf_counter()
    inputs = _inputs_for_fold(plan, key, split)
    model.fit(records, inputs, context)

    masked = None
    notes = []
    by_part = {}
    if plan.validation.scheme == "replay":
        rows = predict_ranking(model, trait.records, split, inputs)
        rows["retested"] = were_tested(rows["line"], trait.records, split, plan.twins)
        scheme_columns = ["occasion", "retested"]
    elif plan.validation.by_environment:
        cells = HeldOutCells(trait.records, split, trait.scorable, training)
        rows = cells.predict(model, inputs).assign(used_weather=model.used_weather)
        scheme_columns = ["occasion", "used_weather"]
        if model.used_weather and ATTENTION in key.entry.abilities and key.predictors is None:
            masked = _predict_with_weather_masked(model, cells, inputs)
        if key.can_be_chosen:
            for part, alone in model.parts_alone(records, inputs, context).items():
                by_part[key.alone(part).label] = cells.predict(alone, inputs)[["predicted", "offset"]]
        if key.can_be_chosen and USES_WEATHER in key.entry.abilities:
            notes = [
                Message("prediction.in_some_folds", model=key.name_message, note=note) for note in model.report.notes
            ]
    else:
        rows = predict_lines(model, trait.records, split, inputs)
        observed = rows["line"].map(trait.observed.table["value"])
        rows = rows.assign(observed=observed, offset=level_offset(training, trait.observed))
        scheme_columns = list(probability_columns(rows))
        if plan.dataset.hybrids is not None:
            rows["parents_tested"] = parents_tested(plan.dataset.hybrids, rows["line"], training["line"])
            scheme_columns.append("parents_tested")

    if plan.validation.by_environment:
        facts = inputs.environments.facts(pd.Index(rows["environment"].unique()))
        rows["occasion"] = rows["environment"].map(facts["occasion"])
        rows["year"] = rows["environment"].map(facts["year"])
        scheme_columns.append("year")
    family = plan.inputs.families.reindex(rows["line"], fill_value="").to_numpy()
    rows = rows.assign(model=key.label, repeat=split.repeat, fold=split.fold, family=family)
    seconds = time.perf_counter() - start
    rows = rows[COLUMNS + scheme_columns]
    parts = [rows.assign(model=label, **predicted) for label, predicted in by_part.items()]
    return HeldOut(rows, masked, tuple(notes), seconds, split.secondary, pd.concat(parts) if parts else None)


def _inputs_for_fold(plan: Plan, key: ModelKey, split: Split) -> Inputs:
    """The run's inputs with the weather that this fit may see: none, that of earlier years, or as recorded."""
    environments = plan.inputs.environments
    if not key.weather:
        return plan.inputs.in_environments(environments.without_weather())
    if plan.validation.past_weather and environments.variables:
        # Past weather is used when whole years are held out, and each fold is then named by its year.
        held_out_year = float(split.fold)
        return plan.inputs.in_environments(environments.as_expected_before(held_out_year))
    return plan.inputs


def _predict_with_weather_masked(model: Model, cells: HeldOutCells, inputs: Inputs) -> pd.DataFrame:
    """Predict the cells once for each window and each variable, with that part of the weather at its usual value."""
    environments = inputs.environments
    variants = {}
    for position, window in enumerate(environments.windows):
        variants["window", window] = environments.masked(window=position)
    for position, variable in enumerate(environments.variables):
        variants["variable", variable] = environments.masked(variable=position)
    predictions = {
        hidden: cells.predict(model, inputs.in_environments(variant))["predicted"]
        for hidden, variant in variants.items()
    }
    return pd.DataFrame(predictions)
