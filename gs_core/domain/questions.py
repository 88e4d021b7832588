"""What the files leave open, and only the user can settle.

A question does not stop a reading. It stops the command line, and the Data page from confirming, so data that were
confirmed before it could be asked still open.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

# In place of a `sowing_key`, this stands for every plot.
EVERY_PLOT = "*"


@dataclass(frozen=True)
class RoleQuestion:
    """A column that seems to matter, and has no role. `evidence` goes on from the column's name to say why."""

    file: str
    column: str
    evidence: Message
    levels: tuple[str, ...]

    @property
    def message(self) -> Message:
        """The question, with the flags that answer it on the command line."""
        return Message(
            "question.role",
            file=self.file,
            column=self.column,
            levels=self.levels,
            evidence=self.evidence,
            as_environment=f"environment={self.column}",
            as_ignored=f"ignore={self.column}",
        )

    def __str__(self) -> str:
        return str(self.message)


@dataclass(frozen=True)
class EntryTypeQuestion:
    """A value of the entry-type column that is no known word."""

    file: str
    column: str
    value: str

    @property
    def message(self) -> Message:
        """The question, with the flags that answer it on the command line."""
        return Message("question.entry_type", file=self.file, column=self.column, value=self.value)

    def __str__(self) -> str:
        return str(self.message)


@dataclass(frozen=True)
class TraitQuestion:
    """A file lacks a `trait` of the other files, and has a `column` that may be it.

    `factor` converts the column to the trait's unit, if the headings tell.
    """

    file: str
    column: str
    trait: str
    factor: float | None

    @property
    def message(self) -> Message:
        """The question, with the flags that answer it on the command line."""
        joined = f"{self.column}={self.trait}"
        if not self.factor:
            joined += "*FACTOR"
        elif self.factor != 1:
            joined += f"*{self.factor:g}"
        return Message(
            "question.same_trait",
            file=self.file,
            column=self.column,
            trait=self.trait,
            joined=joined,
            apart=f"{self.column}={self.column}",
        )

    def __str__(self) -> str:
        return str(self.message)


@dataclass(frozen=True)
class SowingQuestion:
    """A returned field book gives some `plots` another line. Each has its ID, the book's line and the file's."""

    file: str
    plots: tuple[tuple[str, str, str], ...]

    @property
    def message(self) -> Message:
        """The question, with the flag that answers it on the command line."""
        plot_id, in_book, in_file = self.plots[0]
        return Message(
            "question.sowing", file=self.file, count=len(self.plots), id=plot_id, in_book=in_book, in_file=in_file
        )

    def __str__(self) -> str:
        return str(self.message)


def sowing_key(plot_id: str, line_in_file: str) -> str:
    """Name one difference between a file and its book, so that its answer settles no other."""
    return f"{plot_id}={line_in_file}"


Question = RoleQuestion | EntryTypeQuestion | TraitQuestion | SowingQuestion


def refuse_open(questions: Sequence[Question]) -> None:
    """Raise an error that asks each distinct question on a line of its own, if there are any."""
    if questions:
        messages = dict.fromkeys(question.message for question in questions)
        raise InputError(Message("question.open", questions=messages))
