"""Matches names and words that were typed twice, in another letter case or with other spelling marks."""

import re
import unicodedata
from collections.abc import Iterable

ACCENT = re.compile("[\u0300-\u036f]")
SPACING = re.compile(r"[\s_()\[\]]+")
# A mark between two digits is no spelling, since 1-2 is not 12. Nor is a sign at either end, as in "R-".
MARK_IN_A_NAME = re.compile(r"(?<=[^\W\d])[ .'-]+(?=\w)|(?<=\w)[ .'-]+(?=[^\W\d])|(?<!\d) | (?!\d)")


def plain_spelling(name: str) -> str:
    """Drop a name's case, accents and the marks between its words: `Altura Média (m)` equals `altura_media_m`."""
    letters = ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
    return MARK_IN_A_NAME.sub("", SPACING.sub(" ", letters).strip().rstrip("."))


def spelled_alike(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Match each name to itself if it is known, or else to the one known name of the same plain spelling.

    A name that fits none, or several, is left out.
    """
    spellings: dict[str, set[str]] = {}
    for name in known:
        spellings.setdefault(plain_spelling(name), set()).add(name)
    matches = {}
    for name in names:
        alike = spellings.get(plain_spelling(name), set())
        if name in alike:
            matches[name] = name
        elif len(alike) == 1:
            (matches[name],) = alike
    return matches
