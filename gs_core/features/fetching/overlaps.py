"""Fetched trials that a project seems to hold already, in files that were uploaded."""

from dataclasses import dataclass

from gs_core.domain.labels import spelling_key
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes

LEAST_SHARED_LINES = 0.5


@dataclass(frozen=True)
class _Trial:
    """One file's part of an environment. An unknown `year` is 0."""

    file: str
    name: str
    location: str
    year: float
    lines: set[str]
    traits: set[str]

    def seems_to_be(self, other: "_Trial") -> bool:
        """Whether both measure a trait, under one name or at one location in one year with mostly the same lines."""
        if not self.traits & other.traits or (self.year and other.year and self.year != other.year):
            return False
        if spelling_key(self.name) == spelling_key(other.name):
            return True
        is_alongside = (
            self.year == other.year != 0 and spelling_key(self.location) == spelling_key(other.location) != ""
        )
        return is_alongside and len(self.lines & other.lines) > LEAST_SHARED_LINES * len(self.lines)


def trials_held_twice(phenotypes: Phenotypes, fetched_file: str) -> list[Message]:
    """Name each other file that seems to hold some of the fetched trials.

    Exact copies have been dropped from the phenotypes already, so what is left would count twice.
    """
    plots = phenotypes.plots.assign(year=phenotypes.plots["year"].astype(float).fillna(0))
    trials = []
    for (file, name, location, year), rows in plots.groupby(["file", "environment", "location", "year"], sort=False):
        measured = phenotypes.values.loc[rows.index].dropna(axis=1, how="all")
        trials.append(_Trial(file, name, location, year, set(rows["line"]), set(measured)))
    fetched = [trial for trial in trials if trial.file == fetched_file]
    twice: dict[str, list[str]] = {}
    for other in trials:
        if other.file != fetched_file:
            twice.setdefault(other.file, []).extend(trial.name for trial in fetched if trial.seems_to_be(other))
    return [
        Message("fetch.held_twice", file=file, trials=dict.fromkeys(names)) for file, names in twice.items() if names
    ]
