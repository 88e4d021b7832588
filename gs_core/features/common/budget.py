"""Time and memory: what work takes, and whether this machine has it."""

import math
from dataclasses import dataclass
from pathlib import Path

from gs_core.domain.errors import InputError

GIGABYTE = 1e9
# The rest is left to the system and the dashboard.
USABLE_SHARE = 0.9
# Of a process that has imported its libraries.
START_SECONDS, START_GIGABYTES = 3.0, 0.35
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
SMALLER = (
    "Train on fewer families or seasons, thin the markers, choose a lighter model such as GBLUP, or use a machine "
    "with more memory."
)


@dataclass(frozen=True)
class Cost:
    """Wall time, and memory at the peak."""

    seconds: float = 0.0
    gigabytes: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        """Of work whose memory is held at the same time."""
        return Cost(self.seconds + other.seconds, self.gigabytes + other.gigabytes)


def usable_gigabytes() -> float:
    import psutil

    # psutil sees the whole host from within a container.
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return USABLE_SHARE * min(psutil.virtual_memory().total, int(limit) if limit.isdecimal() else math.inf) / GIGABYTE


def free_gigabytes() -> float:
    import psutil

    return min(USABLE_SHARE * psutil.virtual_memory().available / GIGABYTE, usable_gigabytes())


def check_fits(cost: Cost) -> None:
    if cost.gigabytes > (usable := usable_gigabytes()):
        raise InputError(
            f"This would need about {cost.gigabytes:,.1f} GB of memory, and this machine can give {usable:,.1f} GB. "
            f"{SMALLER}"
        )
