"""Cross-validation of one trait: its tasks, and the tables made from their predictions."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.features.prediction.leaderboard import leaderboard
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.replaying import gblup_lacks_lines, on_genotyped_lines, replay_table
from gs_core.features.prediction.spec import ModelChoice
from gs_core.methods.catalogue import (
    CATALOGUE,
    DEFAULT,
    MAIN_EFFECT,
    NO_WEATHER,
    ON,
    PHENOTYPES_ALONE,
    RELATEDNESS,
    STANDARD,
    entry_of,
    title_of,
)
from gs_core.methods.catalogue.entry import ATTENTION, MARKER_MAP, USES_WEATHER
from gs_core.methods.models.classes import PROBABILITY, classes_of, probability_columns
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.models.family_mean import FAMILY_MEAN
from gs_core.methods.validation.classifying import classification_metrics
from gs_core.methods.validation.folds import HeldOutCells, level_offset, predict_lines, predict_ranking
from gs_core.methods.validation.gains import environment_correlations, paired_gain, years_of_occasions
from gs_core.methods.validation.hybrid_splits import PARENTS_TESTED, parents_tested
from gs_core.methods.validation.links import comparable_sets, without_levels
from gs_core.methods.validation.replay import FEWEST_LINES, were_tested
from gs_core.methods.validation.scoring import (
    POOLED,
    TRAINED_FAMILIES,
    WITHIN_ENVIRONMENT,
    WITHIN_FAMILY,
    fold_correlations,
    score,
)
from gs_core.methods.validation.splits import Split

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
    secondary: bool = False

    def scored(self) -> "HeldOut":
        """Without the rows whose records were set aside."""
        known = self.rows["observed"].notna()
        return replace(self, rows=self.rows[known], masked=None if self.masked is None else self.masked[known])


def twins(plan: Plan) -> list[ModelChoice]:
    """The models again, on the other predictors."""
    diploid = plan.inputs.genotypes is not None and plan.inputs.genotypes.ploidy == 2
    kinds = ["tags", *["haplotypes"] * diploid] * plan.validation.all_predictors
    return [replace(choice, name=choice.name + ON + kind) for choice in plan.models for kind in kinds]


def baselines(plan: Plan, trait: TraitPlan) -> list[ModelChoice]:
    """What the chosen models are measured against, on the same held-out lines."""
    names, genotyped = [choice.name for choice in plan.models], plan.dataset.genotyped
    marked = trait.scorable.isin(genotyped).all()
    if plan.validation.scheme == "replay":
        first_lines = trait.records.loc[trait.splits[0].training, "line"].unique()
        has_relatives = trait.trained.isin(genotyped.union(plan.inputs.related_lines)).any()
        wanted_if = {
            # Without markers or a pedigree, the default model is this baseline.
            PHENOTYPES_ALONE: has_relatives or DEFAULT not in names,
            STANDARD: genotyped.isin(first_lines).sum() >= FEWEST_LINES and STANDARD not in names,
        }
    elif not plan.validation.by_environment:
        wanted_if = {
            FAMILY_MEAN: _compares_families(plan, trait),
            STANDARD: marked and STANDARD not in names,
            RELATEDNESS: marked and any(MARKER_MAP in CATALOGUE[name].abilities for name in names),
        }
    else:
        using = [choice for choice in plan.models if USES_WEATHER in CATALOGUE[choice.name].abilities]
        found = [replace(own, name=own.name + NO_WEATHER) for own in using if plan.inputs.environments.variables]
        if marked and plan.inputs.genotypes is not None:
            found.append(ModelChoice(MAIN_EFFECT))
        return found
    return [ModelChoice(name) for name, is_wanted in wanted_if.items() if is_wanted]


def splits_for(choice: ModelChoice, trait: TraitPlan, plan: Plan) -> list[Split]:
    """The splits on which a model is scored. A baseline has no secondary ones, and GBLUP replays only what it can."""
    splits = [split for split in trait.splits if choice in plan.models or not split.secondary]
    if choice.name == STANDARD and gblup_lacks_lines(trait, plan):
        splits = [on_genotyped_lines(split, trait, plan) for split in splits]
        return [split for split in splits if split.tested.any()]
    return splits


def _compares_families(plan: Plan, trait: TraitPlan) -> bool:
    """Whether the pooled figures compare lines of different families, so that a family's mean can predict them."""
    families, sets = plan.inputs.families.reindex(trait.trained), weakly_linked_sets(plan, trait)
    if sets is None:
        return bool(families.nunique() > 1)
    return bool(families.groupby(sets).nunique().max() > 1)


