"""Where tasks run. It is a matter of the machine, and so no part of a spec."""

import os
from dataclasses import dataclass

from gs_core.domain.errors import InputError, quoted
from gs_core.features.common.budget import START_GIGABYTES, free_gigabytes
from gs_core.methods.mixed.threads import usable_cores

# Starting workers and handing them the data takes a few seconds, which shorter work does not win back.
WORTH_SECONDS = 30


@dataclass(frozen=True)
class Demand:
    """Of some tasks: their total `seconds`, the `cores` that one keeps busy, and the memory of the largest."""

    n_tasks: int
    seconds: float
    cores: float
    gigabytes: float


@dataclass(frozen=True)
class Workers:
    """`most` limits the local processes. A `scheduler` takes their place."""

    most: int | None = None
    scheduler: str | None = None

    @classmethod
    def chosen(cls, most: int | None = None, scheduler: str | None = None) -> "Workers":
        """What is not given comes from the environment. Asking for local workers overrules its scheduler."""
        given = str(most) if most is not None else os.environ.get("WINNOW_WORKERS", "").strip()
        if given and not (given.isdecimal() and len(given) < 6 and int(given) > 0):
            raise InputError(
                f"The number of workers (--workers), or WINNOW_WORKERS, must be 1 or more, not {quoted(given)}."
            )
        if most is not None and scheduler:
            raise InputError("Give --workers for this machine, or --scheduler for a cluster, but not both.")
        if scheduler is None and most is None:
            scheduler = os.environ.get("WINNOW_SCHEDULER")
        return cls(int(given) if given else None, (scheduler or "").strip() or None)

    def here(self, demand: Demand, held_gigabytes: float = 0) -> int:
        """How many processes of this machine share the tasks. With 1, they run in the calling process.

        A number that was asked for holds even where it does not pay, but never beyond the cores or the free memory.
        """
        wanted = self.most or (round(usable_cores() / demand.cores) if demand.seconds >= WORTH_SECONDS else 1)
        if (n_workers := min(wanted, usable_cores(), demand.n_tasks)) <= 1:
            return 1
        room = (free_gigabytes() - held_gigabytes) // (START_GIGABYTES + demand.gigabytes)
        return max(1, min(n_workers, int(room)))
