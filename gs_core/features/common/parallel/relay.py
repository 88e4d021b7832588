"""Progress and losses, from tasks that run side by side to the one monitor that follows the run."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Any

from gs_core.domain.context import Context, Monitor

# The task's place, its progress, its stage, and the epochs since its last message.
Message = tuple[int, float, str, list[tuple[str, int, float, float]]]
REPORT_SECONDS = 0.2


class Reporter(Monitor):
    """In a worker. `send` may raise `Cancelled`."""

    def __init__(self, at: int, send: Callable[[Message], None]) -> None:
        self.at, self.send = at, send
        self.done, self.stage, self.sent = 0.0, "", float("-inf")
        self.epochs: list[tuple[str, int, float, float]] = []

    def progress(self, done: float, stage: str) -> None:
        is_news, self.done, self.stage = stage != self.stage, float(done), stage
        if is_news or time.monotonic() - self.sent > REPORT_SECONDS:
            self.send((self.at, self.done, self.stage, self.epochs))
            self.epochs, self.sent = [], time.monotonic()

    def loss(self, curve: str, epoch: int, training: float, validation: float) -> None:
        self.epochs.append((curve, epoch, float(training), float(validation)))
        self.progress(self.done, self.stage)


@dataclass
class _Running:
    """`epochs` are those of its latest network that the monitor has not heard."""

    done: float = 0.0
    stage: str = ""
    epochs: list = field(default_factory=list)


class Listener:
    """The monitor hears the progress of all tasks, and the stage and the losses of the one that began first."""

    def __init__(self, context: Context, shares: dict[int, float]) -> None:
        self.context, self.left, self.done = context, dict(shares), 1 - sum(shares.values())
        self.running: dict[int, _Running] = {}
        self.inbox: SimpleQueue[Any] = SimpleQueue()

    def hear(self, message: Message) -> None:
        self.inbox.put(message)

    def finished(self, at: int) -> None:
        self.inbox.put(at)

    def fail(self, error: Exception) -> None:
        self.inbox.put(error)

    def say(self, stage: str) -> None:
        replace(self.context, stage=stage).progress(self.done)

    @contextmanager
    def listening(self, stop_work: Callable[[], object]) -> Iterator[None]:
        """On a thread, since the caller waits for results. What the monitor raises stops the work, and reaches it."""
        raised = []

        def relay() -> None:
            try:
                for message in iter(self.inbox.get, None):
                    self._pass_on(message)
            except Exception as error:
                raised.append(error)
                stop_work()

        (thread := threading.Thread(target=relay, daemon=True)).start()
        try:
            yield
        finally:
            self.inbox.put(None)
            thread.join()
            if raised:
                raise raised[0] from None

    def _pass_on(self, message: Message | int | Exception) -> None:
        if isinstance(message, Exception):
            raise message
        if isinstance(message, int):
            self.done += self.left.pop(message)
            self.running.pop(message, None)
        elif message[0] in self.left:
            own = self.running.setdefault(message[0], _Running())
            _, own.done, own.stage, epochs = message
            for epoch in epochs:
                if epoch[1] == 1:
                    own.epochs.clear()
                own.epochs.append(epoch)
        if first := next(iter(self.running.values()), None):
            for epoch in first.epochs:
                self.context.monitor.loss(*epoch)
            first.epochs.clear()
            begun = sum(self.left[at] * own.done for at, own in self.running.items())
            replace(self.context, stage=first.stage).progress(self.done + begun)