def weakly_linked_sets(plan: Plan, trait: TraitPlan) -> pd.Series | None:
    """By line, the set of trials within which the pooled figures compare it. None if they compare all lines.

    A family that is held out whole takes the errors of its trial's level with it, so those cannot flatter the figures.
    """
    if plan.validation.by_environment or plan.validation.scheme == "new-families":
        return None
    sets = comparable_sets(trait.records)
    return sets if sets[trait.scorable].nunique() > 1 else None


def held_out_predictions(plan: Plan, trait: TraitPlan, choice: ModelChoice, split: Split, context: Context) -> HeldOut:
    """One fit, and its predictions for the split's tested records. `observed` is NaN for what was set aside."""
    name, inputs = choice.name.removesuffix(NO_WEATHER), plan.inputs
    model, records = plan.build(choice), plan.records_for(name, trait, split.training)
    training = records[records["trait"] == trait.trait]
    start = time.perf_counter()
    if name != choice.name:
        inputs = inputs.in_environments(inputs.environments.without_weather())
    elif plan.validation.past_weather and inputs.environments.variables:
        inputs = inputs.in_environments(inputs.environments.as_expected_before(float(split.fold)))
    model.fit(records, inputs, context)
    masked, notes, extra = None, [], ["family", "offset"]
    if plan.validation.scheme == "replay":
        rows = predict_ranking(model, trait.records, split, inputs)
        rows["retested"] = were_tested(rows["line"], trait.records, split, plan.twins)
        extra += ["occasion", "retested"]
    elif plan.validation.by_environment:
        cells = HeldOutCells(trait.records, split, trait.scorable, training)
        rows = cells.predict(model, inputs).assign(used_weather=model.used_weather)
        extra += ["occasion", "used_weather"]
        if model.used_weather and ATTENTION in entry_of(name).abilities and ON not in name:
            masked = _masked(model, cells, inputs)
        if choice.name in CATALOGUE and USES_WEATHER in CATALOGUE[name].abilities:
            notes = [f"{title_of(name)}, in one or more folds: {note}" for note in model.report.notes]
    else:
        rows = predict_lines(model, trait.records, split, inputs)
        observed = rows["line"].map(trait.observed.table["value"])
        rows = rows.assign(observed=observed, offset=level_offset(training, trait.observed))
        extra += probability_columns(rows)
        if (hybrids := plan.dataset.hybrids) is not None:
            rows["parents_tested"] = parents_tested(hybrids, rows["line"], training["line"])
            extra.append("parents_tested")
    if plan.validation.by_environment:
        facts = inputs.environments.facts(pd.Index(rows["environment"].unique()))
        rows["occasion"] = rows["environment"].map(facts["occasion"])
        rows["year"] = rows["environment"].map(facts["year"])
        extra.append("year")
    family = plan.inputs.families.reindex(rows["line"], fill_value="").to_numpy()
    rows = rows.assign(model=choice.name, repeat=split.repeat, fold=split.fold, family=family)
    seconds = time.perf_counter() - start
    return HeldOut(rows[[*PREDICTION_COLUMNS, *extra]], masked, tuple(notes), seconds, split.secondary)


def _masked(model: Model, cells: HeldOutCells, inputs: Inputs) -> pd.DataFrame:
    """Hidden weather is taken to be the usual."""
    known = inputs.environments
    hidden = {("window", name): known.masked(window=at) for at, name in enumerate(known.windows)}
    hidden |= {("variable", name): known.masked(variable=at) for at, name in enumerate(known.variables)}
    return pd.DataFrame(
        {key: cells.predict(model, inputs.in_environments(own))["predicted"] for key, own in hidden.items()}
    )


