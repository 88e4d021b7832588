"""The lessons' texts, controls and questions."""

import tomllib
from dataclasses import dataclass, field

from gs_core.domain.plain import from_plain


@dataclass(frozen=True)
class Control:
    """One argument of an experiment: a choice among `options`, or a `range` of minimum, maximum, default and step."""

    label: str
    options: tuple[str, ...] = ()
    range: tuple[int | float, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """A text, the controls of its experiment by argument, and a question with feedback for each answer.

    `right` is the index of the right answer. The lesson leads on to `page`, opened on `demo` with `query`.
    """

    title: str
    text: str
    controls: dict[str, Control]
    question: str
    answers: tuple[str, ...]
    feedback: tuple[str, ...]
    right: int
    page: str
    demo: str
    query: dict[str, str] = field(default_factory=dict)


def read_lessons(toml_text: str) -> dict[str, Lesson]:
    """Read the lessons in their order, each under the name of its experiment."""
    return from_plain(dict[str, Lesson], tomllib.loads(toml_text))
