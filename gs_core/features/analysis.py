"""What a feature declares so that its work can be estimated, queued, run and stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from gs_core.domain.context import Monitor
from gs_core.features.common.budget import Cost
from gs_core.features.common.result import Result
from gs_core.features.data import Files

SpecType = TypeVar("SpecType")
ResultType = TypeVar("ResultType", bound=Result)


@dataclass(frozen=True)
class Analysis(Generic[SpecType, ResultType]):
    """One kind of job. Its jobs and runs are stored under `kind`, which must therefore never change.

    `cost` estimates the time and memory before the job starts, and may refuse bad input as `run` would.
    """

    kind: str
    spec: type[SpecType]
    result: type[ResultType]
    cost: Callable[[SpecType, Files], Cost]
    run: Callable[[SpecType, Files, Monitor], ResultType]
