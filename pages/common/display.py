"""Tabs, tables, plots, downloads and times, shown the same way on every page."""

import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes, number_formats, rounded_by_trait
from gs_core.features.common.wording import worded_table
from pages.common.glossary import GLOSSARY, explain
from pages.common.line_buttons import LINE_COLUMNS, open_card, with_line_buttons
from pages.common.routes import ASSETS

EXCEL_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ROWS_SENT_AT_ONCE = 20_000
DIRECTIONS = ("More is better", "Less is better")


def open_tab(names: Sequence[str], key: str, default: str | None = None) -> tuple[str, DeltaGenerator]:
    """Draw a row of tabs, and return the open tab's name and container, so that only its content need be drawn."""
    if default not in names:
        default = None
    tabs = st.tabs(names, default=default, key=key, on_change="rerun")
    for name, tab in zip(names, tabs, strict=True):
        if tab.open:
            return name, tab
    return names[0], tabs[0]


def open_step(titles: Mapping[str, str], key: str) -> tuple[str, DeltaGenerator]:
    """Draw a page's steps as tabs with these titles, and return the open step and its container.

    The address holds the step. A link from a job names only its run, under the step's name.
    """
    asked = [step for step in (st.query_params.get("step", ""), *st.query_params) if step in titles]
    st.session_state.setdefault(key, titles[asked[0] if asked else next(iter(titles))])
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
        explained_columns[name] = {**settings, "help": settings.get("help") or GLOSSARY.get(settings["label"])}
    return explained_columns


def figure_card(place: DeltaGenerator, label: str, value: str, beside: str | None = None, term: str = "") -> None:
    """Show one number in a card, with the glossary's entry for `term`, or else for its label, as help."""
    place.metric(label, value, beside, "off", help=explain(term or label), border=True, delta_arrow="off")


def _says_nothing(column: pd.Series) -> bool:
    """Say whether every cell is blank or holds the default entry type, "candidate"."""
    return bool((column.isna() | column.isin(["", "candidate"])).all())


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
    opens its card, or calls `on_line`. `lines` names any columns of lines beside the usual `LINE_COLUMNS`.
    """
    table = worded_table(table, "page")
    shown = table[[name for name in columns if len(table) == 0 or not _says_nothing(table[name])]]
    is_lazy = len(table) > ROWS_SENT_AT_ONCE
    cells, settings = shown, explained(columns)
    # Streamlit cannot sort a table that has buttons and is sent in parts.
    if not is_lazy:
        cells, settings = with_line_buttons(shown, settings, lines, on_line)
    st.dataframe(
        cells,
        column_config=settings,
        hide_index=True,
        height=height if len(table) > height / 35 else "content",
        placeholder="",
        lazy=is_lazy,
    )
    if is_lazy and shown.columns.isin([*LINE_COLUMNS, *lines]).any():
        st.caption(f"Names open cards in tables of up to {ROWS_SENT_AT_ONCE:,} rows. Here, use **Find a line**.")
    if save_as:
        save_button(shown, save_as)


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
        hint = explain("Mean of the list") if name == "Shortlist" else None
        columns[name] = st.column_config.NumberColumn(name, format=f"%{number_format}", help=hint)
    show_table(table, columns, height, save_as=save_as, lines=lines, on_line=on_line)


def with_headings(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table's column names into headings, as `rank_before` into "Rank before"."""
    return table.rename(columns=lambda name: name.replace("_", " ").capitalize())


def save_button(table: pd.DataFrame, what: str) -> None:
    """Draw a small button that downloads a table as an Excel file, for a table that is seldom wanted."""
    st.download_button(
        f"Save {what}",
        lambda: excel_bytes({what: table}),
        f"{file_stem(what)}.xlsx",
        EXCEL_TYPE,
        icon=":material/download:",
        on_click="ignore",
        type="tertiary",
    )


def template_button(kind: str) -> None:
    """Draw a button that downloads the template for one kind of upload."""
    (path,) = (ASSETS / "templates").glob(f"{kind}.*")
    label = f"Template for {kind.replace('_', ' ')}"
    st.download_button(
        label, path.read_bytes, path.name, icon=":material/description:", on_click="ignore", type="tertiary"
    )


def plot(figure: go.Figure, key: str, **selecting: Any) -> Any:
    """Draw a Plotly figure. `selecting` holds Streamlit's options for selecting points, and adds the tools for it."""
    # Named one by one, since the setting that hides the tables' unsafe export also takes the camera away.
    buttons = ["toImage", "zoom2d", "pan2d"]
    if selecting:
        buttons += ["lasso2d", "select2d"]
    buttons.append("resetScale2d")
    config = {"displaylogo": False, "modeBarButtons": [buttons], "toImageButtonOptions": {"filename": key, "scale": 2}}
    return st.plotly_chart(figure, key=key, config=config, height=figure.layout.height, **selecting)


def file_stem(*parts: str) -> str:
    """Join the parts into a safe file name without an extension, of at most 100 characters."""
    return re.sub(r"[^\w-]+", "_", "_".join(parts))[:100]


def download(label: str, content: Callable[[], bytes], file_name: str, mime: str) -> None:
    """Draw a download button. `content` is called only on the click, and on another thread."""
    st.download_button(label, content, file_name, mime, icon=":material/download:", on_click="ignore")


def downloads(table: pd.DataFrame, what: str, *details: str) -> None:
    """Draw buttons that download a table as CSV and as Excel.

    `what` names the table on the buttons. `details`, which may be users' text, go only into the file's name.
    """
    formats = {
        "CSV": (lambda: csv_bytes(table), "csv", "text/csv"),
        "Excel": (lambda: excel_bytes({what: table}), "xlsx", EXCEL_TYPE),
    }
    with st.container(horizontal=True):
        for name, (content, ending, mime) in formats.items():
            download(f"Download {what} ({name})", content, f"{file_stem(what, *details)}.{ending}", mime)


def when(moment: float) -> str:
    """Format a Unix time as a local date and time."""
    return time.strftime("%d %b %Y, %H:%M", time.localtime(moment))


def duration(seconds: float) -> str:
    """Format a length of time in seconds, minutes or hours, whichever suits it."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def decimals_for(values: pd.Series) -> str:
    """Give a printf format with enough decimals, up to 8, to show about a hundredth of the standard deviation."""
    spread = values.std()
    places = 0
    while places < 8 and spread * 10**places < 50:
        places += 1
    return f"%.{places}f"
