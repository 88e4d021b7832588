"""How headings and labels are cleaned and compared."""

import re
import unicodedata
from collections.abc import Sequence


def clean(cell: str) -> str:
    """A label without the differences that nobody can see: outer and no-break spaces, and how accents are composed."""
    return unicodedata.normalize("NFC", cell.strip().strip("\ufeff\u200b\0").strip().replace("\u00a0", " "))


def keyword(name: str) -> str:
    """`Line ID`, `line_id` and `LineID` are one word."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).casefold())


def spelling_key(label: str) -> str:
    """The same for labels that differ only in letter case, letter width, spaces or a final dot."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def words_of(label: str) -> list[str]:
    """Split a label into its words and numbers, without case or accents: `Média (5%)` gives media and 5%."""
    letters = [letter for letter in unicodedata.normalize("NFKD", label) if not unicodedata.combining(letter)]
    return re.findall(r"[^\W\d_]+[0-9]*|[0-9]*[.,]?[0-9]+\s*%?", "".join(letters).casefold())


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """The column of that name, in any letter case if no other is spelled alike."""
    alike = [column for column in columns if column.casefold() == clean(name).casefold()]
    return name if name in columns else alike[0] if len(alike) == 1 else None
