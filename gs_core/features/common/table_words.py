"""The names of our tables' columns, and the codes in their cells, in the reader's language.

`gs_core/translations/tables.toml` lists them. Whatever it does not list may be a user's text, and stays as it is.
"""

import tomllib
from collections.abc import Collection
from importlib import resources

import pandas as pd

from gs_core.domain.language import ENGLISH, reader
from gs_core.domain.messages import tr_as

_LISTED = tomllib.loads(resources.files("gs_core").joinpath("translations/tables.toml").read_text(encoding="utf-8"))
COLUMNS: list[str] = _LISTED["columns"]
CODES: dict[str, list[str]] = _LISTED["codes"]


def column_word(name: str) -> str:
    """Translate a column's name, such as `rank_before`, into words in small letters. English keeps the name."""
    return tr_as("column", name)


def column_heading(name: str) -> str:
    """Turn a column's name into a heading, as `rank_before` into "Rank before"."""
    words = column_word(name).replace("_", " ")
    return words[:1].upper() + words[1:]


def code_word(code: str) -> str:
    """Translate one of the `CODES`, such as `check`. English keeps the code."""
    return tr_as("code", code)


def example_word(name: str) -> str:
    """Translate a name or class that Winnow makes up for a demo or a scoring sheet. From then on it is the user's."""
    return tr_as("example", name)


def with_example_words(table: pd.DataFrame) -> pd.DataFrame:
    """Translate the traits' names and classes in a simulated table, so that it is like one of the reader's own."""
    texts = {name: cells.map(example_word, na_action="ignore") for name, cells in table.select_dtypes("str").items()}
    return table.assign(**texts).rename(columns=example_word)


def with_code_words(table: pd.DataFrame, traits: Collection[str] = ()) -> pd.DataFrame:
    """Give the table with the codes in its cells translated, but for the columns of the user's `traits`."""
    if reader() == ENGLISH:
        return table
    worded = table.copy(deep=False)
    for name in table.select_dtypes(exclude="number").columns.intersection(list(CODES)).difference(list(traits)):
        words = {code: code_word(code) for code in CODES[name]}
        worded[name] = table[name].astype(object).replace(words)
    return worded


def with_column_words(table: pd.DataFrame, traits: Collection[str] = ()) -> pd.DataFrame:
    """Give the table with its columns' names translated.

    The user's `traits` keep their names, even "weight" or "score". So does a column whose translation is taken.
    """
    names = list(table.columns)
    for position, name in enumerate(table.columns):
        if name not in traits and column_word(name) not in names:
            names[position] = column_word(name)
    return table.set_axis(names, axis="columns")


def in_readers_words(table: pd.DataFrame, traits: Collection[str] = ()) -> pd.DataFrame:
    """Translate both a table's codes and its columns' names, as for a download."""
    return with_column_words(with_code_words(table, traits), traits)


def with_headings(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table's column names into headings, as `rank_before` into "Rank before"."""
    return with_code_words(table).rename(columns=column_heading)
