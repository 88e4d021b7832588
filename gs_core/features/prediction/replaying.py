"""The table of a replay: how each model's ranking would have done in the next year's trials.

A replay predicts each year's lines from the records of earlier years alone.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import CHECK
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.records import CELL
from gs_core.methods.catalogue import PHENOTYPES_ALONE, STANDARD
from gs_core.methods.validation.folds import observed_cells
from gs_core.methods.validation.replay import CHECKS, COLUMNS, FEWEST_LINES, GENOTYPED, TRIAL_MEAN, replay_scores
from gs_core.methods.validation.splits import Split


def on_genotyped_lines(split: Split, trait: TraitPlan, plan: Plan) -> Split:
    """Narrow a split to what GBLUP can be scored on: the genotyped lines, in the trials that hold ten of them."""
    records = trait.records
    tested = records["line"].isin(plan.dataset.predictable) & split.tested
    trial_sizes = records[tested].dropna(subset="value").groupby("environment")["line"].nunique()
    tested &= records["environment"].map(trial_sizes) >= FEWEST_LINES
    return replace(split, tested=tested.to_numpy())


def gblup_lacks_lines(trait: TraitPlan, plan: Plan) -> bool:
    """Whether a replay scores lines that have no genotype, which GBLUP cannot rank."""
    if plan.validation.scheme != "replay":
        return False
    scored = (trait.records[split.tested].dropna(subset="value") for split in trait.splits)
    return not all(records["line"].isin(plan.dataset.predictable).all() for records in scored)


def in_cells_of(rows: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Select the rows whose line and environment are also among the `others`."""
    cells = pd.MultiIndex.from_frame(rows[CELL])
    return rows[cells.isin(pd.MultiIndex.from_frame(others[CELL]))]


def replay_table(predictions: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Score a replay, with a row for each trait, model and group of lines, and the columns of `replay_scores`.

    Where GBLUP cannot rank every line, it has only the `GENOTYPED` groups, on which the chosen models are scored again.
    """
    parts = []
    for trait in plan.traits:
        score = partial(
            replay_scores,
            levels=_trial_levels(plan, trait),
            lower_is_better=trait.lower_is_better,
            has_true_zero=trait.learned.source.has_true_zero(trait.learned.cells),
        )
        by_model = dict(list(predictions[predictions["trait"] == trait.trait].groupby("model", sort=False)))
        compares_genotyped = STANDARD in by_model and gblup_lacks_lines(trait, plan)
        for model, rows in by_model.items():
            ranked_every_line = model != STANDARD or not compares_genotyped
            if ranked_every_line:
                parts.append(score(rows).assign(trait=trait.trait, model=model))
            if compares_genotyped and model != PHENOTYPES_ALONE:
                scores = score(in_cells_of(rows, by_model[STANDARD]))
                parts.append(scores.assign(trait=trait.trait, model=model, lines=scores["lines"] + GENOTYPED))
    table = pd.concat(parts, ignore_index=True)[["trait", "model", *COLUMNS]]
    # The gain figures select the highest or lowest tenth of the lines, which is meaningless with an optimum.
    has_optimum = table["trait"].isin([trait.trait for trait in plan.traits if trait.target.optimum is not None])
    table.loc[has_optimum, [name for name in COLUMNS if name.startswith(("gain", "lead", "percent"))]] = np.nan
    return table


def _trial_levels(plan: Plan, trait: TraitPlan) -> pd.DataFrame:
    """Give, by environment, the mean of its checks, which is NaN without any, and the mean of all its entries."""
    cells = observed_cells(trait.records).reset_index()
    is_check = cells["line"].map(plan.lines["entry_type"]) == CHECK
    values = pd.DataFrame({CHECKS: cells["value"].where(is_check), TRIAL_MEAN: cells["value"]})
    return values.groupby(cells["environment"]).mean()
