"""Runs independent tasks, here or on a pool of workers, and skips those whose results were kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gs_core.domain.context import Context, Monitor
from gs_core.domain.plain import content_key
from gs_core.features.common.parallel.parcel import Parcel
from gs_core.features.common.parallel.relay import Listener, Message, Reporter
from gs_core.methods.mixed.threads import only_cores
from gs_core.methods.models.nets.devices import memory_advice


@dataclass(frozen=True)
class Task:
    """One fit. Its seed comes from its key, so that no task depends on which others run. `seconds` is a guess."""

    key: tuple[object, ...]
    stage: str
    seconds: float
    work: Callable[[Context], Any]


class Pool(ABC):
    @abstractmethod
    def running(
        self, parcel: Parcel, places: Sequence[int], listener: Listener
    ) -> AbstractContextManager[Iterator[tuple[int, Any]]]:
        """Has workers `perform` these of the parcel's tasks, and gives their results as they come."""


def perform(parcel: Parcel, at: int, send: Callable[[Message], None], n_cores: int) -> tuple[int, Any]:
    """What a worker does for one task."""
    task, context = parcel.contents[at]
    with only_cores(n_cores):
        return at, _work(task, replace(context, monitor=Reporter(at, send)))


def _work(task: Task, context: Context) -> Any:
    context.progress(0)
    with memory_advice():
        return task.work(context)


def run_tasks(tasks: Sequence[Task], context: Context, pool_for: Callable[[list[Task]], Pool | None]) -> list[Any]:
    """In the tasks' order. `pool_for` is shown those that are left to do; with no pool, they run in this process."""
    monitor, names = context.monitor, [content_key(at, task.key, task.stage) for at, task in enumerate(tasks)]
    results = {at: result for at, name in enumerate(names) if (result := monitor.recall(name)) is not None}
    shares = np.array([task.seconds for task in tasks]) / sum(task.seconds for task in tasks)
    left, done = [at for at in range(len(tasks)) if at not in results], float(shares[list(results)].sum())
    if results:
        replace(context, stage=f"Resuming, with {len(results):,} of {len(tasks):,} fits done").progress(done)

    def context_of(at: int, whole: Context, start: float, end: float) -> Context:
        return whole.part(start, end, *tasks[at].key, stage=tasks[at].stage)

    if not left or (pool := pool_for([tasks[at] for at in left])) is None:
        for at in left:
            results[at] = _work(tasks[at], context_of(at, context, done, done := done + shares[at]))
            monitor.keep(names[at], results[at])
    else:
        apart = partial(context_of, whole=replace(context, monitor=Monitor(), span=(0, 1)), start=0, end=1)
        parcel = Parcel.of({at: (tasks[at], apart(at)) for at in left})
        listener = Listener(context, {at: shares[at] for at in left})
        with pool.running(parcel, left, listener) as arriving:
            for at, results[at] in arriving:
                monitor.keep(names[at], results[at])
                listener.finished(at)
    return [results[at] for at in range(len(tasks))]
