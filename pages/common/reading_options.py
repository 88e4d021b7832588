"""The widgets that settle how a file is read."""

import re
from collections.abc import Mapping
from typing import Any

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.data import FileRef, TableOptions, sheet_of_records
from gs_core.store.projects import Project
from pages.common.glossary import explain, glossary
from pages.common.loading import sheets_of

ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": phrase("Western European"),
    "cp1250": phrase("Central European"),
    "cp1251": phrase("Cyrillic"),
    "cp1254": phrase("Turkish"),
    "mac_roman": phrase("Macintosh"),
    "gb18030": phrase("Chinese"),
    "cp932": phrase("Japanese"),
}


def optional_choice(label: str, names: Mapping[Any, str], chosen: Any, key: str, unset: str = "") -> Any:
    """Draw a select box of the values in `names`, and return the chosen one's key, or None for the `unset` option."""
    options = [None, *names]
    labels = [unset or tr("Automatic"), *names.values()]
    # A label may go on after its term, with a colon or in brackets.
    about = glossary().get(label) or glossary().get(re.split(r":| \(", label)[0])
    position = st.selectbox(
        label,
        range(len(options)),
        index=options.index(chosen) if chosen in options else 0,
        format_func=labels.__getitem__,
        key=f"{key} {label}",
        help=about,
    )
    return options[position]


def sheet_choice(project: Project, file: FileRef, options: TableOptions, key: str) -> str | None:
    """Ask which sheet of a workbook to read. None if the file has at most one, or none is chosen."""
    sheets = sheets_of(project, file)
    if len(sheets) < 2:
        return None
    placeholder = sheet_of_records(sheets) or tr("Choose a sheet")
    return optional_choice(tr("Sheet"), {sheet: sheet for sheet in sheets}, options.sheet, key, placeholder)


def table_options(options: TableOptions, sheet: str | None, key: str, *, with_decimal: bool) -> TableOptions:
    """Draw the widgets for a table's header row, encoding, decimal mark and missing values, and read them."""
    with st.container(horizontal=True):
        row = st.number_input(
            tr("Header row"),
            min_value=1,
            value=options.header_row,
            placeholder=tr("Automatic"),
            help=explain("Header row"),
            key=f"{key} row",
        )
        encodings = {name: tr(title) for name, title in ENCODINGS.items()}
        encoding = optional_choice(tr("Text encoding"), encodings, options.encoding, key)
        marks = {"point": tr("Point: 1.5"), "comma": tr("Comma: 1,5")}
        decimal = optional_choice(tr("Decimal mark"), marks, options.decimal, key) if with_decimal else None
    missing = st.multiselect(
        tr("Missing values"),
        options=options.missing,
        default=options.missing,
        accept_new_options=True,
        placeholder=tr("Type any further mark, such as 999"),
        help=explain("Missing values"),
        key=f"{key} missing",
    )
    return TableOptions(sheet, row, encoding, decimal, tuple(missing), options.raw_numbers)


def required_area(label: str, before: float | None, key: str, term: str) -> float:
    """Ask for an area in square metres, and raise InputError until one is entered.

    There is no default, since a wrong area would pass unnoticed.
    """
    area = st.number_input(label, min_value=0.0, value=before, format="%g", help=explain(term), key=f"{key} area")
    if not area:
        raise InputError(Message("area.missing"))
    return area
