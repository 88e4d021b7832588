"""Gives the messages in a result their words, for a file or a page."""

import json
from typing import Any

import pandas as pd

from gs_core.domain.messages import Message, Place
from gs_core.domain.plain import from_plain


def message_columns(table: pd.DataFrame) -> list[str]:
    """Name the columns that hold a message in any cell."""
    return [
        name
        for name, cells in table.items()
        if cells.dtype == object and any(isinstance(cell, Message) for cell in cells)
    ]


def worded_table(table: pd.DataFrame, place: Place) -> pd.DataFrame:
    """Give the table with each message in its cells replaced by its words."""
    worded = table.copy(deep=False)
    for name in message_columns(table):
        worded[name] = table[name].map(lambda cell: cell.worded(place) if isinstance(cell, Message) else cell)
    return worded


def worded_json(text: str) -> Any:
    """Parse JSON into dicts and lists, with each message in it replaced by its words for the command line."""

    def worded(stored: dict[str, Any]) -> dict[str, Any] | str:
        is_message = stored.keys() == {"id", "arguments"} and isinstance(stored["arguments"], dict)
        return str(from_plain(Message, stored)) if is_message else stored

    return json.loads(text, object_hook=worded)
