"""Fits one model to all the records of one trait, and ranks the lines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant, with_ties
from gs_core.domain.traits import MORE, Target
from gs_core.features.common.error_factors import ERROR_FACTORS, factor_table
from gs_core.features.common.fitted import FittedModel
from gs_core.features.data import line_statuses
from gs_core.features.prediction.attention import attention_agreement, attention_maps, attention_table
from gs_core.features.prediction.by_environment import environment_tables
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.summary import FitSummary
from gs_core.methods.catalogue import ModelKey, entry_of
from gs_core.methods.catalogue.entry import LEVELS, NON_ADDITIVE
from gs_core.methods.devices.card import card_in_use
from gs_core.methods.devices.finding import find_device
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.models.classes import probability_columns
from gs_core.methods.models.contract import Inputs, Model

# With more of its markers' variance unrecovered, a line gets no reliability from a model that takes dosages for true.
MOST_UNRECOVERED = 0.02


@dataclass(frozen=True, eq=False)
class Ranking:
    """One fit to all records: its rows of the result's tables, by the table's name, its summary and the model."""

    tables: dict[str, pd.DataFrame]
    summary: FitSummary
    fitted: FittedModel


def rank_lines(plan: Plan, trait: TraitPlan, key: ModelKey, context: Context) -> Ranking:
    """Fit a model to all the training records of a trait, and rank the lines that it can predict."""
    entry = key.entry
    model = plan.build(key)
    model.fit(plan.records_for(key.name, trait), plan.inputs, context)
    lines = plan.ranked_by(key.name)
    report = model.report
    ranking = _ranking_table(model, key.name, lines, plan, trait)

    maps = attention_maps(model, plan, trait)
    tables = dict(model.tables())
    if maps is not None:
        tables["attention"] = attention_table(maps)
    effects = model.marker_effects()
    if effects is not None:
        tables["marker_effects"] = effects
    factors = factor_table(model, lines, plan.inputs)
    if factors is not None:
        tables[ERROR_FACTORS] = factors
    if model.knows_environments:
        tables |= environment_tables(model, plan, trait, knows_levels=LEVELS in entry.abilities)
    tables = {name: table.assign(trait=trait.trait, model=key.label) for name, table in tables.items()}

    summary = FitSummary(
        model=key.label,
        trait=trait.trait,
        settings=key.settings,
        mean=report.mean,
        variances=report.variances,
        notes=(*report.notes, *notes_on_imputed_lines(model, key.name, lines, plan.inputs)),
        non_additive=model.is_non_additive or NON_ADDITIVE in entry.abilities,
        agreement=None if maps is None else attention_agreement(maps),
        **(_card_detail() | report.details),
    )
    training_lines = reach_of(entry, plan.dataset, plan.inputs).intersection(trait.values.table.index)
    fitted = FittedModel(
        name=key.name,
        settings=key.settings,
        trait=trait.trait,
        lower_is_better=trait.lower_is_better,
        optimum=trait.target.optimum,
        state=model.state(),
        unmarked=tuple(training_lines.difference(plan.dataset.genotyped)) if plan.dataset.genotypes else (),
    )
    return Ranking({"ranking": ranking, **tables}, summary, fitted)


def _card_detail() -> dict[str, Any]:
    """Name the card as the fit's device, if it has done any of the fit's algebra."""
    card = card_in_use()
    if card is None or not card.n_operations:
        return {}
    return {"device": find_device(card.kind).name}


def line_scores(model: Model, lines: pd.Index, trait: str, inputs: Inputs, target: Target = MORE) -> pd.DataFrame:
    """Predict lines with a fitted model. Returns, by line, the rank and the GEBV with its reliability and 95% interval.

    Class probabilities and breeding values are added where the model gives them.

    The lines are predicted for the environment "", which stands for the average training environment.
    """
    targets = pd.DataFrame({"line": lines, "environment": "", "trait": trait}, index=lines)
    predictions = model.predict(targets, inputs)
    columns = ["predicted", "error_variance", "reliability", *probability_columns(predictions)]
    scores = targets.join(predictions.reindex(columns=columns))
    scores.loc[_errors_are_unknown(model, lines, inputs), ["error_variance", "reliability"]] = np.nan
    gebv = scores["predicted"] - model.report.mean
    half_width = NORMAL_REACH * np.sqrt(scores["error_variance"])
    ranks = _ranks(gebv, target.about(model.report.mean))
    scores = scores.assign(rank=ranks, gebv=gebv, gebv_low=gebv - half_width, gebv_high=gebv + half_width)
    breeding_values = model.breeding_values(lines, inputs)
    if breeding_values is None:
        return scores
    of_errors = breeding_values.columns.drop("breeding_value")
    breeding_values.loc[_errors_are_unknown(model, breeding_values.index, inputs), of_errors] = np.nan
    return scores.join(_with_intervals(breeding_values))


def _errors_are_unknown(model: Model, lines: pd.Index, inputs: Inputs) -> np.ndarray:
    """Mark the lines whose errors of imputation matter, if the model's reliabilities leave those out."""
    if model.allows_for_imputation or inputs.genotypes is None:
        return np.zeros(len(lines), bool)
    return inputs.genotypes.unrecovered_in(lines) > MOST_UNRECOVERED


