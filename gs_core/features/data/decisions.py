"""What an advancement meeting has decided, and the programme's stages, as they are stored among a project's facts."""

from dataclasses import dataclass

from gs_core.features.data.statuses import StatedStatus


@dataclass(frozen=True)
class Stages:
    """The programme's stages of testing, the earliest first."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Decision:
    """What is to become of one line."""

    line: str


@dataclass(frozen=True)
class Meeting:
    """The decisions of one advancement meeting."""

    decisions: tuple[Decision, ...]

    @property
    def statuses(self) -> dict[str, StatedStatus | None]:
        """The status that the meeting gives each line. With None, the trials decide."""
        return {decision.line: None for decision in self.decisions}
