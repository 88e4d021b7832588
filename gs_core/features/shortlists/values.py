"""Reads one column's values from its run, in the same shape for every kind of run."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.domain.plants import POSITION
from gs_core.features.common.error_factors import factors_in
from gs_core.features.data import Files
from gs_core.features.families import FamiliesResult, Method, SelectorResult
from gs_core.features.prediction import PredictionResult, rows_where
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.columns import PROBABILITY
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column
from gs_core.features.trials import CombinedSummary, TrialsResult
from gs_core.methods.catalogue import CATALOGUE
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.selection.shortlist.pool import Unit
from gs_core.methods.trials import blupi
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.single import ENTRY

# The columns of `Values.table`, each with what it holds where a run does not give it.
BLANKS = {"value": np.nan, "error_variance": np.nan, "reliability": np.nan, "family": "", "entry_type": CANDIDATE}
# What a plant's name is made of. Stored decisions go by these names, so the list must not change.
NAME_PARTS = ["site", "experiment", "replicate", "block", "plot", "family", "line", "plant"]


@dataclass(frozen=True, eq=False)
class Values:
    """One column's values. `table` is by entry, with the columns of `BLANKS` and any `POSITION` of plants.

    `adjusted` has the adjusted means of all that has records, and `standards` the entry type of each check and
    parent among those. `is_joint` says that the model predicted its traits together, and `are_deviations` that the
    values lack their mean. `error_factors` are as in `Pool`.
    """

    table: pd.DataFrame
    unit: Unit
    adjusted: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    standards: dict[str, str] = field(default_factory=dict)
    is_joint: bool = False
    are_deviations: bool = False
    error_factors: pd.DataFrame | None = None


def values_of(column: Column, library: Library) -> Values:
    """Read a column from its run. Raises InputError if no entry has a value."""
    run = library.run(column.run)
    result = run.result
    match result:
        case PredictionResult() if column.environment:
            values = _of_environment(result, column)
        case PredictionResult() | ScoringResult():
            values = _of_ranking(result, library.prediction_behind(run), column)
        case TrialsResult():
            if column.trait not in result.by_trait:
                raise InputError(Message("shortlist.empty_column", run=run.title, trait=column.label))
            values = _of_trials(result.by_trait[column.trait])
        case FamiliesResult():
            values = _of_families(result, column)
        case _:
            values = _of_selector(run.result_as(SelectorResult), column, library.files)
    absent = {name: blank for name, blank in BLANKS.items() if name not in values.table}
    table = values.table.assign(**absent)
    if table["value"].isna().all():
        raise InputError(Message("shortlist.empty_column", run=run.title, trait=column.label))
    position = [name for name in POSITION if values.unit == "plant" and name in table]
    return replace(values, table=table[[*BLANKS, *position]].fillna({"family": "", "entry_type": CANDIDATE}))


def adjustment_of(column: Column, library: Library) -> Adjustment:
    """Give the conversion and the transformation that lie between the files' values and a column's."""
    training = library.training_result(column.run)
    match training:
        case PredictionResult() | TrialsResult():
            return training.summary.spec.adjustments.get(column.trait, Adjustment())
        case FamiliesResult():
            return Adjustment(transformation=training.summary.spec.transformation)
    return Adjustment()


def environment_mean(column: Column, library: Library) -> float | None:
    """Give the mean that the values of a column of one environment include. None if they are deviations."""
    result = library.run(column.run).result_as(PredictionResult)
    rows = rows_where(result.by_environment, trait=column.trait, model=column.model, environment=column.environment)
    means = (rows["predicted"] - rows["gebv"]).dropna()
    return float(means.mean()) if len(means) else None


def _standards(rows: pd.DataFrame) -> dict[str, str]:
    return dict(rows.loc[rows["entry_type"] != CANDIDATE, "entry_type"].items())


def _of_environment(result: PredictionResult, column: Column) -> Values:
    """Read the predictions for one environment, which come without errors."""
    fit = {"trait": column.trait, "model": column.model}
    lines = rows_where(result.ranking, **fit).set_index("line")
    local = rows_where(result.by_environment, environment=column.environment, **fit).set_index("line")
    # The mean of an untested environment is unknown, so its values stay deviations.
    are_deviations = bool(local["predicted"].isna().all())
    table = lines[["family", "entry_type"]].assign(value=local["gebv" if are_deviations else "predicted"])
    return Values(table, "line", standards=_standards(lines), are_deviations=are_deviations)


def _of_ranking(result: PredictionResult | ScoringResult, training: PredictionResult, column: Column) -> Values:
    """Read the lines' predictions. Their error variances follow from their 95% intervals."""
    rows = rows_where(result.ranking, trait=column.trait, model=column.model).set_index("line")
    if column.breeding_values:
        rows = _with_breeding_values(rows)
    error_variances = ((rows["gebv_high"] - rows["gebv"]) / NORMAL_REACH) ** 2
    adjusted = rows_where(training.adjusted_means, trait=column.trait).set_index("line")
    if isinstance(result, ScoringResult):
        rows = rows.assign(entry_type=adjusted["entry_type"])
    return Values(
        table=rows.assign(value=rows["predicted"], error_variance=error_variances),
        unit="line",
        adjusted=adjusted["value"],
        standards=_standards(adjusted),
        is_joint=SEVERAL_TRAITS in CATALOGUE[column.model].abilities,
        error_factors=factors_in(result.error_factors, column.trait, column.model),
    )


