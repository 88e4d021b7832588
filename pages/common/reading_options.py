"""The widgets that settle how a file is read."""

import re
from collections.abc import Mapping
from typing import Any

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.features.data import FileRef, TableOptions
from gs_core.store.projects import Project
from pages.common.glossary import GLOSSARY, explain
from pages.common.loading import sheets_of

ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "mac_roman": "Macintosh",
    "gb18030": "Chinese",
    "cp932": "Japanese",
}


def optional_choice(label: str, names: Mapping[Any, str], chosen: Any, key: str, unset: str = "Automatic") -> Any:
    """One of `names`' keys, or None."""
    options = [None, *names]
    at = options.index(chosen) if chosen in options else 0
    labels = [unset, *names.values()]
    # A label may go on after its term, with a colon or in brackets.
    about = GLOSSARY.get(label) or GLOSSARY.get(re.split(r":| \(", label)[0])
    return options[st.selectbox(label, range(len(options)), at, labels.__getitem__, f"{key} {label}", about)]


def sheet_choice(project: Project, file: FileRef, options: TableOptions, key: str) -> str | None:
    sheets = sheets_of(project, file)
    if len(sheets) < 2:
        return None
    return optional_choice("Sheet", {sheet: sheet for sheet in sheets}, options.sheet, key, "Choose a sheet")


def table_options(options: TableOptions, sheet: str | None, key: str, *, with_decimal: bool) -> TableOptions:
    with st.container(horizontal=True):
        row = st.number_input(
            "Header row",
            1,
            None,
            options.header_row,
            placeholder="Automatic",
            help=explain("Header row"),
            key=f"{key} row",
        )
        encoding = optional_choice("Text encoding", ENCODINGS, options.encoding, key)
        marks = {"point": "Point: 1.5", "comma": "Comma: 1,5"}
        decimal = optional_choice("Decimal mark", marks, options.decimal, key) if with_decimal else None
    missing = st.multiselect(
        "Missing values",
        options.missing,
        options.missing,
        accept_new_options=True,
        placeholder="Type any further mark, such as 999",
        help=explain("Missing values"),
        key=f"{key} missing",
    )
    return TableOptions(sheet, row, encoding, decimal, tuple(missing), options.raw_numbers)


def required_area(label: str, before: float | None, key: str, term: str) -> float:
    """It has no default, since a wrong area would pass unnoticed."""
    area = st.number_input(label, 0.0, None, before, format="%g", help=explain(term), key=f"{key} area")
    if not area:
        raise InputError("Enter the area in square metres.")
    return area
