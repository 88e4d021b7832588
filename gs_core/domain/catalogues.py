"""Reads the gettext catalogues in `gs_core/translations`.

`en.po` has the English of each message, under its ID. Another language's catalogue has its words under the English
ones, so that a translation is missed as soon as its English changes. There, a message's ID is the entry's context.
"""

from functools import cache
from importlib import resources

from gs_core.domain.language import reader

# One text or, where a number decides, the texts for one and for any other number.
Forms = tuple[str, ...]


@cache
def catalogue(language: str) -> dict[tuple[str, str], Forms]:
    """Give a language's words by each entry's context, which may be empty, and its `msgid`."""
    from babel.messages.pofile import read_po

    with resources.files("gs_core").joinpath(f"translations/{language}.po").open("rb") as file:
        entries = [entry for entry in read_po(file, abort_invalid=True) if entry.id]
    return {(entry.context or "", _as_forms(entry.id)[0]): _as_forms(entry.string or "") for entry in entries}


def translated(english: Forms, context: str = "") -> Forms:
    """Give the reader's words for the English ones. Words that the catalogue lacks stay as they are."""
    language = reader().language
    if language == "en":
        return english
    forms = catalogue(language).get((context, english[0]), english)
    return forms if all(forms) else english


def _as_forms(text: str | tuple[str, ...] | list[str]) -> Forms:
    return (text,) if isinstance(text, str) else tuple(text)
