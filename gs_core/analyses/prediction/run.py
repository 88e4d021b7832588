"""Runs a prediction spec: the one path behind the page, the worker and the command line."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gs_core.analyses.dataset import Dataset, load_dataset
from gs_core.analyses.files import Files
from gs_core.analyses.outcome import Outcome, provenance
from gs_core.analyses.prediction.accuracy import HeldOut, accuracy_tables, baselines, held_out_predictions, verdicts
from gs_core.analyses.prediction.by_environment import weather_table
from gs_core.analyses.prediction.plan import Plan, make_plan
from gs_core.analyses.prediction.ranking import Ranking, rank_lines
from gs_core.analyses.prediction.spec import PredictionSpec
from gs_core.analyses.reference import Reference
from gs_core.catalogue import CATALOGUE, NO_WEATHER, title_of
from gs_core.data.context import Context, Monitor
from gs_core.genetics.qc import marker_counts
from gs_core.models.nets.devices import memory_advice

# The share of the progress bar at which reading, the trials' fits and the models' fits end.
READ, ADJUSTED, FITTED = 0.05, 0.25, 0.97


@dataclass(frozen=True)
class Task:
    """One fit. Its seed comes from its key, so that no task depends on which others run."""

    key: tuple[object, ...]
    stage: str
    cost: float
    work: Callable[[Context], HeldOut | Ranking]


def run_prediction(spec: PredictionSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    monitor = monitor or Monitor()
    monitor.progress(0, "Reading the data")
    return predict_dataset(spec, load_dataset(spec.data, files), files, monitor)


def predict_dataset(spec: PredictionSpec, dataset: Dataset, files: Files, monitor: Monitor) -> Outcome:
    context = Context(spec.seed, spec.device, monitor)
    planned = ADJUSTED if spec.use_design and dataset.phenotypes.has_design else READ
    plan = make_plan(spec, dataset, files, context.part(READ, planned))
    tasks = _tasks(plan, rank=spec.rank)
    ends = np.cumsum([0, *(task.cost for task in tasks)])
    ends = planned + (FITTED - planned) * ends / ends[-1]
    results = []
    for task, start, end in zip(tasks, ends, ends[1:], strict=False):
        own = context.part(start, end, *task.key, stage=task.stage)
        own.progress(0)
        with memory_advice():
            results.append(task.work(own))
    monitor.progress(FITTED, "Making the tables")
    rankings = [result for result in results if isinstance(result, Ranking)]
    tables = _ranking_tables(rankings)
    if rankings:
        means = (own.values.table.reset_index().assign(trait=own.trait) for own in plan.traits)
        tables["adjusted_means"] = pd.concat(means, ignore_index=True).join(plan.lines["entry_type"], on="line")
    held_out = [result for result in results if isinstance(result, HeldOut)]
    if spec.validation:
        tables |= accuracy_tables(held_out, plan, spec.validation.ndcg_k)
    if "attention" in tables:
        tables["weather_by_window"] = weather_table(plan)
    summary = _summary(spec, plan, rankings, tables)
    summary["notes"] += dict.fromkeys(note for result in held_out for note in result.notes)
    reference = Reference.of(plan.inputs, dataset.coding) if rankings and dataset.genotypes else None
    return Outcome(tables, summary, tuple(replace(ranking.fitted, reference=reference) for ranking in rankings))


def _tasks(plan: Plan, *, rank: bool) -> list[Task]:
    tasks = []
    for trait in plan.traits:
        n_repeats = len({split.repeat for split in trait.splits})
        for choice in [*plan.models, *baselines(plan, trait)]:
            # A model and its twin without weather share their seeds, so that only the weather differs.
            name = choice.name.removesuffix(NO_WEATHER)
            key, entry = (name, trait.trait), CATALOGUE.get(name)
            stage, cost = f"{title_of(choice.name)}, {trait.trait}", entry.cost if entry else 0.02
            for split in trait.splits:
                where = f"repeat {split.repeat}, fold {split.fold}" if n_repeats > 1 else f"fold {split.fold}"
                work = partial(held_out_predictions, plan, trait, choice, split)
                tasks.append(Task((*key, split.repeat, split.fold), f"{stage}, {where}", cost, work))
            if rank and choice in plan.models:
                tasks.append(Task(key, f"{stage}, all lines", 1.5 * cost, partial(rank_lines, plan, trait, choice)))
    return tasks


def _ranking_tables(rankings: list[Ranking]) -> dict[str, pd.DataFrame]:
    names = dict.fromkeys(name for ranking in rankings for name in ranking.tables)
    return {
        name: pd.concat([r.tables[name] for r in rankings if name in r.tables], ignore_index=True) for name in names
    }


def _summary(
    spec: PredictionSpec, plan: Plan, rankings: list[Ranking], tables: dict[str, pd.DataFrame]
) -> dict[str, Any]:
    fits, dataset = [ranking.summary for ranking in rankings], plan.dataset
    summary: dict[str, Any] = {key: fits[0][key] for key in ("model", "trait", "mean", "variances") if len(fits) == 1}
    summary["fits"] = fits
    summary["traits"] = [
        {
            "trait": trait.trait,
            "lower_is_better": trait.lower_is_better,
            "training_lines": len(trait.trained),
            "records": len(trait.records),
            "environments": len(trait.values.environments),
            "adjusted_for": trait.adjustment and str(trait.adjustment),
        }
        for trait in plan.traits
    ]
    if spec.validation:
        summary["verdicts"] = verdicts(tables["predictions"], tables["metrics"])
    if dataset.genotypes is not None:
        summary["markers"] = marker_counts(plan.inputs.marker_statistics, spec.data.markers, len(dataset.genotyped))
    if dataset.environments.variables:
        used = "the mean of earlier years" if plan.past_weather else "as recorded"
        summary["weather"] = {"windows": dataset.environments.windows, "of_held_out_trials": used}
    return summary | {
        "lines": dataset.line_counts,
        "notes": list(plan.notes),
        **provenance(spec),
    }