def notes_on_imputed_lines(model: Model, name: str, lines: pd.Index, inputs: Inputs) -> list[Message]:
    """Say so if some of these lines get no reliability from the model of this name, because they were imputed."""
    n_lines = int(_errors_are_unknown(model, lines, inputs).sum())
    return (
        [Message("prediction.imputed_without_reliability", count=n_lines, model=entry_of(name).title)]
        if n_lines
        else []
    )


def further_columns(scores: pd.DataFrame) -> list[str]:
    """Name the columns of `line_scores` that only some models give: breeding values and class probabilities."""
    breeding_values = [name for name in scores if name.startswith("breeding_value")]
    return [*breeding_values, *probability_columns(scores)]


def _ranking_table(model: Model, name: str, lines: pd.Index, plan: Plan, trait: TraitPlan) -> pd.DataFrame:
    """The lines' scores beside their families, phenotypes and call rates, the best line first."""
    scores = line_scores(model, lines, trait.trait, plan.inputs, trait.target)
    within_family = model.reliability_within_families(plan.inputs)
    if within_family is not None:
        within_family = within_family.mask(_errors_are_unknown(model, within_family.index, plan.inputs))
    genotypes = plan.dataset.genotypes
    phenotyped = plan.dataset.phenotypes.records_of(trait.trait)["line"].unique()
    columns = {
        **scores[["rank", "line", "trait", "gebv", "reliability"]],
        "phenotyped": lines.isin(phenotyped),
        "family": plan.lines["family"],
        "entry_type": plan.lines["entry_type"],
        **scores[["gebv_low", "gebv_high"]],
        "reliability_within_family": np.nan if within_family is None else within_family,
        "predicted": scores["predicted"],
        "observed": trait.values.table["value"],
        "records_used": trait.values.table["records"].reindex(lines, fill_value=0),
        "call_rate": pd.Series(genotypes.call_rates, genotypes.line_index) if genotypes else np.nan,
        "model": name,
        **scores[further_columns(scores)],
        **line_statuses(plan.dataset, lines, plan.dataset.genotyped)[["status", "last_year"]],
    }
    table = pd.DataFrame(columns, index=lines).reset_index(drop=True)
    return table.sort_values(["rank", "line"], ignore_index=True)


def _with_intervals(breeding_values: pd.DataFrame) -> pd.DataFrame:
    """Replace the breeding values' error variances with 95% intervals."""
    values = breeding_values["breeding_value"]
    half_width = NORMAL_REACH * np.sqrt(breeding_values.get("breeding_value_error_variance", np.nan))
    table = breeding_values.reindex(columns=["breeding_value", "breeding_value_reliability"])
    return table.assign(breeding_value_low=values - half_width, breeding_value_high=values + half_width)


def _ranks(gebv: pd.Series, target: Target) -> pd.Series:
    """Rank the lines from 1, with ties in the order of their names. The ranks are blank if all values are equal."""
    if len(gebv) > 1 and is_constant(gebv.to_numpy()):
        return pd.Series(pd.NA, index=gebv.index, dtype="Int64")
    by_name = pd.Series(with_ties(gebv.to_numpy()), index=gebv.index).sort_index()
    return target.merits(by_name).rank(method="first", ascending=False).astype("Int64")
