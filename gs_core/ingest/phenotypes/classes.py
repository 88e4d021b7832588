"""Traits that are recorded in words, such as yes and no, or susceptible and resistant."""

from collections.abc import Mapping

import pandas as pd

from gs_core.domain.errors import InputError, quoted
from gs_core.domain.labels import find_column, keyword
from gs_core.domain.messages import Message
from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.roles import NO_TRAIT
from gs_core.ingest.tables.table import Table

NO_AND_YES = (("no", "yes"), ("n", "y"), ("false", "true"), ("absent", "present"))


def words_in(cells: pd.Series) -> list[str]:
    return sorted({cell.casefold() for cell in cells.unique() if not is_missing(cell)})


def no_and_yes(cells: pd.Series) -> tuple[str, ...]:
    """The column's two words, if they are such a pair."""
    words = set(words_in(cells.drop_duplicates().head(30)))
    return next((pair for pair in NO_AND_YES if words == set(pair)), ())


def with_classes_as_numbers(
    cells: pd.DataFrame,
    classes: Mapping[str, tuple[str, ...]],
    roles: Mapping[str, str],
    table: Table,
    notes: list[str],
) -> pd.DataFrame:
    """Counted from 0. Yes and no need no listing, in a column that is or may be a trait."""
    given = {find_column(name, list(cells)): order for name, order in classes.items()}
    chosen, coded = {find_column(name, list(cells)): role for name, role in roles.items()}, {}
    for column in cells:
        if chosen.get(column, "ignore" if keyword(column) in NO_TRAIT and column not in given else "trait") != "trait":
            continue
        if order := given.get(column) or no_and_yes(cells[column]):
            numbers = {word.strip().casefold(): str(at) for at, word in enumerate(order)}
            coded[column] = cells[column].map(lambda cell, own=numbers: own.get(cell.casefold(), ""))
            unknown = (coded[column] == "") & ~cells[column].map(lambda cell: is_missing(cell, table.options.missing))
            for row, cell in cells.loc[unknown, column].head(1).items():
                raise InputError(
                    Message("trait.unknown_class", file=table.name, row=row, column=column, cell=cell, classes=order)
                )
            meanings = ", ".join(f"{quoted(word)} as {at}" for at, word in enumerate(order))
            notes.append(f"{table.name}, column {quoted(column)}: read with {meanings}.")
    return cells.assign(**coded) if coded else cells