def _with_breeding_values(ranking: pd.DataFrame) -> pd.DataFrame:
    """Put a ranking's breeding values in the place of its genetic values. They are blank if the model gave none."""
    names = {"breeding_value": "gebv", "breeding_value_high": "gebv_high", "breeding_value_reliability": "reliability"}
    additive = ranking.reindex(columns=list(names)).rename(columns=names)
    mean = ranking["predicted"] - ranking["gebv"]
    return ranking.assign(**additive, predicted=mean + additive["gebv"])


def _of_trials(result: TrialsResult) -> Values:
    """Read the candidates' BLUPs plus their mean. Checks are fixed effects, and have their BLUEs."""
    rows = result.entries.set_index("entry")
    mean = np.nan
    genetic_variance = np.nan
    if isinstance(result.summary, CombinedSummary):
        mean = result.summary.mean
        genetic_variance = result.summary.variances.get(ENTRY) or np.nan
    error_variances = (1 - rows["reliability"]) * genetic_variance
    check_blues = rows["blue"].where(rows["entry_type"] != CANDIDATE)
    values = (rows["blup"] + mean).fillna(check_blues)
    table = rows.assign(value=values, error_variance=error_variances)
    return Values(table, "line", adjusted=rows["blue"], standards=_standards(rows))


def _of_families(result: FamiliesResult, column: Column) -> Values:
    """Read the families' BLUPs or, if the column names a kind of sibs, the individual BLUPs of their plants."""
    families = rows_where(result.values, trait=column.trait).set_index("family")
    entry_types = families["is_check"].map({True: CHECK, False: CANDIDATE})
    families = families.assign(error_variance=families["pev"], entry_type=entry_types)
    if not column.model:
        return Values(families, "family", adjusted=families["value"], standards=_standards(families))
    assert result.plants is not None
    heritability = blupi.within_family_heritability(result.summary.variances, cast(blupi.Sibs, column.model))
    values = blupi.individual_blups(result.plants, families["value"], heritability)
    plants = result.plants.assign(value=values).set_axis(plant_names(result.plants))
    return Values(plants, "plant", adjusted=families["value"], standards=_standards(families))


def _of_selector(result: SelectorResult, column: Column, files: Files) -> Values:
    """Give each plant of the column's file its probability of selection, or its measurement of a trait."""
    plants = (column.plants or result.summary.spec.plants).read(files)
    if column.trait == PROBABILITY:
        version, method = column.model.split()
        values = result.summary.selectors[version].score(plants, cast(Method, method))["probability"]
    elif column.trait in plants.records and plants.is_measured(column.trait):
        values = plants.traits[column.trait]
    else:
        raise InputError(Message("shortlist.trait_not_measured", file=plants.source, trait=column.trait))
    return Values(plants.labels.assign(value=values).set_axis(plant_names(plants.labels)), "plant")


def plant_names(plants: pd.DataFrame) -> pd.Index:
    """Name the plants by their line or plant labels if those are unique, and otherwise by where they stand."""
    labels = plants.rename(columns={"environment": "site"}).reindex(columns=NAME_PARTS, fill_value="")
    for given in (labels["line"], labels["plant"]):
        are_row_numbers = given.str.startswith("row ").all()
        if given.is_unique and (given != "").all() and not are_row_numbers:
            return pd.Index(given)
    names = labels["family"]
    for label in NAME_PARTS:
        if label != "family" and labels[label].nunique() > 1:
            prefix = "" if label in ("site", "line") else f"{label} "
            names = names + " / " + prefix + labels[label]
    occurrence = names.groupby(names).cumcount() + 1
    return pd.Index(names.mask(occurrence > 1, names + " #" + occurrence.astype(str)))
