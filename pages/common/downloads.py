"""Buttons that download a table, a report or a template, in the reader's language."""

import re
from collections.abc import Callable, Collection

import pandas as pd
import streamlit as st

from gs_core.domain.language import read_by, reader
from gs_core.domain.messages import tr
from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes
from gs_core.features.common.table_words import (
    column_word,
    in_readers_words,
)
from pages.common.routes import ASSETS

EXCEL_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def file_stem(*parts: str) -> str:
    """Join the parts into a safe file name without an extension, of at most 100 characters."""
    return re.sub(r"[^\w-]+", "_", "_".join(parts))[:100]


def for_this_reader(content: Callable[[], bytes]) -> Callable[[], bytes]:
    """Make a download's content keep the visitor's language on the thread that Streamlit gives it."""
    whom = reader()

    def in_their_language() -> bytes:
        with read_by(whom):
            return content()

    return in_their_language


def download(label: str, content: Callable[[], bytes], file_name: str, mime: str) -> None:
    """Draw a download button. `content` is called only on the click, and on another thread."""
    st.download_button(label, for_this_reader(content), file_name, mime, icon=":material/download:", on_click="ignore")


def downloads(table: pd.DataFrame, what: str, *details: str, traits: Collection[str] = ()) -> None:
    """Draw buttons that download a table as CSV and as Excel.

    `what` names the table in the reader's words. `details`, which may be users' text, go only into the file's name.
    `traits` are the columns that the user has named, which are not translated.
    """
    formats = {
        "CSV": (lambda: csv_bytes(in_readers_words(table, traits)), "csv", "text/csv"),
        "Excel": (lambda: excel_bytes({what: in_readers_words(table, traits)}), "xlsx", EXCEL_TYPE),
    }
    with st.container(horizontal=True):
        for name, (content, ending, mime) in formats.items():
            label = tr("Download {what} ({kind})", what=what, kind=name)
            download(label, content, f"{file_stem(what, *details)}.{ending}", mime)


def save_button(table: pd.DataFrame, what: str, traits: Collection[str] = ()) -> None:
    """Draw a small button that downloads a table as an Excel file, for a table that is seldom wanted."""
    st.download_button(
        tr("Save {what}", what=what),
        for_this_reader(lambda: excel_bytes({what: in_readers_words(table, traits)})),
        f"{file_stem(what)}.xlsx",
        EXCEL_TYPE,
        icon=":material/download:",
        on_click="ignore",
        type="tertiary",
    )


def template_button(kind: str) -> None:
    """Draw a button that downloads the template for one kind of upload."""
    (path,) = (ASSETS / "templates").glob(f"{kind}.*")
    label = tr("Template for {kind}", kind=column_word(kind).replace("_", " "))
    st.download_button(
        label, path.read_bytes, path.name, icon=":material/description:", on_click="ignore", type="tertiary"
    )
