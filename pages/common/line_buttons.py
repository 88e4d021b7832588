"""Turns the names of lines in a table into buttons that open their cards."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from pages.common.glossary import explain

# The key of the fragment that opens cards, and the keys in the session of the line to open and of the count of columns.
FINDER = "line finder"
WANTED = "card wanted"
N_COLUMNS = "columns of line buttons"
# A button reads "[a, b]" as a menu and ":material/a:" as an icon, unless this invisible character comes first.
GUARD = "\u200b"


def line_columns() -> tuple[str, ...]:
    """Name the columns that hold lines in every table."""
    return ("line", tr("Line"), "mother", "father", "female", "male", "parent_1", "parent_2")


def open_card(line: str) -> None:
    """From a widget's callback, open a line's card over the page. The page is not drawn again, so nothing moves."""
    st.session_state[WANTED] = line
    st.rerun(FINDER)


def start_numbering() -> None:
    """Number the columns of buttons from the start, so that a page that is drawn again gives them the same keys."""
    st.session_state[N_COLUMNS] = 0


def with_line_buttons(
    table: pd.DataFrame,
    columns: Mapping[str, Any],
    lines: Collection[str] = (),
    on_click: Callable[[str], None] = open_card,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Give a table and its columns' settings with buttons in the `line_columns` and in the further columns `lines`.

    A column that only repeats the families, as in a trial of whole families, is left as it is.
    """
    table = table.copy(deep=False)
    settings = dict(columns)
    for name in table.columns.intersection([*line_columns(), *lines]).intersection(list(columns)):
        names = table[name]
        if pd.api.types.is_string_dtype(names) and not _are_families(names, table):
            names = names.replace("", None)
            table[name] = names.mask(names.str.match(r"\s*[\[:]", na=False), GUARD + names)
            settings[name] = _button_column(columns[name], on_click)
    return table, settings


def _are_families(names: pd.Series, table: pd.DataFrame) -> bool:
    """Say whether every entry that has a family is named as that family, and some have one."""
    families = table.get("family", table.get(tr("Family"), pd.Series("", table.index)))
    has_family = families.fillna("") != ""
    return bool(has_family.any() and (names == families)[has_family].all())


def _button_column(column: Mapping[str, Any], on_click: Callable[[str], None]) -> Any:
    """Give the settings of a column of buttons that has the heading and the place of this one."""
    st.session_state[N_COLUMNS] = st.session_state.get(N_COLUMNS, 0) + 1
    key = f"line buttons {st.session_state[N_COLUMNS]}"

    def clicked() -> None:
        # The label is what the user saw, whereas the row may since have come to hold another line.
        on_click(st.session_state[key]["label"].removeprefix(GUARD))

    about = " ".join(filter(None, [column.get("help"), explain("Line's card")]))
    return st.column_config.ButtonColumn(
        column["label"], help=about, pinned=column.get("pinned"), alignment="left", on_click=clicked, key=key
    )
