"""Predicts every cross among the parents: the one path behind the page and the command line."""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.messages import Message
from gs_core.domain.rounding import with_ties
from gs_core.features.crosses.evaluation import Evaluation, evaluate_training
from gs_core.features.crosses.list_evaluation import evaluate_list
from gs_core.features.crosses.parents import best_parents, gone_notes, statuses_of
from gs_core.features.crosses.result import CrossesResult, CrossesSummary
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.variances import cross_variances
from gs_core.features.data import Files
from gs_core.features.prediction import line_table
from gs_core.methods.selection.crosses.usefulness import cross_table, intensity

# The share of the work that is done once the lines have their values.
FITTED = 0.9


def run_crosses(spec: CrossesSpec, files: Files, monitor: Monitor | None = None) -> CrossesResult:
    """Fit breeding values, pick the parents, and predict the mean, SD and usefulness of each pair's progeny."""
    context = Context(spec.training.seed, spec.training.device, monitor or Monitor(), Message("stage.reading_data"))
    context.progress(0)
    notes: list[Message] = []
    evaluate = evaluate_list if spec.columns else evaluate_training
    evaluation = evaluate(spec, files, context.part(0, FITTED), notes)
    population = evaluation.population
    index = evaluation.index
    values = best_parents(index.values(evaluation.values.loc[evaluation.possible]), index, spec.n_parents)
    names = values.index
    if not spec.parents and len(names) < spec.top:
        notes.append(Message("crosses.few_lines", count=len(names)))

    context.monitor.progress(FITTED, Message("stage.predicting_crosses"))
    phasing = context.part(FITTED, 1, "phase", stage=Message("stage.phasing_parents"))
    variances = cross_variances(spec, population, files, names, evaluation.effects, notes, phasing)
    coancestry = population.coancestries(names, notes)
    crosses = _crosses(values, variances.matrix, coancestry, evaluation, spec.selected_share)
    statuses = statuses_of(names, spec, population)
    parents = _lines(names, evaluation, variances.parent_calls).join(statuses[["status", "last_year"]], on="line")
    checks = _lines(evaluation.checks, evaluation, pd.DataFrame())
    if len(checks):
        crosses["over_checks"] = crosses["mean"] - checks["value"].mean()
        parents["over_checks"] = parents["value"] - checks["value"].mean()
    if index.optima:
        notes.append(Message("crosses.on_nearness") if index.is_one_trait else Message("crosses.optimum_in_index"))
    notes += gone_notes(statuses)

    summary = CrossesSummary(
        spec=spec,
        model=spec.columns[0].model if spec.columns else spec.additive.models[0].name,
        trait_means={name: trait.mean for name, trait in evaluation.traits.items() if trait.mean is not None},
        lower_is_better=index.direction < 0,
        intensity=intensity(spec.selected_share),
        progeny=variances.progeny,
        assumptions=variances.assumptions,
        notes=tuple(dict.fromkeys(notes)),
        data_notes=evaluation.data_notes,
        optima=index.optima,
        are_breeding_values=all(trait.is_additive for trait in evaluation.traits.values()),
    )
    return CrossesResult(
        summary=summary,
        crosses=crosses,
        parents=parents,
        coancestry=pd.DataFrame(coancestry, columns=names),
        checks=checks if len(checks) else None,
        phase=variances.phase,
    )


def _crosses(
    values: pd.Series, variances: np.ndarray, coancestry: np.ndarray, evaluation: Evaluation, selected_share: float
) -> pd.DataFrame:
    """Tabulate every pair of the parents, whose `values` these are, the best cross first."""
    index = evaluation.index
    crosses = cross_table(values, variances, selected_share, index.direction)
    first = values.index.get_indexer(crosses["parent_1"])
    second = values.index.get_indexer(crosses["parent_2"])
    crosses["coancestry"] = coancestry[first, second]
    by_trait = evaluation.values.loc[values.index]
    means = pd.DataFrame((by_trait.to_numpy()[first] + by_trait.to_numpy()[second]) / 2, columns=by_trait.columns)
    if not index.is_one_trait:
        crosses = crosses.join(means.add_prefix("mean_"))
    if not index.optima:
        return crosses

    # Parents on opposite sides of an optimum make a cross that is better than either.
    crosses["mean"] = index.values(means)
    crosses["usefulness"] = np.nan
    if index.is_one_trait:
        crosses["distance"] = index.distances(crosses["mean"])
    merits = with_ties(index.merits(crosses["mean"]).to_numpy())
    return crosses.iloc[np.argsort(-merits, kind="stable")].reset_index(drop=True)


def _lines(lines: pd.Index, evaluation: Evaluation, calls: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the values and families of parents or checks, with what `calls` says of their genotypes."""
    index = evaluation.index
    by_trait = evaluation.values.loc[lines]
    table = pd.DataFrame({"value": index.values(by_trait)})
    table["family"] = line_table(evaluation.population.dataset, lines).loc[lines, "family"]
    table = table.join(calls)
    if not index.is_one_trait:
        table = table.join(by_trait.add_prefix("gebv_"))
    elif index.optima:
        table["distance"] = index.distances(table["value"])
    on_list = {name: trait.on_list[lines] for name, trait in evaluation.traits.items() if trait.on_list is not None}
    if on_list:
        table["genetic_value"] = index.values(by_trait.assign(**on_list))
    return table.rename_axis("line").reset_index()
