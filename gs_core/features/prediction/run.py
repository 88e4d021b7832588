"""Runs a prediction spec: the one path behind the page, the worker and the command line."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import listed
from gs_core.features.common.budget import check_fits
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.common.parallel.tasks import Pool, Task, run_tasks
from gs_core.features.common.reference import Reference
from gs_core.features.data import Dataset, Files, load_dataset
from gs_core.features.prediction.accuracy import (
    HeldOut,
    accuracy_tables,
    baselines,
    held_out_predictions,
    splits_for,
    twins,
)
from gs_core.features.prediction.by_environment import weather_table
from gs_core.features.prediction.curves import MARKERS, Point, curve_points, curve_table
from gs_core.features.prediction.defaults import with_scheme_chosen
from gs_core.features.prediction.plan import Plan, make_plan
from gs_core.features.prediction.pools import check_workers, pool_for
from gs_core.features.prediction.ranking import Ranking, rank_lines
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.features.prediction.verdicts import verdicts, weak_link_notes
from gs_core.features.prediction.workload import workload_of
from gs_core.methods.catalogue import NO_WEATHER, entry_of, title_of
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS
from gs_core.methods.genetics.qc import marker_counts

# The share of the progress bar at which reading, the trials' fits and the models' fits end.
READ, ADJUSTED, FITTED = 0.05, 0.25, 0.97


@dataclass(frozen=True)
class Fit(Task):
    """Its work gives a `HeldOut` or a `Ranking`. With a `point`, it serves a curve."""

    point: Point | None = None


def run_prediction(
    spec: PredictionSpec, files: Files, monitor: Monitor | None = None, workers: Workers | None = None
) -> Outcome:
    monitor = monitor or Monitor()
    monitor.progress(0, "Reading the data")
    return predict_dataset(spec, load_dataset(spec.data, files), files, monitor, workers)


def predict_dataset(
    spec: PredictionSpec, dataset: Dataset, files: Files, monitor: Monitor, workers: Workers | None = None
) -> Outcome:
    context, workers = Context(spec.seed, spec.device, monitor), workers or Workers.chosen()
    check_workers(workers)
    spec = with_scheme_chosen(spec, dataset)
    check_fits((workload := workload_of(spec, dataset, files)).cost(workers))
    planned = ADJUSTED if spec.use_design and dataset.phenotypes.has_design else READ
    plan = make_plan(spec, dataset, files, context.part(READ, planned))
    spec = plan.spec
    tasks = tasks_of(plan, spec)

    def pool(left: list[Task]) -> Pool | None:
        share = sum(task.seconds for task in left) / sum(task.seconds for task in tasks)
        return pool_for(plan, workload, workers, spec.device, len(left), share)

    results = run_tasks(tasks, replace(context, span=(planned, FITTED)), pool)
    monitor.progress(FITTED, "Making the tables")
    rankings = [result for result in results if isinstance(result, Ranking)]
    tables = _ranking_tables(rankings)
    if rankings:
        means = (own.values.table.reset_index().assign(trait=own.trait) for own in plan.traits)
        tables["adjusted_means"] = pd.concat(means, ignore_index=True).join(plan.lines["entry_type"], on="line")
    tables["set_aside"] = plan.set_aside
    tested = [(task.point, own.scored()) for task, own in zip(tasks, results, strict=True) if isinstance(own, HeldOut)]
    held_out = [result for point, result in tested if point is None]
    if spec.validation:
        tables |= accuracy_tables(held_out, plan, spec.validation.ndcg_k)
    if plan.validation.curves:
        tables["curves"] = curve_table([(point, result) for point, result in tested if point], plan, tables)
    if "attention" in tables:
        tables["weather_by_window"] = weather_table(plan)
    summary = _summary(spec, plan, rankings, tables)
    summary["notes"] += dict.fromkeys(note for result in held_out for note in result.notes)
    reference = (
        Reference.of(plan.inputs, dataset.coding)
        if rankings and dataset.genotypes and plan.inputs.frequent_lines
        else None
    )
    return Outcome(tables, summary, tuple(replace(ranking.fitted, reference=reference) for ranking in rankings))


def tasks_of(plan: Plan, spec: PredictionSpec) -> list[Fit]:
    tasks, n_markers = [], len(plan.inputs.markers.panel.markers) if plan.inputs.genotypes else 0

    def size_of(records: pd.DataFrame) -> tuple[int, int]:
        return records["line"].nunique(), len(records)

    def seconds(choice: ModelChoice, size: tuple[int, int], markers: int = n_markers) -> float:
        entry, (n_lines, n_records) = entry_of(choice.name), size
        n_traits = len(plan.traits) + len(plan.helpers) if SEVERAL_TRAITS in entry.abilities else 1
        return entry.seconds(n_lines * n_traits, markers, n_records, choice.settings)

    for trait in plan.traits:
        n_repeats = len({split.repeat for split in trait.splits})
        sizes = {(split.repeat, split.fold): size_of(trait.records[split.training]) for split in trait.splits}
        points = list(curve_points(plan, trait, spec.seed)) if plan.validation.curves else []
        for choice in [*plan.models, *twins(plan), *(baselines(plan, trait) if trait.splits else ())]:
            # A model and its twin without weather share their seeds, so that only the weather differs.
            key, stage = (choice.name.removesuffix(NO_WEATHER), trait.trait), f"{title_of(choice.name)}, {trait.trait}"
            for split in splits_for(choice, trait, plan):
                size = sizes[split.repeat, split.fold]
                where = f"repeat {split.repeat}, fold {split.fold}" if n_repeats > 1 else f"fold {split.fold}"
                work = partial(held_out_predictions, plan, trait, choice, split)
                tasks.append(Fit((*key, split.repeat, split.fold), f"{stage}, {where}", seconds(choice, size), work))
            for point in points if choice in plan.models else ():
                markers = point.size if point.axis == MARKERS else n_markers
                cost = seconds(choice, size_of(trait.records[point.splits[0].training]), markers)
                for split in point.splits:
                    work, where = (
                        partial(held_out_predictions, point.plan, trait, choice, split),
                        f"{point.size:,} {point.axis}",
                    )
                    tasks.append(
                        Fit((*key, where, split.fold), f"{stage}, {where}, fold {split.fold}", cost, work, point)
                    )
            if spec.rank and choice in plan.models:
                ranking = partial(rank_lines, plan, trait, choice)
                cost = 1.5 * seconds(choice, size_of(trait.learned.records))
                tasks.append(Fit(key, f"{stage}, all lines", cost, ranking))
    return tasks


def _ranking_tables(rankings: list[Ranking]) -> dict[str, pd.DataFrame]:
    names = dict.fromkeys(name for ranking in rankings for name in ranking.tables)
    return {
        name: pd.concat([r.tables[name] for r in rankings if name in r.tables], ignore_index=True) for name in names
    }


def _other_traits(spec: PredictionSpec) -> str:
    if spec.validation and spec.validation.helpers_known:
        return (
            f"The held-out lines kept their records of {listed(spec.helpers)}, so the accuracy holds for lines with "
            "such records. Errors that they share with this trait on the same plots can flatter the figure."
        )
    return "The held-out lines' records of every trait were hidden, so the accuracy holds for lines with markers alone."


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
            "records": len(trait.learned.records),
            "environments": len(trait.values.environments),
            "adjusted_for": trait.adjustment and str(trait.adjustment),
        }
        for trait in plan.traits
    ]
    if spec.validation:
        summary["verdicts"] = verdicts(plan, tables)
    if spec.validation and len(plan.traits) + len(plan.helpers) > 1:
        summary["other_traits"] = _other_traits(spec)
    if dataset.genotypes is not None:
        summary["markers"] = marker_counts(plan.inputs.marker_statistics, spec.data.markers, len(dataset.genotyped))
    if dataset.environments.variables:
        used = "the mean of earlier years" if plan.validation.past_weather else "as recorded"
        summary["weather"] = {"windows": dataset.environments.windows, "of_held_out_trials": used}
    return summary | {
        "lines": dataset.line_counts,
        "notes": [*plan.notes, *(weak_link_notes(plan) if spec.validation else ())],
        **provenance(spec),
    }
