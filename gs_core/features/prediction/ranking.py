"""Fits one model to all the records of one trait, and ranks the lines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.rounding import is_constant, with_ties
from gs_core.features.common.error_factors import ERROR_FACTORS, factor_table
from gs_core.features.common.fitted import FittedModel
from gs_core.features.prediction.by_environment import attention_tables, environment_tables
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.spec import ModelChoice
from gs_core.methods.catalogue import find_model
from gs_core.methods.catalogue.entry import LEVELS, NON_ADDITIVE
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.models.classes import probability_columns
from gs_core.methods.models.contract import Inputs, Model


@dataclass(frozen=True, eq=False)
class Ranking:
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    fitted: FittedModel


def line_scores(model: Model, lines: pd.Index, trait: str, inputs: Inputs, *, lower_is_better: bool) -> pd.DataFrame:
    targets = pd.DataFrame({"line": lines, "environment": "", "trait": trait}, index=lines)
    found = model.predict(targets, inputs)
    scores = targets.join(
        found.reindex(columns=["predicted", "error_variance", "reliability", *probability_columns(found)])
    )
    gebv, reach = scores["predicted"] - model.report.mean, NORMAL_REACH * np.sqrt(scores["error_variance"])
    ranks = _ranks(gebv, lower_is_better=lower_is_better)
    scores = scores.assign(rank=ranks, gebv=gebv, gebv_low=gebv - reach, gebv_high=gebv + reach)
    as_parents = model.breeding_values(lines, inputs)
    return scores if as_parents is None else scores.join(_with_interval(as_parents))


def _with_interval(as_parents: pd.DataFrame) -> pd.DataFrame:
    """Breeding values with their reliabilities and 95% intervals."""
    values = as_parents["breeding_value"]
    reach = NORMAL_REACH * np.sqrt(as_parents.get("breeding_value_error_variance", np.nan))
    table = as_parents.reindex(columns=["breeding_value", "breeding_value_reliability"])
    return table.assign(breeding_value_low=values - reach, breeding_value_high=values + reach)


def further_columns(scores: pd.DataFrame) -> list[str]:
    """Those of `line_scores` that only some models give."""
    return [*(name for name in scores if name.startswith("breeding_value")), *probability_columns(scores)]


def rank_lines(plan: Plan, trait: TraitPlan, choice: ModelChoice, context: Context) -> Ranking:
    model = plan.build(choice)
    model.fit(plan.records_for(choice.name, trait), plan.inputs, context)
    lines, report = plan.ranked_by(choice.name), model.report
    scores = line_scores(model, lines, trait.trait, plan.inputs, lower_is_better=trait.lower_is_better)
    within = model.reliability_within_families(plan.inputs)
    genotypes = plan.dataset.genotypes
    measured = plan.dataset.phenotypes.records_of(trait.trait)["line"].value_counts()
    table = pd.DataFrame(
        {
            **scores[["rank", "line", "trait", "gebv", "reliability"]],
            "phenotyped": lines.isin(measured.index),
            "family": plan.lines["family"],
            "entry_type": plan.lines["entry_type"],
            **scores[["gebv_low", "gebv_high"]],
            "reliability_within_family": np.nan if within is None else within,
            "predicted": scores["predicted"],
            "observed": trait.values.table["value"],
            "records_used": trait.values.table["records"].reindex(lines, fill_value=0),
            "call_rate": pd.Series(genotypes.call_rates, genotypes.line_index) if genotypes else np.nan,
            "model": choice.name,
            **scores[further_columns(scores)],
        },
        index=lines,
    )
    tables, about_maps = attention_tables(model, plan, trait)
    tables |= model.tables()
    if (effects := model.marker_effects()) is not None:
        tables["marker_effects"] = effects
    if (factors := factor_table(model, lines, plan.inputs)) is not None:
        tables[ERROR_FACTORS] = factors
    if model.knows_environments:
        tables |= environment_tables(model, plan, trait, knows_levels=LEVELS in find_model(choice.name).abilities)
    tables = {name: part.assign(trait=trait.trait, model=choice.name) for name, part in tables.items()}
    summary = {
        "model": choice.name,
        "trait": trait.trait,
        "settings": choice.settings,
        "mean": report.mean,
        "variances": report.variances,
        "notes": list(report.notes),
        "non_additive": model.is_non_additive or NON_ADDITIVE in find_model(choice.name).abilities,
        **report.details,
        **about_maps,
    }
    learned = reach_of(find_model(choice.name), plan.dataset, plan.inputs).intersection(trait.values.table.index)
    unmarked = tuple(learned.difference(plan.dataset.genotyped)) if genotypes else ()
    return Ranking(
        {"ranking": table.reset_index(drop=True).sort_values(["rank", "line"], ignore_index=True), **tables},
        summary,
        FittedModel(choice.name, choice.settings, trait.trait, trait.lower_is_better, model.state(), unmarked=unmarked),
    )


def _ranks(gebv: pd.Series, *, lower_is_better: bool) -> pd.Series:
    """From 1, each once; lines with equal values follow their names. Blank if all are equal."""
    if len(gebv) > 1 and is_constant(gebv.to_numpy()):
        return pd.Series(pd.NA, index=gebv.index, dtype="Int64")
    steps = pd.Series(with_ties(gebv.to_numpy()), index=gebv.index).sort_index()
    return steps.rank(method="first", ascending=lower_is_better).astype("Int64")
