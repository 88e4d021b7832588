"""How a shortlist reaches the finished runs and the data that its spec names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from gs_core.features.common.result import Result
from gs_core.features.data import Dataset, DataSpec, Facts, Files
from gs_core.features.families import FamiliesResult, SelectorResult
from gs_core.features.prediction import PredictionResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.trials import TrialsResult

T = TypeVar("T")
ResultType = TypeVar("ResultType", bound=Result)

# The results whose values a shortlist can select on.
SOURCES = (PredictionResult, ScoringResult, TrialsResult, FamiliesResult, SelectorResult)


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run of a project, with its result."""

    id: str
    title: str
    result: Result

    def result_as(self, kind: type[ResultType]) -> ResultType:
        """Give the result, which has to be of this type."""
        if not isinstance(self.result, kind):
            raise TypeError(f"the run {self.id} has a {type(self.result).__name__}, not a {kind.__name__}")
        return self.result


class Drafts(Protocol):
    """The place in which a project keeps estimates and work in progress by name."""

    def draft(self, name: str, kind: type[T]) -> T | None:
        """Give what was kept under this name, or None."""


@dataclass(frozen=True)
class Library:
    """A project's runs by ID, its files, a reader of data, its drafts, the user's facts, and its latest `data`.

    `keep` stores, as a draft, what a shortlist has worked out from genotypes. Without it, nothing is written.
    `shown_title` gives a run's title in the reader's language, from its ID and the title that is stored.
    """

    run: Callable[[str], Run]
    files: Files
    dataset: Callable[[DataSpec], Dataset]
    drafts: Drafts
    facts: Facts
    data: DataSpec | None
    keep: Callable[[str, object], None] | None = None
    shown_title: Callable[[str, str], str] = lambda run_id, title: title

    def training_run(self, run: Run) -> Run:
        """Give the run whose records stand behind a run's values. For scores it is the run that trained the model."""
        if isinstance(run.result, ScoringResult):
            return self.run(run.result.summary.spec.origin)
        return run

    def prediction_behind(self, run: Run) -> PredictionResult:
        """Give the result of a prediction run, or of the prediction run whose model gave a run's scores."""
        return self.training_run(run).result_as(PredictionResult)

    def training_result(self, run_id: str) -> PredictionResult | TrialsResult | FamiliesResult | None:
        """Give the analysis of field records behind the run with this ID. A selector has none."""
        result = self.training_run(self.run(run_id)).result
        if isinstance(result, PredictionResult | TrialsResult | FamiliesResult):
            return result
        return None

    def records_behind(self, run_id: str) -> Dataset | None:
        """Give the data, without genotypes, on which the run with this ID rests. A selector has none."""
        training = self.training_result(run_id)
        return self.dataset(training.summary.spec.data.records_only) if training else None
