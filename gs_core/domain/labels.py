"""How headings and labels are cleaned and compared."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import filterfalse

NOT_IN_A_KEYWORD = re.compile(r"[^a-z0-9]")
WORD_OR_NUMBER = re.compile(r"[^\W\d_]+[0-9]*|[0-9]*[.,]?[0-9]+\s*%?")


def clean(cell: str) -> str:
    """Remove from a label what nobody can see: outer and no-break spaces, and how accents are composed."""
    return unicodedata.normalize("NFC", cell.strip().strip("\ufeff\u200b\0").strip().replace("\u00a0", " "))


def keyword(name: str) -> str:
    """Reduce a heading to lower-case letters and digits, so that `Line ID`, `line_id` and `LineID` are equal."""
    return NOT_IN_A_KEYWORD.sub("", unicodedata.normalize("NFKD", name).casefold())


def keywords_in(heading: str) -> list[str]:
    """Split a heading into keywords, at punctuation and where a capital follows a small letter."""
    return [keyword(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", heading) if keyword(word)]


def spelling_key(label: str) -> str:
    """Give a key that is equal for labels that differ only in case, letter width, spaces or a final dot."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def unaccented(text: str) -> str:
    """Take the accents off a text's letters."""
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))


def words_of(label: str) -> list[str]:
    """Split a label into its words and numbers, without case or accents: `Média (5%)` gives media and 5%."""
    return WORD_OR_NUMBER.findall(unaccented(label).casefold())


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """Find the column of that name, in any letter case if no other is spelled alike. None if there is none."""
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == clean(name).casefold()]
    return alike[0] if len(alike) == 1 else None
