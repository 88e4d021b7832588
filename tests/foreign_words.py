"""Finds the words on a page or in a report that are in neither the reader's catalogue nor the user's data."""

import json
import re
from functools import cache

from babel.dates import get_month_names
from google.protobuf.json_format import MessageToDict

from gs_core.domain.catalogues import catalogue
from gs_core.domain.language import LANGUAGES

WORD = re.compile(r"[^\W\d_]{2,}")
# Placeholders, flags, code spans, icons, addresses, colours and file names hold English in every language.
NOT_PROSE = re.compile(r"\{[^}]*\}|--[\w-]+|:material/\w+:|https?://\S+|:[\w-]+\[|\S+\.[a-z]{2,4}\b|<[^>]*>|&\w+;")
# Names, units and abbreviations that are the same in every language, and stand outside the catalogues.
INTERNATIONAL = {"winnow", "csv", "excel", "html", "min", "gb", "mb", "cm", "pt", "es", "log", "kg", "ha", "mm"}
INTERNATIONAL |= {"python", "numpy", "scipy", "pandas"}
SHOWN_FIELDS = {"label", "body", "help", "placeholder", "text", "delta", "title", "options", "content"}
FIGURE_FIELDS = {"text", "name", "hovertemplate", "ticktext", "hovertext", "x", "y"}


def words_in(text):
    return set(WORD.findall(NOT_PROSE.sub(" ", text).lower()))


@cache
def vocabulary(language):
    translations = [re.sub("`[^`]*`", " ", form) for forms in catalogue(language).values() for form in forms]
    months = get_month_names("abbreviated", locale=language).values()
    return INTERNATIONAL.union(*map(words_in, [*translations, *months, *LANGUAGES.values()]))


def foreign_words(texts, language, users_words=()):
    """By each word that is foreign to the language, a text that has it."""
    known = vocabulary(language) | set(users_words)
    return {word: text[:200] for text in texts for word in words_in(text) - known}


def _under(fields, value, is_shown=False):
    if isinstance(value, dict):
        for name, inner in value.items():
            if name != "template":
                yield from _under(fields, inner, name in fields)
    elif isinstance(value, list):
        for inner in value:
            yield from _under(fields, inner, is_shown)
    elif isinstance(value, str) and is_shown:
        yield value


def figure_texts(figure):
    return _under(FIGURE_FIELDS, figure)


def texts_on(page):
    """Every text that an AppTest's page shows: labels, help, options, tables and figures. Not a job's log."""
    for element in page._tree:
        proto = getattr(element, "proto", None)
        if proto is None or element.type in ("html", "code"):
            continue
        fields = MessageToDict(proto)
        yield from _under(SHOWN_FIELDS, fields)
        if element.type == "plotly_chart":
            yield from figure_texts(json.loads(proto.spec))
        if element.type == "dataframe":
            yield from _table_texts(element.value, json.loads(proto.columns or "{}"))


def _table_texts(table, columns):
    yield from _under(SHOWN_FIELDS, columns)
    for name, cells in table.items():
        settings = columns.get(str(name), {})
        if not settings.get("hidden"):
            yield settings.get("label") or str(name)
            if "options" not in settings.get("type_config", {}):
                yield from {cell for cell in cells if isinstance(cell, str)}
