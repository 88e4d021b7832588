"""Plots, downloads and times, shown the same way on every page."""

import re
import time

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from gs_core.reports.spreadsheets import csv_bytes, excel_bytes

EXCEL_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def plot(figure: go.Figure, key: str) -> None:
    config = {"displaylogo": False, "toImageButtonOptions": {"filename": key, "scale": 2}}
    st.plotly_chart(figure, key=key, config=config, height=figure.layout.height)


def downloads(table: pd.DataFrame, what: str, *details: str) -> None:
    """`what` names the table on the buttons, and `details`, which may be users' text, join it in the file's name."""
    stem = re.sub(r"[^\w-]+", "_", "_".join([what, *details]))[:100]
    formats = {
        "CSV": (lambda: csv_bytes(table), "csv", "text/csv"),
        "Excel": (lambda: excel_bytes({what: table}), "xlsx", EXCEL_TYPE),
    }
    with st.container(horizontal=True):
        for name, (content, ending, mime) in formats.items():
            label = f"Download {what} ({name})"
            st.download_button(label, content, f"{stem}.{ending}", mime, icon=":material/download:", on_click="ignore")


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
