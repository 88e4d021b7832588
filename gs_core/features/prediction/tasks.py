"""Expands a plan into independent model fits: one for each fold, each point of a curve and each ranking."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.features.common.parallel.tasks import Task
from gs_core.features.prediction.baselines import baselines, on_other_predictors, splits_for
from gs_core.features.prediction.curves import MARKERS, CurvePoint, curve_points
from gs_core.features.prediction.held_out import held_out_predictions
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.ranking import rank_lines
from gs_core.features.prediction.workload import RANKING_FITS
from gs_core.methods.catalogue import ModelKey
from gs_core.methods.catalogue.card_work import card_work
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS


@dataclass(frozen=True, kw_only=True)
class FitTask(Task):
    """One model fit, whose work returns a `HeldOut` or a `Ranking`. It has a `curve_point` if it serves a curve."""

    model: ModelKey
    curve_point: CurvePoint | None = None


@dataclass(frozen=True)
class _FitSize:
    """What a task trains on. It takes as long as `n_fits` plain fits."""

    n_lines: int
    n_records: int
    n_markers: int
    n_fits: float

    @classmethod
    def of(cls, records: pd.DataFrame, n_markers: int, n_fits: float = 1) -> "_FitSize":
        return cls(records["line"].nunique(), len(records), n_markers, n_fits)


def tasks_of(plan: Plan) -> list[FitTask]:
    """List all the fits of a run, by trait and then by model."""
    return [task for trait in plan.traits for task in _tasks_of_trait(plan, trait)]


def _tasks_of_trait(plan: Plan, trait: TraitPlan) -> Iterator[FitTask]:
    models = [*plan.chosen, *on_other_predictors(plan)]
    if trait.splits:
        models += baselines(plan, trait)
    points = list(curve_points(plan, trait, plan.spec.seed)) if plan.validation.curves else []
    sizes = {
        (split.repeat, split.fold): _FitSize.of(trait.records[split.training], plan.n_markers) for split in trait.splits
    }
    is_repeated = len({split.repeat for split in trait.splits}) > 1

    for model in models:
        # A task's key seeds its fit. It is the same with and without weather, so that only the weather differs.
        key = (model.with_weather().label, trait.trait)
        stage = Message("stage.model", model=model.name_message, trait=trait.trait)
        for split in splits_for(model, trait, plan):
            repeat = Message("stage.repeat", stage=stage, number=split.repeat) if is_repeated else stage
            yield _task(
                plan,
                model,
                sizes[split.repeat, split.fold],
                key=(*key, split.repeat, split.fold),
                stage=Message("stage.fold", stage=repeat, number=split.fold),
                work=partial(held_out_predictions, plan, trait, model, split),
            )
        if model not in plan.chosen:
            continue
        for point in points:
            n_markers = point.size if point.axis == MARKERS else plan.n_markers
            size = _FitSize.of(trait.records[point.splits[0].training], n_markers)
            label = f"{point.size:,} {point.axis}"
            at_size = Message("stage.with_lines", stage=stage, size=point.size)
            if point.axis == MARKERS:
                at_size = Message("stage.with_markers", stage=stage, size=point.size)
            for split in point.splits:
                task = _task(
                    plan,
                    model,
                    size,
                    key=(*key, label, split.fold),
                    stage=Message("stage.fold", stage=at_size, number=split.fold),
                    work=partial(held_out_predictions, point.plan, trait, model, split),
                )
                yield replace(task, curve_point=point)
        if plan.spec.rank:
            yield _task(
                plan,
                model,
                _FitSize.of(trait.learned.records, plan.n_markers, RANKING_FITS),
                key=key,
                stage=Message("stage.all_lines", stage=stage),
                work=partial(rank_lines, plan, trait, model),
            )


def _task(
    plan: Plan,
    model: ModelKey,
    size: _FitSize,
    *,
    key: tuple[object, ...],
    stage: Message,
    work: Callable[[Context], Any],
) -> FitTask:
    """Make a task, with its estimated time and what a card could do for it."""
    entry = model.entry
    n_traits = len(plan.traits) + len(plan.helpers) if SEVERAL_TRAITS in entry.abilities else 1
    n_equations = size.n_lines * n_traits
    seconds = size.n_fits * entry.seconds(n_equations, size.n_markers, size.n_records, model.settings)
    for_card = card_work(entry, seconds, n_equations, size.n_markers)
    cores = entry.cores(n_equations, size.n_markers)
    return FitTask(key=key, stage=stage, seconds=seconds, work=work, card_work=for_card, cores=cores, model=model)
