"""What a user asks of the check of a graphics card."""

from dataclasses import dataclass

from gs_core.domain.context import Device
from gs_core.domain.messages import tr


@dataclass(frozen=True)
class DeviceCheckSpec:
    """The `device` to compare with the CPU. "auto" is this computer's card or, if it has none, the CPU itself.

    `models` limits the comparison to these models, by name. GBLUP is timed on at most `most_lines` lines.
    """

    device: Device = "auto"
    models: tuple[str, ...] = ()
    most_lines: int = 20_000

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        return tr("GPU check")
