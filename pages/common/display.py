"""Tabs, tables, plots, downloads and times, shown the same way on every page."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes
from pages.common.glossary import GLOSSARY, explain
from pages.common.routes import ASSETS

EXCEL_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ROWS_SENT_AT_ONCE = 20_000
DIRECTIONS = ("More is better", "Less is better")


def open_tab(names: Sequence[str], key: str, default: str | None = None) -> tuple[str, DeltaGenerator]:
    """Tabs of which only the open one is to be drawn."""
    default = default if default in names else None
    tabs = list(zip(names, st.tabs(names, default=default, key=key, on_change="rerun"), strict=True))
    return next((pair for pair in tabs if pair[1].open), tabs[0])


def share_column(label: str, about: str | None = None) -> Any:
    return st.column_config.ProgressColumn(label, format="%.2f", min_value=0, max_value=1, help=about)


def explained(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Each column's settings, with the glossary's entry for its heading unless it has other help."""
    settings = {name: {"label": own} if isinstance(own, str) else own for name, own in columns.items()}
    return {name: {**own, "help": own.get("help") or GLOSSARY.get(own["label"])} for name, own in settings.items()}


def figure_card(place: DeltaGenerator, label: str, value: str, beside: str | None = None, term: str = "") -> None:
    """`term` is its entry in the glossary, if that is not its label."""
    place.metric(label, value, beside, "off", help=explain(term or label), border=True, delta_arrow="off")


def show_table(table: pd.DataFrame, columns: Mapping[str, Any], height: int = 420, *, save_as: str = "") -> None:
    """The columns named, in order, without those blank throughout. `save_as` is for one that has no `downloads`."""
    idle = {name for name in columns if len(table) and (table[name].isna() | table[name].isin(["", "candidate"])).all()}
    shown = table[[name for name in columns if name not in idle]]
    st.dataframe(
        shown,
        column_config=explained(columns),
        hide_index=True,
        height=height if len(table) > height / 35 else "content",
        placeholder="",
        lazy=len(table) > ROWS_SENT_AT_ONCE,
    )
    if save_as:
        save_button(shown, save_as)


def save_button(table: pd.DataFrame, what: str) -> None:
    """Smaller than `downloads`, for a table that is seldom wanted."""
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
    (path,) = (ASSETS / "templates").glob(f"{kind}.*")
    label = f"Template for {kind.replace('_', ' ')}"
    st.download_button(
        label, path.read_bytes, path.name, icon=":material/description:", on_click="ignore", type="tertiary"
    )


def plot(figure: go.Figure, key: str, **selecting: Any) -> Any:
    # Named one by one, since the setting that hides the tables' unsafe export also takes the camera away.
    buttons = ["toImage", "zoom2d", "pan2d", *["lasso2d", "select2d"] * bool(selecting), "resetScale2d"]
    config = {"displaylogo": False, "modeBarButtons": [buttons], "toImageButtonOptions": {"filename": key, "scale": 2}}
    return st.plotly_chart(figure, key=key, config=config, height=figure.layout.height, **selecting)


def file_stem(*parts: str) -> str:
    return re.sub(r"[^\w-]+", "_", "_".join(parts))[:100]


def download(label: str, content: Callable[[], bytes], file_name: str, mime: str) -> None:
    """`content` is called on the click, on another thread."""
    st.download_button(label, content, file_name, mime, icon=":material/download:", on_click="ignore")


def downloads(table: pd.DataFrame, what: str, *details: str) -> None:
    """`what` names the table on the buttons, and `details`, which may be users' text, join it in the file's name."""
    formats = {
        "CSV": (lambda: csv_bytes(table), "csv", "text/csv"),
        "Excel": (lambda: excel_bytes({what: table}), "xlsx", EXCEL_TYPE),
    }
    with st.container(horizontal=True):
        for name, (content, ending, mime) in formats.items():
            download(f"Download {what} ({name})", content, f"{file_stem(what, *details)}.{ending}", mime)


def when(moment: float) -> str:
    return time.strftime("%d %b %Y, %H:%M", time.localtime(moment))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def decimals_for(values: pd.Series) -> str:
    """A format that shows differences of a hundredth of the spread."""
    spread = values.std()
    return f"%.{next((places for places in range(8) if not spread * 10**places < 50), 8)}f"
