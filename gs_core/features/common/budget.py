"""Time and memory: what work takes, and whether this machine has it."""

import math
from dataclasses import dataclass
from pathlib import Path

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

GIGABYTE = 1e9
# The rest is left to the system and the dashboard.
USABLE_SHARE = 0.9
# What a process takes to start and import its libraries.
START_SECONDS = 3.0
START_GIGABYTES = 0.35
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Cost:
    """The estimated wall time and peak memory of some work."""

    seconds: float = 0.0
    gigabytes: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        """Add the costs of two pieces of work whose memory is held at the same time."""
        return Cost(self.seconds + other.seconds, self.gigabytes + other.gigabytes)


def usable_gigabytes() -> float:
    """Give the memory that a job may use: a share of this machine's total, or of its container's limit."""
    import psutil

    # psutil sees the whole host from within a container.
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    container_bytes = int(limit) if limit.isdecimal() else math.inf
    return USABLE_SHARE * min(psutil.virtual_memory().total, container_bytes) / GIGABYTE


def free_gigabytes() -> float:
    """Give the memory that a job may use out of what is free at this moment."""
    import psutil

    return min(USABLE_SHARE * psutil.virtual_memory().available / GIGABYTE, usable_gigabytes())


def check_fits(cost: Cost) -> None:
    """Raise InputError if the work needs more memory than this machine can give."""
    usable = usable_gigabytes()
    if cost.gigabytes > usable:
        raise InputError(Message("memory.too_little", needed=cost.gigabytes, usable=usable))
