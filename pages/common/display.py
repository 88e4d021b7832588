"""Tabs, tables, plots and times, shown the same way on every page."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.domain.language import local_moment, local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.common.spreadsheets import number_formats, rounded_by_trait
from gs_core.features.common.style import number_marks
from gs_core.features.common.table_words import (
    code_word,
    with_code_words,
)
from gs_core.features.common.wording import worded_table
from pages.common.downloads import save_button
from pages.common.glossary import explain, glossary
from pages.common.line_buttons import line_columns, open_card, with_line_buttons
from pages.common.local_numbers import with_local_numbers

ROWS_SENT_AT_ONCE = 20_000
PLOT_TOOLS = (
    phrase("Download plot as a PNG"),
    phrase("Zoom"),
    phrase("Pan"),
    phrase("Lasso Select"),
    phrase("Box Select"),
    phrase("Reset axes"),
    phrase("Double-click to zoom back out"),
    phrase("Double-click on legend to isolate one trace"),
)
DIRECTIONS = (phrase("More is better"), phrase("Less is better"))


def open_tab(names: Sequence[str], key: str, default: str | None = None) -> tuple[str, DeltaGenerator]:
    """Draw a row of tabs, and return the open tab's name and container, so that only its content need be drawn.

    The names are English, each marked by `phrase`. They are translated only on the tabs.
    """
    first_open = tr(default) if default and default in names else None
    tabs = st.tabs([tr(name) for name in names], default=first_open, key=key, on_change="rerun")
    for name, tab in zip(names, tabs, strict=True):
        if tab.open:
            return name, tab
    return names[0], tabs[0]


def open_step(titles: Mapping[str, str], key: str) -> tuple[str, DeltaGenerator]:
    """Draw a page's steps as tabs with these English titles, and return the open step and its container.

    The address holds the step. A link from a job names only its run, under the step's name.
    """
    asked = [step for step in (st.query_params.get("step", ""), *st.query_params) if step in titles]
    st.session_state.setdefault(key, tr(titles[asked[0] if asked else next(iter(titles))]))
    open_title, tab = open_tab(list(titles.values()), key)
    step = next(step for step, title in titles.items() if title == open_title)
    st.query_params["step"] = step
    return step, tab


def share_column(label: str, about: str | None = None) -> Any:
    """Give the settings of a table column that shows a value from 0 to 1 as a bar."""
    return st.column_config.ProgressColumn(label, format="%.2f", min_value=0, max_value=1, help=about)


def explained(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Give each column's settings, with the glossary's entry for its heading as its help unless it has other help.

    A column is given by its heading, or by Streamlit's settings for it.
    """
    explained_columns = {}
    for name, column in columns.items():
        settings = {"label": column} if isinstance(column, str) else column
        explained_columns[name] = {**settings, "help": settings.get("help") or glossary().get(settings["label"])}
    return explained_columns


def figure_card(place: DeltaGenerator, label: str, value: str, beside: str | None = None, term: str = "") -> None:
    """Show one number in a card, with the glossary's entry for the English `term`, or else for its label, as help."""
    about = explain(term) if term else glossary()[label]
    place.metric(label, value, beside, "off", help=about, border=True, delta_arrow="off")


def _says_nothing(column: pd.Series) -> bool:
    """Say whether every cell is blank or holds the default entry type, "candidate"."""
    return bool((column.isna() | column.isin(["", "candidate", code_word("candidate")])).all())


def show_table(
    table: pd.DataFrame,
    columns: Mapping[str, Any],
    height: int = 420,
    *,
    save_as: str = "",
    lines: Collection[str] = (),
    on_line: Callable[[str], None] = open_card,
) -> None:
    """Show the named columns of a table, in order, leaving out those that say nothing in any row.

    `save_as` adds a small download button, for a table that is not followed by `downloads`. A click on a line's name
    opens its card, or calls `on_line`. `lines` names any columns of lines beside the usual `line_columns`.
    """
    table = worded_table(table, "page")
    shown = table[[name for name in columns if len(table) == 0 or not _says_nothing(table[name])]]
    is_lazy = len(table) > ROWS_SENT_AT_ONCE
    cells, settings = with_local_numbers(with_code_words(shown), explained(columns))
    # Streamlit cannot sort a table that has buttons and is sent in parts.
    if not is_lazy:
        cells, settings = with_line_buttons(cells, settings, lines, on_line)
    st.dataframe(
        cells,
        column_config=settings,
        hide_index=True,
        height=height if len(table) > height / 35 else "content",
        placeholder="",
        lazy=is_lazy,
    )
    if is_lazy and shown.columns.isin([*line_columns(), *lines]).any():
        st.caption(
            tr("Names open cards in tables of up to {most:,} rows. Here, use **Find a line**.", most=ROWS_SENT_AT_ONCE)
        )
    if save_as:
        save_button(shown, save_as)


def plain_table(table: pd.DataFrame, **options: Any) -> None:
    """Show a table just as it is, such as a user's own file. `options` are those of `st.dataframe`."""
    cells, columns = with_local_numbers(table, options.pop("column_config", None))
    st.dataframe(cells, column_config=columns, **options)


def numbers_table(
    table: pd.DataFrame,
    height: int = 420,
    *,
    save_as: str = "",
    lines: Collection[str] = (),
    on_line: Callable[[str], None] = open_card,
) -> None:
    """Show a whole table as `show_table` does, with each column of numbers rounded to the places that suit it."""
    table = rounded_by_trait(table)
    columns: dict[str, Any] = {name: name for name in table}
    for name, number_format in number_formats(table).items():
        hint = explain("Mean of the list") if name == tr("Shortlist") else None
        columns[name] = st.column_config.NumberColumn(name, format=f"%{number_format}", help=hint)
    show_table(table, columns, height, save_as=save_as, lines=lines, on_line=on_line)


def plot(figure: go.Figure, key: str, **selecting: Any) -> Any:
    """Draw a Plotly figure. `selecting` holds Streamlit's options for selecting points, and adds the tools for it."""
    # Named one by one, since the setting that hides the tables' unsafe export also takes the camera away.
    buttons = ["toImage", "zoom2d", "pan2d"]
    if selecting:
        buttons += ["lasso2d", "select2d"]
    buttons.append("resetScale2d")
    config = {"displaylogo": False, "modeBarButtons": [buttons], "toImageButtonOptions": {"filename": key, "scale": 2}}
    config |= {"locale": "reader", "locales": {"reader": {"dictionary": _plot_tool_names()}}}
    figure.layout.separators = number_marks()
    return st.plotly_chart(figure, key=key, config=config, height=figure.layout.height, **selecting)


def _plot_tool_names() -> dict[str, str]:
    """Give the reader's words for what Plotly itself writes around a figure."""
    return {words: tr(words) for words in PLOT_TOOLS}


def when(moment: float) -> str:
    """Format a Unix time as a local date and time."""
    return local_moment(datetime.fromtimestamp(moment))


def duration(seconds: float) -> str:
    """Format a length of time in seconds, minutes or hours, whichever suits it."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{local_number(seconds / 3600, '.1f')} h"


def decimals_for(values: pd.Series) -> str:
    """Give a printf format with enough decimals, up to 8, to show about a hundredth of the standard deviation."""
    spread = values.std()
    places = 0
    while places < 8 and spread * 10**places < 50:
        places += 1
    return f"%.{places}f"
