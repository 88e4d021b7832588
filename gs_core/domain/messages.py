"""What is said to a user, in their language.

A `Message` is an ID with arguments. It can be stored, and gets its words only when it is shown. Its English is in
`gs_core/translations/en.po`. A label or caption that is never stored stands in the code in English, inside `tr`.

A template names its arguments as `str.format` does. Numbers get the reader's marks, and there are further formats:

- `{name:quoted}` puts a user's text in quotes, and `{name:whole}` does so without shortening it;
- `{name:term}` translates an argument that is a `phrase`, such as a model's title, or each of several,
  and `{name:term lower}` also puts it in small letters;
- `{name:column}` and `{name:code}` translate a column's name or a code that `translations/tables.toml` lists;
- `{names:listed}` lists the first five of several, and `{names:listed 20}` the first twenty;
- `{words:joined or}` puts the word "or" between several;
- `{parts:commas}`, `{parts:semicolons}` and `{parts:lines}` separate several by a comma, a semicolon or a line break.
  Without a format they are separated by a space, so that an empty collection stands for a sentence that is left out.

An entry with plural forms takes its number from the argument `count`. `{hint}` in a template is replaced by the entry
with the same ID under the context "command line" or "page". It names the flag or the widget that puts things right.
"""

import string
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from gs_core.domain.catalogues import catalogue, translated
from gs_core.domain.language import ENGLISH, local_number, read_by, reader

Place = Literal["command line", "page"]
LONGEST_QUOTE = 60
MOST_LISTED = 5
SEPARATORS = {"commas": ", ", "semicolons": "; ", "lines": "\n"}


@dataclass(frozen=True, init=False)
class Message:
    """Something to tell a user: the ID of its words, and the values that go into them.

    An argument is a text, a number, another message, or several of these.
    """

    id: str
    arguments: "dict[str, str | int | float | Message | tuple[str | Message, ...]]"

    def __init__(self, id: str, /, **arguments: object) -> None:
        object.__setattr__(self, "id", id)
        object.__setattr__(self, "arguments", {name: _as_argument(value) for name, value in arguments.items()})

    def __hash__(self) -> int:
        return hash((self.id, tuple(sorted(self.arguments))))

    def __str__(self) -> str:
        return self.worded("command line")

    def replacing(self, **arguments: object) -> "Message":
        """The same message with other values for these arguments."""
        return type(self)(self.id, **(self.arguments | arguments))

    def worded(self, place: Place) -> str:
        """The message in words, with the hint that suits the place. The command line's words are always English."""
        english = catalogue("en")
        with read_by(reader() if place == "page" else ENGLISH):
            forms = translated(english["", self.id], self.id)
            (hint,) = translated(english.get((place, self.id), ("",)), f"{self.id} hint")
            template = forms[0] if self.arguments.get("count") == 1 else forms[-1]
            return _Wording(place).vformat(template.replace("{hint}", hint), (), self.arguments).strip()


def tr(english: str, /, **arguments: object) -> str:
    """Translate a label or caption for the reader, and fill in its arguments.

    The text is written out in the call, or else was marked by `phrase`. Never give it a user's text.
    """
    (words,) = translated((english,))
    return _Wording("page").vformat(words, (), arguments) if arguments else words


def tr_count(one: str, several: str, /, count: float, **arguments: object) -> str:
    """Translate as `tr` does, where the words depend on whether `count` is one."""
    forms = translated((one, several))
    return _Wording("page").vformat(forms[0] if count == 1 else forms[-1], (), {"count": count, **arguments})


def tr_as(sense: str, english: str, /) -> str:
    """Translate a word that English uses in several senses, as in `tr_as("verb", "Check")`."""
    return translated((english,), sense)[0]


def phrase(english: str, /) -> str:
    """Mark a text for the translators and leave it English, for a constant that `tr` translates when it is shown."""
    return english


# The only traits that Winnow names itself. They are stored under these names.
OWN_TRAITS = (phrase("cane (t/ha)"), phrase("sugar (t/ha)"), phrase("weighted sum"), phrase("probability of selection"))
# Ends the label of a shortlist's column that holds a trait's breeding values.
AS_BREEDING_VALUE = " (breeding value)"


def trait_word(trait: str) -> str:
    """Translate the name of one of the `OWN_TRAITS`. Any other name is the user's, and stays as it is."""
    if trait.endswith(AS_BREEDING_VALUE):
        return tr("{trait} (breeding value)", trait=trait.removesuffix(AS_BREEDING_VALUE))
    return tr(trait) if trait in OWN_TRAITS else trait


def verbatim(text: object) -> Message:
    """Wrap words that are not in the catalogue, such as those of a library's error, as a message."""
    return Message("verbatim", text=text)


def quoted(text: str, limit: int = LONGEST_QUOTE) -> str:
    """A user's text as it stands in a message: in quotes, short, and with control characters spelled out."""
    shown = text if len(text) <= limit else text[: limit - 3] + "..."
    return '"' + "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in shown) + '"'


def listed(names: Iterable[str], limit: int = MOST_LISTED) -> str:
    """The first few names in quotes, and how many more there are."""
    everything = list(names)
    shown = ", ".join(quoted(name) for name in everything[:limit])
    if len(everything) <= limit:
        return shown
    return tr("{names} and {n_more:,} more", names=shown, n_more=len(everything) - limit)


class _Wording(string.Formatter):
    """Fills in a template, with the formats that this module describes."""

    def __init__(self, place: Place) -> None:
        self.place = place

    def format_field(self, value: Any, format_spec: str) -> str:
        """Write one argument. A nested message is worded for the same place."""
        if isinstance(value, Message):
            return value.worded(self.place)
        name, _, option = format_spec.partition(" ")
        if name in ("column", "code"):
            return tr_as(name, str(value))
        if isinstance(value, str):
            value = trait_word(value)
        if name == "quoted":
            return quoted(str(value))
        if name == "whole":
            return quoted(str(value), len(str(value)))
        if name == "term":
            terms = [value] if isinstance(value, str) else value
            words = ", ".join(tr(term) if isinstance(term, str) else term.worded(self.place) for term in terms)
            return words.lower() if option == "lower" else words
        if name == "listed":
            return listed((self.format_field(part, "") for part in value), int(option or MOST_LISTED))
        if name in SEPARATORS:
            return SEPARATORS[name].join(self.format_field(part, "") for part in value)
        if name == "joined":
            return f" {option} ".join(self.format_field(part, "") for part in value)
        if isinstance(value, tuple):
            return " ".join(self.format_field(part, format_spec) for part in value)
        if isinstance(value, Real):
            return local_number(value, format_spec)
        return format(value, format_spec)


def _as_argument(value: object) -> object:
    """A value that JSON can hold: numpy's numbers become Python's, a collection a tuple, and anything else its text."""
    if isinstance(value, str | Message):
        return value
    if isinstance(value, Iterable):
        return tuple(part if isinstance(part, Message) else str(part) for part in value)
    number = value.item() if hasattr(value, "item") else value
    return number if isinstance(number, int | float) else str(value)
