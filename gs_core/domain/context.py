"""What a piece of work is told about its surroundings: seed, device, and whom to report to."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gs_core.domain.keys import seed_for

Device = Literal["auto", "cpu", "cuda", "mps"]


class Cancelled(Exception):
    """Raised by a `Monitor` to stop the work that reports to it."""


class Monitor:
    """Hears how the work goes. This one ignores it."""

    def progress(self, done: float, stage: str) -> None:
        """`done` runs from 0 to 1 over the whole analysis."""

    def loss(self, curve: str, epoch: int, training: float, validation: float) -> None:
        """One epoch of one network."""

    def keep(self, name: str, result: Any) -> None:
        """A task has finished."""

    def recall(self, name: str) -> Any:
        """What an earlier attempt at the same analysis kept under this name, or None."""


@dataclass(frozen=True)
class Context:
    seed: int = 0
    device: Device = "auto"
    monitor: Monitor = field(default_factory=Monitor)
    stage: str = ""
    span: tuple[float, float] = (0.0, 1.0)

    def progress(self, done: float) -> None:
        self.monitor.progress(self._overall(done), self.stage)

    def part(self, start: float, end: float, *key: object, stage: str | None = None) -> "Context":
        """The context of a share of this work, seeded by its key."""
        span = (self._overall(start), self._overall(end))
        return replace(self, seed=seed_for(self.seed, *key), stage=stage or self.stage, span=span)

    def members(self, number: int, noun: str) -> list["Context"]:
        """Equal shares, one for each member of an ensemble."""
        stages = (f"{self.stage}, {noun} {at + 1}".lstrip(", ") for at in range(number))
        return [self.part(at / number, (at + 1) / number, at, stage=stage) for at, stage in enumerate(stages)]

    def _overall(self, done: float) -> float:
        return self.span[0] + done * (self.span[1] - self.span[0])
