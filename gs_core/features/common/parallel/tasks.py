"""Runs independent tasks, here or on a pool of workers, and skips those whose results were kept."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gs_core.domain.context import Cancelled, Context, Device, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import content_key
from gs_core.features.common.parallel.parcel import Parcel
from gs_core.features.common.parallel.relay import Listener, Report, Reporter
from gs_core.methods.devices.card import is_out_of_memory, using_device
from gs_core.methods.devices.choice import CardWork, choose_device
from gs_core.methods.devices.threads import only_cores


@dataclass(frozen=True)
class Task:
    """One fit. Its seed comes from its key, so that no task depends on which others run. `seconds` is a guess.

    A fit that could use a card has `card_work`. Its `device` is "auto" if the worker that gets it is to choose.
    On the CPU, it can keep `cores` cores busy.
    """

    key: tuple[object, ...]
    stage: Message
    seconds: float
    work: Callable[[Context], Any]
    card_work: CardWork | None = None
    device: Device = "cpu"
    cores: float = 1


class Pool(ABC):
    """Worker processes that run tasks side by side."""

    # Whether the workers are on this machine. They would compete for its card, so the run's own process uses that.
    is_local = False

    @abstractmethod
    def running(
        self, parcel: Parcel, indices: Sequence[int], listener: Listener
    ) -> AbstractContextManager[Iterator[tuple[int, Any]]]:
        """Have workers `perform` the parcel's tasks at these indices, and yield (index, result) as they arrive."""


def perform(parcel: Parcel, index: int, send: Callable[[Report], None], n_cores: int) -> tuple[int, Any]:
    """Run one of the parcel's tasks in a worker, on `n_cores` cores, and return its index and result."""
    task, context = parcel.contents[index]
    with only_cores(n_cores):
        return index, _work(task, replace(context, monitor=Reporter(index, send)))


def _work(task: Task, context: Context) -> Any:
    """Do a task on its device. If the card runs out of memory, and the user did not ask for it, use the CPU."""
    context.progress(0)
    device = choose_device(task.device, [task.card_work] if task.card_work else [], [])
    try:
        with using_device(device):
            return task.work(replace(context, device=device))
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        if device == "cpu" or context.device == device:
            raise InputError(Message("device.out_of_memory")) from error
    return _work(replace(task, device="cpu"), context)


def run_tasks(tasks: Sequence[Task], context: Context, pool_for: Callable[[list[Task]], Pool | None]) -> list[Any]:
    """Run the tasks whose results the monitor has not kept, and return all results in the tasks' order.

    `pool_for` is given the tasks that are left to do. If it returns None, they run in this process.
    """
    monitor = context.monitor
    names = [content_key(index, task.key, task.stage) for index, task in enumerate(tasks)]
    results = {}
    for index, name in enumerate(names):
        kept = monitor.recall(name)
        if kept is not None:
            results[index] = kept
    shares = np.array([task.seconds for task in tasks]) / sum(task.seconds for task in tasks)
    left = [index for index in range(len(tasks)) if index not in results]
    done = float(shares[list(results)].sum())
    if results:
        stage = Message("stage.resuming", n_done=len(results), total=len(tasks))
        replace(context, stage=stage).progress(done)

    def context_of(index: int, whole: Context, start: float, end: float) -> Context:
        return whole.part(start, end, *tasks[index].key, stage=tasks[index].stage)

    pool = pool_for([tasks[index] for index in left]) if left else None
    if pool is None:
        for index in left:
            results[index] = _work(tasks[index], context_of(index, context, done, done + shares[index]))
            done += shares[index]
            monitor.keep(names[index], results[index])
    else:
        # The monitor stays in this process, and each task reports its progress from 0 to 1.
        detached = replace(context, monitor=Monitor(), span=(0, 1))
        placed = {index: (tasks[index], context_of(index, detached, 0, 1)) for index in left}
        listener = Listener(context, {index: shares[index] for index in left})
        keeping = threading.Lock()

        def keep(index: int, result: Any) -> None:
            with keeping:
                results[index] = result
                monitor.keep(names[index], result)
                listener.finished(index)

        _run_with_pool(pool, placed, listener, keep)
    return [results[index] for index in range(len(tasks))]


def _run_with_pool(
    pool: Pool, tasks: dict[int, tuple[Task, Context]], listener: Listener, keep: Callable[[int, Any], None]
) -> None:
    """Run the tasks on the pool, and hand each result to `keep` with its index.

    Meanwhile a thread of this process runs the tasks for this machine's card, one after another.
    """
    for_card = [index for index, (task, _) in tasks.items() if pool.is_local and task.device != "cpu"]
    for_pool = {index: placed for index, placed in tasks.items() if index not in for_card}
    has_ended = threading.Event()

    def report(progress: Report) -> None:
        if has_ended.is_set() or listener.has_failed:
            raise Cancelled
        listener.hear(progress)

    def run_on_card() -> None:
        try:
            for index in for_card:
                task, context = tasks[index]
                keep(index, _work(task, replace(context, monitor=Reporter(index, report))))
        except Exception as error:
            listener.fail(error)

    with ThreadPoolExecutor(1) as card_thread:
        try:
            with pool.running(Parcel.of(for_pool), list(for_pool), listener) as arriving:
                on_card = card_thread.submit(run_on_card)
                for index, result in arriving:
                    keep(index, result)
                on_card.result()
        finally:
            has_ended.set()
