"""The reader's language, and how they write numbers and dates.

Everything is English unless the dashboard says otherwise, so commands, workers and stored results never vary with it.
"""

import datetime
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import SupportsFloat

# By the name of its catalogue in `gs_core/translations`, what each language calls itself.
LANGUAGES = {"en": "English", "pt_BR": "Português", "es": "Español"}
# By locale, what a visitor may choose. Spanish is written with either decimal mark.
CHOICES = {"en": "English", "pt_BR": "Português", "es": "Español (0,5)", "es_419": "Español (0.5)"}


@dataclass(frozen=True)
class Reader:
    """One of the `LANGUAGES`, with the locale whose numbers and dates go with it, and that locale's marks."""

    language: str = "en"
    locale: str = "en"
    decimal_mark: str = "."
    thousands_mark: str = ","

    @property
    def tag(self) -> str:
        """The locale as HTML and browsers write it, such as `pt-BR`."""
        return self.locale.replace("_", "-")


ENGLISH = Reader()
_chosen: ContextVar[Reader | None] = ContextVar("reader", default=None)
_find_visitor: Callable[[], Reader] = Reader


@lru_cache(maxsize=100)
def reader_for(browser_tag: str, chosen: str = "") -> Reader:
    """Give the reader who has `chosen` one of the `CHOICES`, or else whose browser has this tag, such as `es-MX`.

    The browser's country decides the marks: Mexico writes 0.5, and Argentina 0,5.
    """
    from babel import localedata, numbers

    tag = chosen.replace("_", "-") if chosen in CHOICES else browser_tag
    spoken, _, country = tag.partition("-")
    language = next((name for name in LANGUAGES if name[:2] == spoken.lower()), "en")
    if language == "en":
        return ENGLISH
    locale = f"{spoken.lower()}_{country.upper()}"
    if locale not in localedata.locale_identifiers():
        locale = language
    return Reader(language, locale, numbers.get_decimal_symbol(locale), numbers.get_group_symbol(locale))


def reader() -> Reader:
    """Give the reader for whom words are being written."""
    return _chosen.get() or _find_visitor()


def ask_for_reader_with(find_visitor: Callable[[], Reader]) -> None:
    """Name the function that tells who is reading, wherever `read_by` does not. The dashboard does this once."""
    global _find_visitor
    _find_visitor = find_visitor


@contextmanager
def read_by(whom: Reader) -> Iterator[None]:
    """Write for this reader inside the block. Whatever is stored or compared is made for `ENGLISH`."""
    token = _chosen.set(whom)
    try:
        yield
    finally:
        _chosen.reset(token)


def local_number(value: SupportsFloat, spec: str = "") -> str:
    """Format a number as `format` does, with the reader's marks for decimals and thousands."""
    marks = reader()
    return format(value, spec).translate({ord("."): marks.decimal_mark, ord(","): marks.thousands_mark})


def local_day(day: datetime.date) -> str:
    """Write a day with its month's short name, which no reader can take for the day."""
    from babel.dates import format_date

    return format_date(day, "dd MMM y", reader().locale)


def local_moment(moment: datetime.datetime) -> str:
    """Write a day and its time, on a clock of 24 hours."""
    return f"{local_day(moment)}, {moment:%H:%M}"