def accuracy_tables(results: Sequence[HeldOut], plan: Plan, k: int | None) -> dict[str, pd.DataFrame]:
    secondary = [result.rows for result in results if result.secondary]
    results = [result for result in results if not result.secondary]
    predictions = pd.concat([result.rows for result in results], ignore_index=True)
    traits, confusions = {trait.trait: trait for trait in plan.traits}, []
    within, metrics, folds = WITHIN_ENVIRONMENT if plan.validation.by_environment else WITHIN_FAMILY, [], []
    comparable = comparable_rows(predictions, plan)
    for (model, trait), rows in comparable.groupby(["model", "trait"], sort=False):
        if model == STANDARD and gblup_lacks_lines(traits[trait], plan):
            # Its figures would stand beside those of other lines.
            continue
        scopes = [within, POOLED]
        if model == FAMILY_MEAN:
            # Within a family, its mean varies only with who was held out.
            scopes = [POOLED]
        elif plan.validation.scheme == "replay":
            scopes = [within]
        scored = partial(score, lower_is_better=traits[trait].lower_is_better, k=k)
        found = [(scope, scored(rows, scope)) for scope in scopes]
        beside = [own for own in secondary if own["model"].eq(model).all() and own["trait"].eq(trait).all()]
        if beside:
            found.append((TRAINED_FAMILIES, scored(pd.concat(beside, ignore_index=True), WITHIN_FAMILY)))
        if "parents_tested" in rows:
            found += [(PARENTS_TESTED[n], _over_repeats(own, scored)) for n, own in _by_parents_tested(rows)]
        if rows[probability_columns(rows)].notna().any(axis=None):
            scores, confusion = _classified(rows, traits[trait])
            found.append((POOLED, scores))
            confusions.append(confusion.assign(model=model, trait=trait))
        metrics += [
            own.assign(model=model, trait=trait, scope=scope)[METRIC_COLUMNS] for scope, own in found if len(own)
        ]
        by_fold = fold_correlations(rows, within)
        folds.append(by_fold[by_fold["scope"].isin(scopes)].assign(model=model, trait=trait))
    tables = {
        "predictions": predictions,
        "metrics": pd.concat(metrics, ignore_index=True),
        "fold_metrics": pd.concat(folds, ignore_index=True)[["model", "trait", "repeat", "fold", "scope", "r"]],
    }
    times = pd.DataFrame([(*own.rows[["model", "trait"]].iloc[0], own.seconds) for own in results if len(own.rows)])
    tables["leaderboard"] = leaderboard(comparable, tables["metrics"], times.groupby([0, 1])[2].mean())
    if plan.validation.scheme == "replay":
        tables["replay"] = replay_table(predictions, plan)
    if confusions:
        tables["confusion"] = pd.concat(confusions, ignore_index=True)
    if masked := [result for result in results if result.masked is not None]:
        tables["masking"] = _masking(masked)
    return tables


def comparable_rows(predictions: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """The predictions without the differences in level that the validation cannot judge.

    In a replay those are the trials' means, which a ranking does not predict. Elsewhere they are the differences
    between sets of trials that too few lines link.
    """
    traits, parts = {trait.trait: trait for trait in plan.traits}, []
    for name, rows in predictions.groupby("trait", sort=False):
        sets = weakly_linked_sets(plan, traits[name])
        if plan.validation.scheme == "replay":
            parts.append(without_levels(rows, rows["environment"]))
        else:
            parts.append(rows if sets is None else without_levels(rows, rows["line"].map(sets)))
    return pd.concat(parts).sort_index()


def _by_parents_tested(rows: pd.DataFrame) -> list[tuple[int, pd.DataFrame]]:
    enough = rows.groupby(["parents_tested", "repeat"])["line"].transform("size") >= FEWEST_HYBRIDS
    return [(int(n), own) for n, own in rows[enough].groupby("parents_tested")]


def _over_repeats(rows: pd.DataFrame, scored: Callable[[pd.DataFrame, str], pd.DataFrame]) -> pd.DataFrame:
    """For rows whose lines differ from repeat to repeat."""
    each = pd.concat(scored(own, POOLED) for _, own in rows.groupby("repeat"))
    return each.groupby("metric", sort=False, as_index=False).mean().round({"n": 0}).astype({"n": int})


def _classified(rows: pd.DataFrame, trait: TraitPlan) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The metrics, and the mean count of lines for each observed and predicted class."""
    lines = trait.trained.union(rows["line"].unique()).intersection(trait.observed.table.index)
    classes = classes_of(trait.records.dropna(subset="value"), trait.observed.table.loc[lines, "value"])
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
            gain = paired_gain(whole - r, years_of_occasions(rows))
            found.append({"model": model, "trait": trait, "kind": kind, "item": item, **gain})
    return pd.DataFrame(found).astype(dict.fromkeys(["gain", "low", "high"], float))
