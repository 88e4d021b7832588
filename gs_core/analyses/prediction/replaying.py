"""The table of a replay: how each model's ranking would have done in the next year's trials."""

import pandas as pd

from gs_core.analyses.prediction.plan import Plan, TraitPlan
from gs_core.data.phenotypes import CHECK
from gs_core.validation.folds import observed_cells
from gs_core.validation.replay import CHECKS, COLUMNS, TRIAL_MEAN, replay_scores


def replay_table(predictions: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A row for each trait, model and group of lines, with the columns of `replay_scores`."""
    parts = []
    for trait in plan.traits:
        levels = _trial_levels(plan, trait)
        for model, rows in predictions[predictions["trait"] == trait.trait].groupby("model", sort=False):
            scores = replay_scores(rows, levels, lower_is_better=trait.lower_is_better)
            parts.append(scores.assign(trait=trait.trait, model=model))
    return pd.concat(parts, ignore_index=True)[["trait", "model", *COLUMNS]]


def _trial_levels(plan: Plan, trait: TraitPlan) -> pd.DataFrame:
    """By environment: the mean of its checks, NaN without any, and the mean of all its entries."""
    cells = observed_cells(trait.records).reset_index()
    is_check = cells["line"].map(plan.lines["entry_type"]) == CHECK
    values = pd.DataFrame({CHECKS: cells["value"].where(is_check), TRIAL_MEAN: cells["value"]})
    return values.groupby(cells["environment"]).mean()
