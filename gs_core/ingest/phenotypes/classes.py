"""Traits that are recorded in words, such as yes and no, or susceptible and resistant."""

from collections.abc import Mapping

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column, keyword
from gs_core.domain.messages import Message
from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.roles import NO_TRAIT
from gs_core.ingest.tables.table import Table

NO_AND_YES = (("no", "yes"), ("n", "y"), ("false", "true"), ("absent", "present"))


def words_in(cells: pd.Series) -> list[str]:
    """List the distinct words of a column in lower case, without the marks for missing values."""
    return sorted({cell.casefold() for cell in cells.unique() if not is_missing(cell)})


def no_and_yes(cells: pd.Series) -> tuple[str, ...]:
    """Give a column's two words, the lower class first, if they are a pair such as no and yes. Otherwise nothing."""
    words = set(words_in(cells.drop_duplicates().head(30)))
    return next((pair for pair in NO_AND_YES if words == set(pair)), ())


def with_classes_as_numbers(
    cells: pd.DataFrame,
    classes: Mapping[str, tuple[str, ...]],
    roles: Mapping[str, str],
    table: Table,
    notes: list[Message],
) -> pd.DataFrame:
    """Replace the words of each trait in classes by their ranks, counted from 0.

    `classes` lists a trait's words from the lowest. Yes and no need no listing, in a column that is or may be a trait.
    """
    orders = {find_column(name, list(cells)): order for name, order in classes.items()}
    chosen = {find_column(name, list(cells)): role for name, role in roles.items()}
    coded = {}
    for column in cells:
        may_be_trait = column in orders or keyword(column) not in NO_TRAIT
        is_trait = chosen[column] == "trait" if column in chosen else may_be_trait
        if not is_trait:
            continue
        order = orders.get(column) or no_and_yes(cells[column])
        if order:
            coded[column] = _ranks(cells[column], order, table)
            meanings = [Message("classes.rank", word=word, rank=at) for at, word in enumerate(order)]
            notes.append(Message("classes.read_as", file=table.name, column=column, meanings=meanings))
    return cells.assign(**coded) if coded else cells


def _ranks(cells: pd.Series, order: tuple[str, ...], table: Table) -> pd.Series:
    """Write each cell's rank among the classes as text. A word that is not among them is refused."""
    rank_of = {word.strip().casefold(): str(at) for at, word in enumerate(order)}
    ranks = cells.map(lambda cell: rank_of.get(cell.casefold(), ""))
    unknown = cells[(ranks == "") & ~cells.map(lambda cell: is_missing(cell, table.options.missing))]
    if len(unknown):
        column = cells.name
        row = unknown.index[0]
        cell = unknown.iloc[0]
        raise InputError(
            Message("trait.unknown_class", file=table.name, row=row, column=column, cell=cell, classes=order)
        )
    return ranks
