"""Cross-validation of one trait: its tasks, and the tables made from their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.analyses.prediction.plan import Plan, TraitPlan
from gs_core.analyses.prediction.spec import ModelChoice
from gs_core.catalogue import (
    ATTENTION,
    BASELINES,
    CATALOGUE,
    MAIN_EFFECT,
    NO_WEATHER,
    USES_WEATHER,
    find_model,
    title_of,
)
from gs_core.data.context import Context
from gs_core.models.contract import Inputs, Model
from gs_core.models.family_mean import FAMILY_MEAN
from gs_core.validation.folds import HeldOutCells, level_offset, predict_lines
from gs_core.validation.gains import environment_correlations, paired_gain, weather_verdict
from gs_core.validation.scoring import (
    POOLED,
    WITHIN_ENVIRONMENT,
    WITHIN_FAMILY,
    fold_correlations,
    has_small_families,
    score,
)
from gs_core.validation.splits import Split
from gs_core.validation.verdict import verdict

PREDICTION_COLUMNS = ["model", "trait", "repeat", "fold", "line", "environment", "observed", "predicted"]
METRIC_COLUMNS = ["model", "trait", "scope", "metric", "value", "se", "low", "high", "n"]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`masked` has the same rows, predicted again with each window or variable of the weather hidden."""

    rows: pd.DataFrame
    masked: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()


def baselines(plan: Plan, trait: TraitPlan) -> list[ModelChoice]:
    if not plan.by_environment:
        several_families = plan.inputs.families.reindex(trait.trained).nunique() > 1
        return [ModelChoice(FAMILY_MEAN)] if several_families else []
    wanted = plan.inputs.genotypes is not None
    using = [choice for choice in plan.models if USES_WEATHER in CATALOGUE[choice.name].abilities]
    twins = [replace(choice, name=choice.name + NO_WEATHER) for choice in using if plan.inputs.environments.variables]
    return [*twins, *[ModelChoice(MAIN_EFFECT)] * wanted]


def held_out_predictions(plan: Plan, trait: TraitPlan, choice: ModelChoice, split: Split, context: Context) -> HeldOut:
    name, inputs = choice.name.removesuffix(NO_WEATHER), plan.inputs
    model = (BASELINES.get(name) or find_model(name)).build(choice.settings)
    if name != choice.name:
        inputs = inputs.in_environments(inputs.environments.without_weather())
    elif plan.past_weather and inputs.environments.variables:
        inputs = inputs.in_environments(inputs.environments.as_expected_before(float(split.fold)))
    model.fit(plan.records_for(name, trait, split.training), inputs, context)
    masked, notes, extra = None, [], ["family", "offset"]
    if plan.by_environment:
        cells = HeldOutCells(trait.records, split, trait.trained)
        rows = cells.predict(model, inputs)
        occasions = inputs.environments.facts(pd.Index(rows["environment"].unique()))["occasion"]
        rows = rows.assign(occasion=rows["environment"].map(occasions), used_weather=model.used_weather)
        extra += ["occasion", "used_weather"]
        if model.used_weather and ATTENTION in CATALOGUE[name].abilities:
            masked = _masked(model, cells, inputs)
        if choice.name in CATALOGUE and USES_WEATHER in CATALOGUE[name].abilities:
            notes = [f"{title_of(name)}, in one or more folds: {note}" for note in model.report.notes]
    else:
        rows = predict_lines(model, trait.records, split, inputs)
        observed = rows["line"].map(trait.values.table["value"])
        rows = rows.assign(observed=observed, offset=level_offset(trait.records, split, trait.values))
    family = plan.inputs.families.reindex(rows["line"], fill_value="").to_numpy()
    rows = rows.assign(model=choice.name, repeat=split.repeat, fold=split.fold, family=family)
    return HeldOut(rows[[*PREDICTION_COLUMNS, *extra]], masked, tuple(notes))


def _masked(model: Model, cells: HeldOutCells, inputs: Inputs) -> pd.DataFrame:
    """Hidden weather is taken to be the usual."""
    known = inputs.environments
    hidden = {("window", name): known.masked(window=at) for at, name in enumerate(known.windows)}
    hidden |= {("variable", name): known.masked(variable=at) for at, name in enumerate(known.variables)}
    return pd.DataFrame(
        {key: cells.predict(model, inputs.in_environments(own))["predicted"] for key, own in hidden.items()}
    )


def accuracy_tables(results: Sequence[HeldOut], plan: Plan, k: int | None) -> dict[str, pd.DataFrame]:
    predictions = pd.concat([result.rows for result in results], ignore_index=True)
    lower_is_better = {trait.trait: trait.lower_is_better for trait in plan.traits}
    within, metrics, folds = WITHIN_ENVIRONMENT if plan.by_environment else WITHIN_FAMILY, [], []
    for (model, trait), rows in predictions.groupby(["model", "trait"], sort=False):
        # Within a family, its mean varies only with who was held out.
        for scope in [POOLED] if model == FAMILY_MEAN else [within, POOLED]:
            scores = score(rows, scope, lower_is_better=lower_is_better[trait], k=k)
            if len(scores):
                metrics.append(scores.assign(model=model, trait=trait, scope=scope)[METRIC_COLUMNS])
        folds.append(fold_correlations(rows, within).assign(model=model, trait=trait))
    tables = {
        "predictions": predictions,
        "metrics": pd.concat(metrics, ignore_index=True),
        "fold_metrics": pd.concat(folds, ignore_index=True)[["model", "trait", "repeat", "fold", "scope", "r"]],
    }
    if masked := [result for result in results if result.masked is not None]:
        tables["masking"] = _masking(masked)
    return tables


def _masking(results: Sequence[HeldOut]) -> pd.DataFrame:
    """`gain` is the r within environments that is lost when a window or variable is hidden."""
    everything = pd.concat([result.rows for result in results], ignore_index=True)
    masked, found = pd.concat([result.masked for result in results], ignore_index=True), []
    for (model, trait), rows in everything.groupby(["model", "trait"], sort=False):
        whole = environment_correlations(rows, rows[["predicted"]])["predicted"]
        for (kind, item), r in environment_correlations(rows, masked.loc[rows.index]).items():
            found.append({"model": model, "trait": trait, "kind": kind, "item": item, **paired_gain(whole - r)})
    return pd.DataFrame(found).astype(dict.fromkeys(["gain", "low", "high"], float))


def verdicts(predictions: pd.DataFrame, metrics: pd.DataFrame) -> list[dict[str, object]]:
    found, by_model = [], dict(list(predictions.groupby(["model", "trait"])))
    for (model, trait), rows in metrics[metrics["model"].isin(CATALOGUE)].groupby(["model", "trait"], sort=False):
        own = by_model[model, trait]
        small = (own["environment"] == "").all() and has_small_families(own)
        sentence = verdict(rows, title_of(model), small_families=small)
        found.append({"model": model, "trait": trait, "verdict": sentence, "small_families": bool(small)})
        if (twin := by_model.get((model + NO_WEATHER, trait))) is not None:
            used = own["used_weather"].to_numpy(bool)
            with_it, without = (
                environment_correlations(part, part[["predicted"]])["predicted"] for part in (own[used], twin[used])
            )
            gain = paired_gain(with_it - without)
            helped, sentence = weather_verdict(gain)
            found[-1]["weather"] = {**gain, "helped": helped, "verdict": sentence}
    return found
