"""Progress and losses, from tasks that run side by side to the one monitor that follows the run."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Any

from gs_core.domain.context import NO_STAGE, Context, Monitor
from gs_core.domain.messages import Message

# The task's index, its progress, its stage, and the epochs since its last report.
Report = tuple[int, float, Message, list[tuple[Message, int, float, float]]]
REPORT_SECONDS = 0.2


class Reporter(Monitor):
    """The monitor of one task in a worker. It passes progress and losses to `send`, which may raise `Cancelled`."""

    def __init__(self, index: int, send: Callable[[Report], None]) -> None:
        self.index = index
        self.send = send
        self.done = 0.0
        self.stage = NO_STAGE
        self.sent = float("-inf")
        self.epochs: list[tuple[Message, int, float, float]] = []

    def progress(self, done: float, stage: Message) -> None:
        """Send the progress and any unsent epochs, at each new stage and at intervals within one."""
        is_new_stage = stage != self.stage
        self.done = float(done)
        self.stage = stage
        if is_new_stage or time.monotonic() - self.sent > REPORT_SECONDS:
            self.send((self.index, self.done, self.stage, self.epochs))
            self.epochs = []
            self.sent = time.monotonic()

    def loss(self, curve: Message, epoch: int, training: float, validation: float) -> None:
        """Add an epoch's losses to the next report."""
        self.epochs.append((curve, epoch, float(training), float(validation)))
        self.progress(self.done, self.stage)


@dataclass
class _Running:
    """The state of a running task. `epochs` are those of its latest network that the monitor has not heard."""

    done: float = 0.0
    stage: Message = NO_STAGE
    epochs: list = field(default_factory=list)


class Listener:
    """Tells the run's monitor the progress of all tasks, and the stage and losses of the one that began first.

    `shares` has, by index, each unfinished task's share of the whole run.
    """

    def __init__(self, context: Context, shares: dict[int, float]) -> None:
        self.context = context
        self.left = dict(shares)
        self.done = 1 - sum(shares.values())
        self.running: dict[int, _Running] = {}
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.has_failed = False

    def hear(self, report: Report) -> None:
        """Queue a worker's report for the monitor."""
        self.inbox.put(report)

    def finished(self, index: int) -> None:
        """Queue the news that the task with this index is done."""
        self.inbox.put(index)

    def fail(self, error: Exception) -> None:
        """Queue an error, which stops the work and is raised by `listening`."""
        self.inbox.put(error)

    def say(self, stage: Message) -> None:
        """Tell the monitor a stage of the run as a whole, such as starting the workers."""
        replace(self.context, stage=stage).progress(self.done)

    @contextmanager
    def listening(self, stop_work: Callable[[], object]) -> Iterator[None]:
        """Pass queued reports to the monitor on a thread, while the block waits for results.

        If the monitor raises an error, `stop_work` is called and the error is raised when the block ends.
        """
        raised = []

        def relay() -> None:
            """Pass on reports until None arrives. If that raises an error, keep the error and stop the work."""
            try:
                for report in iter(self.inbox.get, None):
                    self._pass_on(report)
            except Exception as error:
                raised.append(error)
                self.has_failed = True
                stop_work()

        thread = threading.Thread(target=relay, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.inbox.put(None)
            thread.join()
            if raised:
                raise raised[0] from None

    def _pass_on(self, report: Report | int | Exception) -> None:
        """Take in a report, a finished task's index or an error, and update the monitor."""
        if isinstance(report, Exception):
            raise report
        if isinstance(report, int):
            self.done += self.left.pop(report)
            self.running.pop(report, None)
        elif report[0] in self.left:
            index, done, stage, epochs = report
            task = self.running.setdefault(index, _Running())
            task.done = done
            task.stage = stage
            for epoch in epochs:
                starts_network = epoch[1] == 1
                if starts_network:
                    task.epochs.clear()
                task.epochs.append(epoch)
        first = next(iter(self.running.values()), None)
        if first is not None:
            for curve, number, training, validation in first.epochs:
                self.context.monitor.loss(curve, number, training, validation)
            first.epochs.clear()
            begun = sum(self.left[index] * task.done for index, task in self.running.items())
            replace(self.context, stage=first.stage).progress(self.done + begun)
