"""All that defines a shortlist, and how it reaches the runs that it names."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

from gs_core.domain.errors import counted
from gs_core.domain.plain import from_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.data import Dataset, DataSpec, Files
from gs_core.features.families import PlantFile
from gs_core.features.registry import analyses
from gs_core.methods.selection.shortlist.rules import Goal, Rules

T = TypeVar("T")


@dataclass(frozen=True)
class Column:
    """One trait's values from one run, under a label that is unique in the shortlist.

    `model` is a model's name, the sibs of a family run's plants, or a selector's version and method.
    `plants` is the file that a selector is applied to. With `breeding_values`, the values are what lines pass on as
    parents, from a model that tells that from how they do themselves.
    """

    label: str
    run: str
    trait: str
    model: str = ""
    environment: str = ""
    plants: PlantFile | None = None
    breeding_values: bool = False

    def of_trait(self, trait: str, environment: str = "") -> "Column":
        """From the same source, under a label that says what it holds."""
        label = trait
        if environment:
            label = f"{trait} in {environment}"
        elif self.breeding_values:
            label = f"{trait} (breeding value)"
        return replace(self, label=label, trait=trait, environment=environment)


@dataclass(frozen=True)
class Requirement:
    """Copies of a haplotype of a marker run or, by `kind`, of either allele of a marker, that a line must carry."""

    run: str
    name: str
    kind: str
    copies: int = 1

    def __str__(self) -> str:
        return f"{counted(self.copies, 'copy', 'copies')} of the {self.kind} {self.name}"


@dataclass(frozen=True)
class ShortlistSpec:
    """The candidates are those of the first column."""

    columns: tuple[Column, ...]
    rules: Rules = field(default_factory=Rules)
    version: int = 1
    required: tuple[Requirement, ...] = ()

    def with_column(self, column: Column, goal: Goal) -> "ShortlistSpec":
        """Under another label, if its own is taken."""
        taken = {own.label for own in self.columns}
        labels = (column.label, *(f"{column.label} ({number})" for number in range(2, len(taken) + 3)))
        label = next(own for own in labels if own not in taken)
        rules = replace(self.rules, goals=self.rules.goals | {label: goal})
        return replace(self, columns=(*self.columns, replace(column, label=label)), rules=rules)

    def without_column(self, label: str) -> "ShortlistSpec":
        rules = self.rules
        goals = {name: goal for name, goal in rules.goals.items() if name != label}
        limits = {name: limit for name, limit in rules.limits.items() if name != label}
        columns = tuple(column for column in self.columns if column.label != label)
        return replace(self, columns=columns, rules=replace(rules, goals=goals, limits=limits)) if columns else self


@dataclass(frozen=True, eq=False)
class Run:
    id: str
    kind: str
    title: str
    outcome: Outcome

    @cached_property
    def spec(self) -> Any:
        return from_json(analyses()[self.kind].spec, json.dumps(self.outcome.summary["spec"]))


class Drafts(Protocol):
    def draft(self, name: str, kind: type[T]) -> T | None: ...

    def save_draft(self, name: str, content: object) -> None: ...


@dataclass(frozen=True)
class Library:
    """A project's runs by ID, its files, a way to read data that may remember them, and a place for estimates."""

    run: Callable[[str], Run]
    files: Files
    dataset: Callable[[DataSpec], Dataset]
    drafts: Drafts

    def trained(self, run: Run) -> Run:
        """The run whose records stand behind this one's values."""
        return self.run(run.spec.origin) if run.kind == "scoring" else run
