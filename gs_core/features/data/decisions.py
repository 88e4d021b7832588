"""What an advancement meeting has decided, and the programme's stages, as they are stored among a project's facts."""

from dataclasses import dataclass, field
from typing import Literal

from gs_core.features.data.statuses import StatedStatus

# What is to become of a line in the trials. With "", the meeting has not said.
Action = Literal["advance", "repeat", "drop", ""]


@dataclass(frozen=True)
class Stages:
    """The programme's stages of testing, the earliest first."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Decision:
    """What is to become of one line, which is now at this `stage`. It may be a parent whatever its `action`."""

    line: str
    stage: str
    action: Action = ""
    is_parent: bool = False
    note: str = ""

    @property
    def is_taken(self) -> bool:
        """Whether anything was decided."""
        return bool(self.action) or self.is_parent


@dataclass(frozen=True)
class Meeting:
    """The decisions of one advancement meeting, on lines that are named as in its version of a shortlist.

    `id` is that version's ID. A later statement with the same ID amends or withdraws the meeting. `season` is the
    latest year that had records, and `stages` are the programme's stages as the meeting knew them.
    `status_changes` are those that this statement makes, which for an amendment are only the differences.
    """

    id: str
    title: str
    stages: tuple[str, ...]
    decisions: tuple[Decision, ...]
    season: int | None = None
    attendees: str = ""
    note: str = ""
    is_withdrawn: bool = False
    status_changes: dict[str, StatedStatus | None] = field(default_factory=dict)

    @property
    def statuses(self) -> dict[str, StatedStatus | None]:
        """The status that the meeting gives each line. With None, the trials decide."""
        return self.status_changes
