"""A sheet's values as the text that its CSV would hold, except that no number is rounded."""

import datetime
import re
import zipfile
from itertools import chain
from typing import Any
from xml.etree.ElementTree import ParseError

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.tables.formatted_cells import formatted_cells

Values = list[list[Any]]
POINT_AND_THREE_DIGITS = re.compile(r"(?P<number>-?[0-9]{1,3}\.[0-9]{3})(?P<sign>%?)")


def as_text(value: object) -> str:
    """Write a workbook's value as its CSV would: a whole number without decimals, and a date without midnight."""
    # A workbook holds the ID 775 as the number 775.0.
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def marked_texts(values: Values) -> frozenset[str]:
    """The cells that are stored as text and hold a point or a comma, which may be a decimal or a thousands mark."""
    texts = (value for value in chain.from_iterable(values) if type(value) is str)
    return frozenset(clean(text) for text in texts if "." in text or "," in text)


def spell_numbers(values: Values, texts: frozenset[str], file: str, content: bytes, sheet: str) -> None:
    """Replace in `values` each number that must not be written plainly.

    Those are percentages and IDs, and a number that would be taken for one of the sheet's `texts`: beside the text
    4.512, which may mean 4512, the number 4.512 is written 4.5120.
    """
    from xlrd import XLRDError
    from xlrd.compdoc import CompDocError

    doubtful = filter(None, map(POINT_AND_THREE_DIGITS.fullmatch, texts))
    respelled = {match[0]: match.expand(r"\g<number>0\g<sign>") for match in doubtful}
    try:
        for row, column, number_format in formatted_cells(content, sheet):
            holds_number = row < len(values) and column < len(values[row]) and type(values[row][column]) in (int, float)
            shown = number_format.show(values[row][column]) if holds_number else None
            if shown:
                values[row][column] = respelled.get(shown, shown)
    except (XLRDError, CompDocError, ParseError, zipfile.BadZipFile, LookupError, ValueError) as error:
        raise InputError(Message("workbook.formats_unreadable", file=file)) from error
    if respelled:
        for cells in values:
            cells[:] = [respelled.get(str(value), value) if type(value) is float else value for value in cells]
