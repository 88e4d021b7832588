"""What the files leave open, and only the user can settle.

A question does not stop a reading. It stops the command line, and the Data page from confirming, so data that were
confirmed before it could be asked still open.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from gs_core.domain.errors import InputError, listed, quoted


@dataclass(frozen=True)
class RoleQuestion:
    """A column that seems to matter, and has no role. `evidence` goes on from the column's name to say why."""

    file: str
    column: str
    evidence: str
    levels: tuple[str, ...]

    def __str__(self) -> str:
        flags = [f"--column {quoted(f'{role}={self.column}', 200)}" for role in ("environment", "ignore")]
        return (
            f"{self.file}: the column {quoted(self.column)}, with the values {listed(self.levels)}, {self.evidence}. "
            f"Say what it is for ({flags[0]}, or replicate, block, row, column, experiment, family, entry-type, "
            f"standard-error or trait in the place of environment; to leave it out, {flags[1]})."
        )


@dataclass(frozen=True)
class EntryTypeQuestion:
    """A value of the entry-type column that is no known word."""

    file: str
    column: str
    value: str

    def __str__(self) -> str:
        return (
            f"{self.file}: the column {quoted(self.column)} gives some lines the entry type {quoted(self.value)}. "
            "Say whether they are candidates, checks, parents or fillers (--candidate-value, --check-value, "
            "--parent-value or --filler-value)."
        )


@dataclass(frozen=True)
class TraitQuestion:
    """A file lacks a `trait` of the others, and has a `column` that may be it.

    `factor` converts the column to the trait's unit, if the headings tell.
    """

    file: str
    column: str
    trait: str
    factor: float | None

    def __str__(self) -> str:
        times = "" if self.factor == 1 else f"*{self.factor:g}" if self.factor else "*FACTOR"
        joined, apart = (quoted(f"{self.column}={other}", 200) for other in (self.trait + times, self.column))
        return (
            f"{self.file}: it has no {quoted(self.trait)}, but it has {quoted(self.column)}, which the earlier files "
            f"lack. Say whether they are one trait (--same-trait {joined}; to keep them apart, --same-trait {apart})."
        )


Question = RoleQuestion | EntryTypeQuestion | TraitQuestion


def refuse_open(questions: Sequence[Question]) -> None:
    if questions:
        raise InputError("\n".join(dict.fromkeys(map(str, questions))))
