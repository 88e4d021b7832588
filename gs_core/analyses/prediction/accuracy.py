"""Cross-validation of one trait: its tasks, and the tables made from their predictions."""

import pandas as pd

from gs_core.analyses.prediction.plan import Plan, TraitPlan
from gs_core.analyses.prediction.spec import ModelChoice
from gs_core.catalogue import CATALOGUE, find_model, title_of
from gs_core.data.context import Context
from gs_core.models.family_mean import FAMILY_MEAN, FamilyMean
from gs_core.validation.folds import level_offset, predict_fold
from gs_core.validation.scoring import POOLED, WITHIN_FAMILY, fold_correlations, has_small_families, score
from gs_core.validation.splits import Split
from gs_core.validation.verdict import verdict

PREDICTION_COLUMNS = ["model", "trait", "repeat", "fold", "line", "environment", "observed", "predicted"]
METRIC_COLUMNS = ["model", "trait", "scope", "metric", "value", "se", "low", "high", "n"]


def baselines(plan: Plan, trait: TraitPlan) -> list[ModelChoice]:
    several_families = plan.inputs.families.reindex(trait.trained).nunique() > 1
    return [ModelChoice(FAMILY_MEAN)] if several_families else []


def held_out_predictions(
    plan: Plan, trait: TraitPlan, choice: ModelChoice, split: Split, context: Context
) -> pd.DataFrame:
    model = FamilyMean() if choice.name == FAMILY_MEAN else find_model(choice.name).build(choice.settings)
    rows = predict_fold(model, trait.records, split, plan.inputs, context)
    rows = rows.assign(model=choice.name, observed=rows["line"].map(trait.values.table["value"]))
    family = plan.inputs.families.reindex(rows["line"], fill_value="").to_numpy()
    return rows[PREDICTION_COLUMNS].assign(family=family, offset=level_offset(trait.records, split, trait.values))


def accuracy_tables(predictions: pd.DataFrame, plan: Plan, k: int | None) -> dict[str, pd.DataFrame]:
    lower_is_better = {trait.trait: trait.lower_is_better for trait in plan.traits}
    metrics, folds = [], []
    for (model, trait), rows in predictions.groupby(["model", "trait"], sort=False):
        # Within a family, its mean varies only with who was held out.
        scopes = [POOLED] if model == FAMILY_MEAN else [WITHIN_FAMILY, POOLED]
        for scope in scopes:
            scores = score(rows, scope, lower_is_better=lower_is_better[trait], k=k)
            if len(scores):
                metrics.append(scores.assign(model=model, trait=trait, scope=scope)[METRIC_COLUMNS])
        folds.append(fold_correlations(rows).assign(model=model, trait=trait))
    return {
        "predictions": predictions,
        "metrics": pd.concat(metrics, ignore_index=True),
        "fold_metrics": pd.concat(folds, ignore_index=True)[["model", "trait", "repeat", "fold", "scope", "r"]],
    }


def verdicts(predictions: pd.DataFrame, metrics: pd.DataFrame) -> list[dict[str, object]]:
    found = []
    for (model, trait), rows in metrics[metrics["model"].isin(CATALOGUE)].groupby(["model", "trait"], sort=False):
        small = has_small_families(predictions[(predictions["model"] == model) & (predictions["trait"] == trait)])
        sentence = verdict(rows, title_of(model), small_families=small)
        found.append({"model": model, "trait": trait, "verdict": sentence, "small_families": small})
    return found
