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
def reader_for(browser_tag: str, language: str = "") -> Reader:
    """Give the reader whose browser has this tag, such as `es-MX`, and who may have chosen a `language`.

    The browser's country counts where its language is the one read: Mexico writes 0.5, and Argentina 0,5.
    """
    from babel import Locale, localedata, numbers

    spoken, _, country = browser_tag.partition("-")
    by_code = {name.partition("_")[0]: name for name in LANGUAGES}
    of_browser = by_code.get(spoken.lower(), "en")
    if language not in LANGUAGES:
        language = of_browser
    if language == "en":
        return ENGLISH
    with_country = f"{spoken.lower()}_{country.upper()}"
    is_known = language == of_browser and with_country in localedata.locale_identifiers()
    locale = Locale.parse(with_country if is_known else language)
    return Reader(language, str(locale), numbers.get_decimal_symbol(locale), numbers.get_group_symbol(locale))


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
