"""Cross-validation of one trait: its tasks, and the tables made from their predictions."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gs_core.analyses.prediction.leaderboard import leaderboard, leading_scope
from gs_core.analyses.prediction.plan import Plan, TraitPlan
from gs_core.analyses.prediction.spec import ModelChoice
from gs_core.catalogue import (
    CATALOGUE,
    MAIN_EFFECT,
    NO_WEATHER,
    ON,
    RELATEDNESS,
    STANDARD,
    entry_of,
    title_of,
)
from gs_core.catalogue.entry import ATTENTION, MARKER_MAP, USES_WEATHER
from gs_core.data.context import Context
from gs_core.models.classes import PROBABILITY, classes_of, probability_columns
from gs_core.models.contract import Inputs, Model
from gs_core.models.family_mean import FAMILY_MEAN
from gs_core.validation.classifying import classification_metrics
from gs_core.validation.comparing import gain_over, shortcut_verdict
from gs_core.validation.folds import HeldOutCells, level_offset, predict_lines
from gs_core.validation.gains import environment_correlations, paired_gain, weather_verdict
from gs_core.validation.hybrid_splits import PARENTS_TESTED, parents_tested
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
FEWEST_HYBRIDS = 10
METRIC_COLUMNS = ["model", "trait", "scope", "metric", "value", "se", "low", "high", "n"]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`masked` has the same rows, predicted again with each window or variable of the weather hidden."""

    rows: pd.DataFrame
    masked: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    seconds: float = 0.0


def twins(plan: Plan) -> list[ModelChoice]:
    """The models again, on the other predictors."""
    diploid = plan.inputs.genotypes is not None and plan.inputs.genotypes.ploidy == 2
    kinds = ["tags", *["haplotypes"] * diploid] * plan.validation.all_predictors
    return [replace(choice, name=choice.name + ON + kind) for choice in plan.models for kind in kinds]


def baselines(plan: Plan, trait: TraitPlan) -> list[ModelChoice]:
    if not plan.validation.by_environment:
        several_families = plan.inputs.families.reindex(trait.trained).nunique() > 1
        marked, names = trait.trained.isin(plan.dataset.genotyped).all(), [choice.name for choice in plan.models]
        wanted_if = {
            FAMILY_MEAN: several_families,
            STANDARD: marked and STANDARD not in names,
            RELATEDNESS: marked and any(MARKER_MAP in CATALOGUE[name].abilities for name in names),
        }
        return [ModelChoice(name) for name, is_wanted in wanted_if.items() if is_wanted]
    wanted = plan.inputs.genotypes is not None
    using = [choice for choice in plan.models if USES_WEATHER in CATALOGUE[choice.name].abilities]
    without = [replace(choice, name=choice.name + NO_WEATHER) for choice in using if plan.inputs.environments.variables]
    return [*without, *[ModelChoice(MAIN_EFFECT)] * wanted]


