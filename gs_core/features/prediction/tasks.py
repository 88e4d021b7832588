"""Expands a plan into independent model fits: one for each fold, each point of a curve and each ranking."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from gs_core.features.common.parallel.tasks import Task
from gs_core.features.prediction.baselines import baselines, on_other_predictors, splits_for
from gs_core.features.prediction.curves import MARKERS, CurvePoint, curve_points
from gs_core.features.prediction.held_out import held_out_predictions
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.ranking import rank_lines
from gs_core.features.prediction.workload import RANKING_FITS
from gs_core.methods.catalogue import ModelKey
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS


@dataclass(frozen=True)
class FitTask(Task):
    """One model fit, whose work returns a `HeldOut` or a `Ranking`. It has a `curve_point` if it serves a curve."""

    curve_point: CurvePoint | None = None


@dataclass(frozen=True)
class _TrainingSize:
    n_lines: int
    n_records: int

    @classmethod
    def of(cls, records: pd.DataFrame) -> "_TrainingSize":
        return cls(records["line"].nunique(), len(records))


def tasks_of(plan: Plan) -> list[FitTask]:
    """List all the fits of a run, by trait and then by model."""
    return [task for trait in plan.traits for task in _tasks_of_trait(plan, trait)]


def _tasks_of_trait(plan: Plan, trait: TraitPlan) -> Iterator[FitTask]:
    models = [*plan.chosen, *on_other_predictors(plan)]
    if trait.splits:
        models += baselines(plan, trait)
    points = list(curve_points(plan, trait, plan.spec.seed)) if plan.validation.curves else []
    sizes = {(split.repeat, split.fold): _TrainingSize.of(trait.records[split.training]) for split in trait.splits}
    is_repeated = len({split.repeat for split in trait.splits}) > 1

    for model in models:
        # A task's key seeds its fit. It is the same with and without weather, so that only the weather differs.
        key = (model.with_weather().label, trait.trait)
        stage = f"{model.title}, {trait.trait}"
        for split in splits_for(model, trait, plan):
            fold = f"repeat {split.repeat}, fold {split.fold}" if is_repeated else f"fold {split.fold}"
            yield FitTask(
                key=(*key, split.repeat, split.fold),
                stage=f"{stage}, {fold}",
                seconds=_seconds(plan, model, sizes[split.repeat, split.fold], plan.n_markers),
                work=partial(held_out_predictions, plan, trait, model, split),
            )
        if model not in plan.chosen:
            continue
        for point in points:
            n_markers = point.size if point.axis == MARKERS else plan.n_markers
            size = _TrainingSize.of(trait.records[point.splits[0].training])
            label = f"{point.size:,} {point.axis}"
            for split in point.splits:
                yield FitTask(
                    key=(*key, label, split.fold),
                    stage=f"{stage}, {label}, fold {split.fold}",
                    seconds=_seconds(plan, model, size, n_markers),
                    work=partial(held_out_predictions, point.plan, trait, model, split),
                    curve_point=point,
                )
        if plan.spec.rank:
            yield FitTask(
                key=key,
                stage=f"{stage}, all lines",
                seconds=RANKING_FITS * _seconds(plan, model, _TrainingSize.of(trait.learned.records), plan.n_markers),
                work=partial(rank_lines, plan, trait, model),
            )


def _seconds(plan: Plan, model: ModelKey, size: _TrainingSize, n_markers: int) -> float:
    """Estimate the time of one fit."""
    entry = model.entry
    n_traits = len(plan.traits) + len(plan.helpers) if SEVERAL_TRAITS in entry.abilities else 1
    return entry.seconds(size.n_lines * n_traits, n_markers, size.n_records, model.settings)
