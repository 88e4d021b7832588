"""What a piece of work is told about its surroundings: seed, device, and whom to report to."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message, verbatim

Device = Literal["auto", "cpu", "cuda", "mps"]
NO_STAGE = verbatim("")


class Cancelled(Exception):
    """Raised by a `Monitor` to stop the work that reports to it."""


@dataclass(frozen=True)
class Permit:
    """A job's leave to reach the server that its spec names, with any `token`, and a `folder` for unfinished work."""

    folder: Path
    token: str = field(default="", repr=False)


class Monitor:
    """Receives the progress and the finished tasks of a piece of work. This base class ignores them."""

    def progress(self, done: float, stage: Message) -> None:
        """Report the share of the whole analysis that is done, from 0 to 1, and the present stage."""

    def loss(self, curve: Message, epoch: int, training: float, validation: float) -> None:
        """Report the training and validation loss after one epoch of one network."""

    def keep(self, name: str, result: Any) -> None:
        """Store the result of a finished task, so that the work can resume from it."""

    def recall(self, name: str) -> Any:
        """What an earlier attempt at the same analysis kept under this name, or None."""

    def permit(self) -> Permit | None:
        """Take the work's leave to reach another computer, or None if it has none."""


@dataclass(frozen=True)
class Context:
    """The seed, device and monitor of a piece of work. `span` is its share of the whole analysis."""

    seed: int = 0
    device: Device = "auto"
    monitor: Monitor = field(default_factory=Monitor)
    stage: Message = NO_STAGE
    span: tuple[float, float] = (0.0, 1.0)

    def progress(self, done: float) -> None:
        """Report how much of this piece of work is done, from 0 to 1."""
        self.monitor.progress(self._overall(done), self.stage)

    def part(self, start: float, end: float, *key: object, stage: Message | None = None) -> "Context":
        """The context of a share of this work, seeded by its key."""
        span = (self._overall(start), self._overall(end))
        return replace(self, seed=seed_for(self.seed, *key), stage=stage or self.stage, span=span)

    def members(self, number: int) -> list["Context"]:
        """Divide the work into equal shares, one for each member of an ensemble."""
        stages = (Message("stage.member", stage=self.stage, number=at + 1, total=number) for at in range(number))
        return [self.part(at / number, (at + 1) / number, at, stage=stage) for at, stage in enumerate(stages)]

    def _overall(self, done: float) -> float:
        return self.span[0] + done * (self.span[1] - self.span[0])