def held_out_predictions(plan: Plan, trait: TraitPlan, choice: ModelChoice, split: Split, context: Context) -> HeldOut:
    name, inputs = choice.name.removesuffix(NO_WEATHER), plan.inputs
    model = plan.build(choice)
    start = time.perf_counter()
    if name != choice.name:
        inputs = inputs.in_environments(inputs.environments.without_weather())
    elif plan.validation.past_weather and inputs.environments.variables:
        inputs = inputs.in_environments(inputs.environments.as_expected_before(float(split.fold)))
    model.fit(plan.records_for(name, trait, split.training), inputs, context)
    masked, notes, extra = None, [], ["family", "offset"]
    if plan.validation.by_environment:
        cells = HeldOutCells(trait.records, split, trait.trained)
        rows = cells.predict(model, inputs)
        occasions = inputs.environments.facts(pd.Index(rows["environment"].unique()))["occasion"]
        rows = rows.assign(occasion=rows["environment"].map(occasions), used_weather=model.used_weather)
        extra += ["occasion", "used_weather"]
        if model.used_weather and ATTENTION in entry_of(name).abilities and ON not in name:
            masked = _masked(model, cells, inputs)
        if choice.name in CATALOGUE and USES_WEATHER in CATALOGUE[name].abilities:
            notes = [f"{title_of(name)}, in one or more folds: {note}" for note in model.report.notes]
    else:
        rows = predict_lines(model, trait.records, split, inputs)
        observed = rows["line"].map(trait.values.table["value"])
        rows = rows.assign(observed=observed, offset=level_offset(trait.records, split, trait.values))
        extra += probability_columns(rows)
        if (hybrids := plan.dataset.hybrids) is not None:
            rows["parents_tested"] = parents_tested(hybrids, rows["line"], trait.records.loc[split.training, "line"])
            extra.append("parents_tested")
    family = plan.inputs.families.reindex(rows["line"], fill_value="").to_numpy()
    rows = rows.assign(model=choice.name, repeat=split.repeat, fold=split.fold, family=family)
    return HeldOut(rows[[*PREDICTION_COLUMNS, *extra]], masked, tuple(notes), time.perf_counter() - start)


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
    traits, confusions = {trait.trait: trait for trait in plan.traits}, []
    within, metrics, folds = WITHIN_ENVIRONMENT if plan.validation.by_environment else WITHIN_FAMILY, [], []
    for (model, trait), rows in predictions.groupby(["model", "trait"], sort=False):
        # Within a family, its mean varies only with who was held out.
        scored = partial(score, lower_is_better=traits[trait].lower_is_better, k=k)
        found = [(scope, scored(rows, scope)) for scope in ([POOLED] if model == FAMILY_MEAN else [within, POOLED])]
        if "parents_tested" in rows:
            found += [(PARENTS_TESTED[n], _over_repeats(own, scored)) for n, own in _by_parents_tested(rows)]
        if rows[probability_columns(rows)].notna().any(axis=None):
            scores, confusion = _classified(rows, traits[trait])
            found.append((POOLED, scores))
            confusions.append(confusion.assign(model=model, trait=trait))
        metrics += [
            own.assign(model=model, trait=trait, scope=scope)[METRIC_COLUMNS] for scope, own in found if len(own)
        ]
        folds.append(fold_correlations(rows, within).assign(model=model, trait=trait))
    tables = {
        "predictions": predictions,
        "metrics": pd.concat(metrics, ignore_index=True),
        "fold_metrics": pd.concat(folds, ignore_index=True)[["model", "trait", "repeat", "fold", "scope", "r"]],
    }
    times = pd.DataFrame([(*own.rows[["model", "trait"]].iloc[0], own.seconds) for own in results if len(own.rows)])
    tables["leaderboard"] = leaderboard(predictions, tables["metrics"], times.groupby([0, 1])[2].mean())
    if confusions:
        tables["confusion"] = pd.concat(confusions, ignore_index=True)
    if masked := [result for result in results if result.masked is not None]:
        tables["masking"] = _masking(masked)
    return tables


def _by_parents_tested(rows: pd.DataFrame) -> list[tuple[int, pd.DataFrame]]:
    enough = rows.groupby(["parents_tested", "repeat"])["line"].transform("size") >= FEWEST_HYBRIDS
    return [(int(n), own) for n, own in rows[enough].groupby("parents_tested")]


def _over_repeats(rows: pd.DataFrame, scored: Callable[[pd.DataFrame, str], pd.DataFrame]) -> pd.DataFrame:
    """For rows whose lines differ from repeat to repeat."""
    each = pd.concat(scored(own, POOLED) for _, own in rows.groupby("repeat"))
    return each.groupby("metric", sort=False, as_index=False).mean().round({"n": 0}).astype({"n": int})


def _classified(rows: pd.DataFrame, trait: TraitPlan) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The metrics, and the mean count of lines for each observed and predicted class."""
    classes = classes_of(trait.records, trait.values.table.loc[trait.trained, "value"])
    names, observed = classes.cat.categories, classes.cat.codes[rows["line"]].to_numpy(int)
    probabilities = rows.reindex(columns=PROBABILITY + names).fillna(0).to_numpy()
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (observed, probabilities.argmax(axis=1)), 1 / rows["repeat"].nunique())
    confusion = (
        pd.DataFrame(counts, names, names).stack().rename_axis(["observed", "predicted"]).reset_index(name="lines")
    )
    return classification_metrics(observed, probabilities, rows["repeat"].to_numpy()), confusion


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
        related = by_model.get((RELATEDNESS, trait))
        if related is not None and MARKER_MAP in CATALOGUE[model].abilities:
            gain = gain_over(own, related, leading_scope(rows))
            found[-1]["shortcut"] = {**gain, "verdict": shortcut_verdict(gain)}
        if (twin := by_model.get((model + NO_WEATHER, trait))) is not None:
            used = own["used_weather"].to_numpy(bool)
            with_it, without = (
                environment_correlations(part, part[["predicted"]])["predicted"] for part in (own[used], twin[used])
            )
            gain = paired_gain(with_it - without)
            helped, sentence = weather_verdict(gain)
            found[-1]["weather"] = {**gain, "helped": helped, "verdict": sentence}
    return found
