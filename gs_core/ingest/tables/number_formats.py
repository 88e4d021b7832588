"""Number formats that change what a workbook's cell says: percentages, and IDs such as 007, F007 or 01-02.

Other formats only round a number, or add a unit or a currency to it, and the number is read as it is stored.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

# In a format code: quoted text, an escaped character, padding, a colour or locale or condition, or one character.
TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)|.')
DIGIT_PLACES = ("0", "#", "general")
# Decimals, grouped thousands, fractions, exponents, conditions and currencies belong to quantities.
OF_A_QUANTITY = re.compile(r"[.,?]|\[[<>=].*|\[\$[^-].*|[\"\\]?[A-Z]*[$€£¥].*")
EXPONENT = re.compile(r"[0#][eE][-+][0#]")
# Some group thousands with a mark of their own, as in 0"."000.
OWN_GROUPING = re.compile(r"""#*0["\\]?[ .,']"?000""")
UNIT_AFTER = re.compile(r"\s.*")


@dataclass(frozen=True)
class Percentage:
    """A format that shows per cent, with at least so many decimal places, and more where the number has them."""

    places: int

    def show(self, number: float) -> str | None:
        """Write a share as a percentage, without rounding it."""
        per_cent = Decimal(repr(number)).scaleb(2)
        whole, _, fraction = f"{per_cent:f}".partition(".")
        fraction = fraction.rstrip("0").ljust(self.places, "0")
        return f"{whole}.{fraction}%" if fraction else f"{whole}%"


@dataclass(frozen=True)
class Identifier:
    """A format that shows a whole number as an ID, such as F007.

    `texts` has the text before each place for a digit, and then that after the last place.
    """

    texts: tuple[str, ...]
    least_digits: int

    def show(self, number: float) -> str | None:
        """Write a number as an ID. None for a fraction or a negative number, which must not be rounded."""
        if number < 0 or not float(number).is_integer():
            return None
        digits = str(int(number)).zfill(self.least_digits)
        shown = self.texts[-1]
        # Places fill from the right, and the first takes all the digits that are left.
        for text in reversed(self.texts[1:-1]):
            shown = text + digits[-1:] + shown
            digits = digits[:-1]
        return self.texts[0] + digits + shown


@dataclass(frozen=True)
class SavedText:
    """An ID's text, where the workbook saves it beside the number."""

    text: str

    def show(self, number: float) -> str | None:
        """Give the saved text, or None if the number is a fraction and so no ID."""
        return self.text if float(number).is_integer() else None


Format = Percentage | Identifier | SavedText


@lru_cache(maxsize=1000)
def telling_format(code: str) -> Format | None:
    """Parse an Excel format code. None if it leaves the meaning of a number as it is."""
    tokens = TOKEN.findall(code)
    # Any further sections are for negative numbers, zero and text.
    if ";" in tokens:
        tokens = tokens[: tokens.index(";")]
    if "%" in tokens:
        return Percentage(tokens[tokens.index(".") :].count("0") if "." in tokens else 0)
    if EXPONENT.search(code) or OWN_GROUPING.fullmatch(code) or any(map(OF_A_QUANTITY.fullmatch, tokens)):
        return None
    # Unquoted, these letters make a date or a time.
    if any(token.lower() in tuple("dmyhs") for token in tokens):
        return None
    texts = [""]
    for token in tokens:
        if token.lower() in DIGIT_PLACES:
            texts.append("")
        elif token[0] not in "_*[":
            texts[-1] += token.strip('"') if token[0] == '"' else token[-1]
    if len(texts) == 1:
        return None
    is_padded = tokens.count("0") > 1
    has_prefix = any(letter.isalnum() for letter in texts[0])
    has_parts = any(text.strip(" \u00a0.,'") for text in texts[1:-1])
    if is_padded or has_prefix or has_parts:
        return Identifier((*texts[:-1], UNIT_AFTER.sub("", texts[-1])), tokens.count("0"))
    return None
