"""All that defines a shortlist: the runs that its values come from, its rules, and the alleles that it requires."""

from dataclasses import dataclass, field, replace
from typing import Literal

from gs_core.domain.messages import AS_BREEDING_VALUE, Message, tr, trait_word
from gs_core.features.families import PlantFile
from gs_core.methods.selection.shortlist.rules import Goal, Rules

MAX_PLACES = 1_000_000
MAX_TRAITS = 30
GENE = "gene"
# Which entries compete: all, those that still exist, or those of a set of trials that still exist.
Candidates = Literal["all", "existing", "trial set"]


@dataclass(frozen=True)
class Column:
    """One trait's values from one run, under a label that is unique in the shortlist.

    `model` is a model's name, the kind of sibs for a family run's plants, or a selector's version and method.
    `plants` is the file that a selector is applied to. With `breeding_values`, the column holds the additive part of
    the genetic values, which only some models give apart.
    """

    label: str
    run: str
    trait: str
    model: str = ""
    environment: str = ""
    plants: PlantFile | None = None
    breeding_values: bool = False

    def of_trait(self, trait: str, environment: str = "") -> "Column":
        """Give the column of another trait from the same run and model, labelled by what it holds."""
        label = trait
        if environment:
            label = f"{trait} in {environment}"
        elif self.breeding_values:
            label = trait + AS_BREEDING_VALUE
        return replace(self, label=label, trait=trait, environment=environment)


@dataclass(frozen=True)
class Requirement:
    """The least number of copies that a line must carry of a haplotype or allele from a marker run, or of a gene.

    `name` is the haplotype, the marker or the gene. `kind` says whether it is a haplotype, or which allele is meant. A
    known gene is of the kind `GENE`, and has no `run`.
    """

    run: str
    name: str
    kind: str
    copies: int = 1

    @classmethod
    def of_gene(cls, gene: str, copies: int = 1) -> "Requirement":
        """Require one of the project's known genes."""
        return cls("", gene, GENE, copies)

    @property
    def description(self) -> Message:
        """What must be carried, as in "2 copies of the haplotype H1". It does not spell an allele."""
        if self.kind == GENE:
            return Message("shortlist.gene", count=self.copies, name=self.name)
        return Message("shortlist.requirement", count=self.copies, kind=self.kind, name=self.name)


@dataclass(frozen=True)
class ShortlistSpec:
    """A shortlist's columns, rules and required alleles.

    Its entries are those of the first column. `candidates` says which of them compete, and `trial_set` names the
    set of trials for that, which only lines can have.
    """

    columns: tuple[Column, ...]
    rules: Rules = field(default_factory=Rules)
    version: int = 1
    required: tuple[Requirement, ...] = ()
    candidates: Candidates = "all"
    trial_set: str = ""

    @property
    def without_rules(self) -> "ShortlistSpec":
        """The part of the spec that decides its pool of candidates."""
        return replace(self, rules=Rules())

    @property
    def labels(self) -> list[str]:
        """The columns' labels, by which the rules name the traits."""
        return [column.label for column in self.columns]

    def title_of(self, label: str) -> str:
        """Translate the words that Winnow has put into a column's label. The label itself is a key, and is stored."""
        for column in self.columns:
            usual = column.of_trait(column.trait, column.environment).label
            if column.label == label and column.environment and label.startswith(usual):
                title = tr("{trait} in {environment}", trait=column.trait, environment=column.environment)
                return title + label.removeprefix(usual)
        return trait_word(label)

    @property
    def is_for_parents(self) -> bool:
        """Whether the first column holds breeding values, so that added traits should hold them too."""
        return self.columns[0].breeding_values

    @property
    def has_room_for_a_trait(self) -> bool:
        """Whether the shortlist has fewer than `MAX_TRAITS` columns."""
        return len(self.columns) < MAX_TRAITS

    def with_column(self, column: Column, goal: Goal) -> "ShortlistSpec":
        """Add a column with its goal. If its label is taken, a number is put after it."""
        label = column.label
        number = 1
        while label in self.labels:
            number += 1
            label = f"{column.label} ({number})"
        rules = replace(self.rules, goals=self.rules.goals | {label: goal})
        return replace(self, columns=(*self.columns, replace(column, label=label)), rules=rules)

    def without_column(self, label: str) -> "ShortlistSpec":
        """Remove a column with its goal and its limit. The last column stays."""
        columns = tuple(column for column in self.columns if column.label != label)
        if not columns:
            return self
        goals = {name: goal for name, goal in self.rules.goals.items() if name != label}
        limits = {name: limit for name, limit in self.rules.limits.items() if name != label}
        return replace(self, columns=columns, rules=replace(self.rules, goals=goals, limits=limits))

    def with_requirement(self, requirement: Requirement) -> "ShortlistSpec":
        """Add a requirement. It replaces any earlier one on the same marker, haplotype or gene."""
        others = [earlier for earlier in self.required if earlier.name != requirement.name]
        return replace(self, required=(*others, requirement))

    def without_requirement(self, requirement: Requirement) -> "ShortlistSpec":
        """Remove a requirement, if the shortlist still has it."""
        return replace(self, required=tuple(other for other in self.required if other != requirement))
