"""What a feature declares so that its work can be estimated, queued, run, stored and brought up to date."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.features.common.budget import Cost
from gs_core.features.common.result import Result
from gs_core.features.data import FileRef, Files, Present, Source

SpecType = TypeVar("SpecType")
ResultType = TypeVar("ResultType", bound=Result)
# `ranking` says what the entries are ranked on, such as a trait. `rank` starts at 1 for the best.
STANDING_COLUMNS = ["ranking", "entry", "rank", "value"]


@dataclass(frozen=True)
class Origin:
    """A finished run that another analysis starts from.

    `fitted` stores the run's models as one of the project's files, and `add_file` stores any other file.
    """

    id: str
    result: Result
    fitted: Callable[[], FileRef]
    add_file: Callable[[Source], FileRef]


@dataclass(frozen=True)
class Updating(Generic[SpecType, ResultType]):
    """How the runs of one analysis follow a project's changes.

    `updated` gives the spec that asks the same question of the project as it now stands. A run is out of date if that
    differs from its own spec. Runs with the same `subject` are tries at one question, and the newest of them counts.
    `standings` ranks a result's entries, in the `STANDING_COLUMNS`, to show what an update has moved.

    A spec that starts from another run names it as `origin`, and `on_origin` moves it to that run's successor.
    """

    updated: Callable[[SpecType, Present], SpecType]
    subject: Callable[[SpecType], Hashable]
    standings: Callable[[ResultType], pd.DataFrame]
    on_origin: Callable[[SpecType, Origin], SpecType] | None = None


@dataclass(frozen=True)
class Analysis(Generic[SpecType, ResultType]):
    """One kind of job. Its jobs and runs are stored under `kind`, which must therefore never change.

    `cost` estimates the time and memory before the job starts, and may refuse bad input as `run` would. One that
    `needs_permit` reaches another computer, so each attempt at it has to be allowed anew.
    """

    kind: str
    spec: type[SpecType]
    result: type[ResultType]
    cost: Callable[[SpecType, Files], Cost]
    run: Callable[[SpecType, Files, Monitor], ResultType]
    updating: Updating[SpecType, ResultType]
    needs_permit: bool = False


def standings_of(ranking: str, entries: pd.Series, values: pd.Series) -> pd.DataFrame:
    """Make the standings of one ranking from its entries and their values, which are given best first."""
    return pd.DataFrame(
        {
            "ranking": ranking,
            "entry": entries.to_numpy(),
            "rank": range(1, len(entries) + 1),
            "value": values.to_numpy(),
        }
    )


def no_standings(result: Result) -> pd.DataFrame:
    """Give the standings of a result that ranks nothing."""
    return pd.DataFrame(columns=STANDING_COLUMNS)


# For an analysis whose runs no change to the project makes out of date, so that no update repeats them.
NEVER_STALE: Updating = Updating(updated=lambda spec, present: spec, subject=lambda spec: None, standings=no_standings)
