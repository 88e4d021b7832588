"""What cards are drawn from: the project's present data and its newest runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.data import Dataset, Facts
from gs_core.features.lines.directory import Directory
from gs_core.features.lines.records import Plots
from gs_core.features.prediction import PredictionResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.seasons import CheckChoice, SeasonsResult

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Run(Generic[T]):
    """A finished run's result under its `title`, with the `changes` since it was made, if it is out of date."""

    title: str
    result: T
    changes: tuple[Message, ...] = ()

    @property
    def citation(self) -> Message:
        """The sentence that names the run, and says whether it is out of date."""
        if not self.changes:
            return Message("line.run", title=self.title)
        return Message("line.stale_run", title=self.title, why=Message("stale.reasons", reasons=self.changes))


@dataclass(frozen=True, eq=False)
class Sources:
    """All that a card reads. `decisions` is the meetings' `decision_table`.

    `seasons` and `predictions` have the newest run of each trait, by the trait's name in that run. `scores` are the
    runs that scored new lines, the newest first.
    """

    directory: Directory
    dataset: Dataset
    plots: Plots
    facts: Facts
    decisions: pd.DataFrame
    seasons: dict[str, Run[SeasonsResult]] = field(default_factory=dict)
    predictions: dict[str, Run[PredictionResult]] = field(default_factory=dict)
    scores: tuple[Run[ScoringResult], ...] = ()
    check_choice: CheckChoice = field(default_factory=CheckChoice)


def newest_by_trait(runs: Iterable[tuple[T, Iterable[str]]], facts: Facts) -> dict[str, T]:
    """Pick each trait's run from runs with their traits, the newest first. A trait is named as in its run."""
    newest: dict[str, tuple[str, T]] = {}
    for run, traits in runs:
        for trait in traits:
            newest.setdefault(facts.trait_name(trait), (trait, run))
    return dict(newest.values())
