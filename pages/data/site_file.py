"""One table that holds neither genotypes nor phenotypes, such as weather, a pedigree or genes, on the Data page."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.common.table_words import column_word
from gs_core.features.data import IGNORE, INPUT_KINDS, LAYOUTS, PLACE_WORDS, TITLES, UNITS, Layout, SiteFile
from gs_core.store.projects import Project
from pages.common.display import plain_table
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, cells_of
from pages.common.messages import show_error
from pages.common.reading_options import optional_choice, sheet_choice, table_options

# The roles that any number of columns may have, with the label of the widget that chooses those columns.
MULTI_COLUMN_ROLES = {
    "management": phrase("Management"),
    "other": phrase("Further variables"),
    "property": phrase("Soil properties"),
    "calls": phrase("Columns of laboratory calls"),
}
DATE_ORDERS = {"day-first": phrase("Day first: 31/05/2026"), "month-first": phrase("Month first: 05/31/2026")}
SITE_LABEL = phrase("The location or environment that this is for")
ROLE_LABELS = TITLES | {
    "bottom": phrase("Bottom"),
    "chromosome": phrase("Chromosome"),
    "cross": phrase("Cross"),
    "cross-type": phrase("Cross type"),
    "cycle": phrase("Cycle"),
    "date": phrase("Date"),
    "day": phrase("Day"),
    "day-of-year": phrase("Day of year"),
    "depth": phrase("Depth"),
    "environment": phrase("Environment"),
    "father": phrase("Father"),
    "favourable-allele": phrase("Favourable allele"),
    "gene": phrase("Gene"),
    "genetic-position": phrase("Genetic position"),
    "harvest": phrase("Harvest"),
    "hour": phrase("Hour"),
    "latitude": phrase("Latitude"),
    "line": phrase("Line"),
    "location": phrase("Location"),
    "longitude": phrase("Longitude"),
    "marker": phrase("Marker"),
    "month": phrase("Month"),
    "mother": phrase("Mother"),
    "planting": phrase("Planting"),
    "position": phrase("Position"),
    "previous-harvest": phrase("Previous harvest"),
    "remark": phrase("Remark"),
    "top": phrase("Top"),
    "trait": phrase("Trait"),
    "year": phrase("Year"),
}
ROLES_PER_ROW = 5
PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 50


def site_file(project: Project, kind: str, entry: SiteFile, key: str) -> tuple[SiteFile, bool]:
    """Draw a table's reading options, and its preview or the error that stops it from being read.

    Returns the entry with the options that the widgets now show, and whether the file can be read with those options.
    """
    options = entry.options
    sheet = sheet_choice(project, entry.file, options.table, key)
    preview_area = st.container()
    options_area = st.expander(tr("Columns and reading options"))
    try:
        with options_area:
            # The roles are shown first but drawn last, since the reading options decide which columns there are.
            roles_area = st.container()
            dates = None
            if INPUT_KINDS[kind].has_dates:
                orders = {order: tr(title) for order, title in DATE_ORDERS.items()}
                dates = optional_choice(tr("Dates"), orders, options.dates, key)
            options = replace(options, table=table_options(options.table, sheet, key, with_decimal=True), dates=dates)
        if kind in LAYOUTS:
            layout = LAYOUTS[kind]
            with roles_area:
                cells = cells_of(project, entry.file, options.table, kind)
                roles = _choose_roles(cells, layout, options.roles, f"{key} {content_key(list(cells))}")
            options = replace(options, roles=roles)
            if kind == "weather" and (options.place or not _has_site_column(layout.roles(cells, roles))):
                with preview_area:
                    options = replace(options, place=_ask_site(options.place, key))
        reading = RememberedFiles(project).site_table(kind, SiteFile(entry.file, options))
    except InputError as error:
        with preview_area:
            show_error(error)
        return SiteFile(entry.file, options), False
    with preview_area:
        _show_preview(kind, reading.rows, reading.by, reading.roles)
    return SiteFile(entry.file, options), True


def _has_site_column(roles: dict[str, str]) -> bool:
    """Whether some column names the location or the environment of each row."""
    return any(role in PLACE_WORDS for role in roles.values())


def _ask_site(saved: str | None, key: str) -> str | None:
    """Ask which location or environment a weather file is for. Returns None if the answer is left blank."""
    name = st.text_input(
        tr(SITE_LABEL), saved or "", help=explain(SITE_LABEL), key=f"{key} place", placeholder=tr("Automatic")
    )
    return name.strip() or None


def _show_preview(kind: str, rows: pd.DataFrame, indexed_by: str, roles: dict[str, str]) -> None:
    """Show a one-line summary of the table that was read, and its first rows and columns."""
    summary = [_count_in_words(rows.index.nunique(), indexed_by)]
    shown = rows.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    columns: dict[str, Any] = {}
    if kind in ("environments", "map", "pedigree") or indexed_by == "gene":
        columns = {name: column_word(name) for name in shown if column_word(name) != name}
    if kind == "weather":
        summary.append(tr("{first:%Y-%m-%d} to {last:%Y-%m-%d}", first=rows["date"].min(), last=rows["date"].max()))
        titles = {role: f"{tr(TITLES[role])} ({unit})" for role, unit in UNITS.items()}
        shown = shown.round(dict.fromkeys(shown.columns.drop("date"), 2)).rename(columns=titles)
    unused = [column for column, role in roles.items() if role == IGNORE]
    if unused:
        summary.append(tr("not used: {columns:commas}", columns=unused))
    st.text(" · ".join(summary))
    columns |= {name: st.column_config.DateColumn(column_word(name), format="iso8601") for name in ("date", "start")}
    plain_table(
        shown.rename_axis(column_word(indexed_by)).rename(columns={role: tr(title) for role, title in TITLES.items()}),
        hide_index=not any(shown.index),
        height=177,
        placeholder=tr("missing"),
        column_config=columns,
    )


def _count_in_words(count: int, indexed_by: str) -> str:
    """Say how many different things a table's rows are about."""
    return {
        "environment": tr_count("{count:,} environment", "{count:,} environments", count),
        "gene": tr_count("{count:,} gene", "{count:,} genes", count),
        "line": tr_count("{count:,} line", "{count:,} lines", count),
        "location": tr_count("{count:,} location", "{count:,} locations", count),
        "marker": tr_count("{count:,} marker", "{count:,} markers", count),
        "row": tr_count("{count:,} row", "{count:,} rows", count),
    }[indexed_by]


def _choose_roles(cells: pd.DataFrame, layout: Layout, saved: dict[str, str], key: str) -> dict[str, str]:
    """Draw the widgets for the columns' roles, and return the role of each column.

    If the choices equal the automatic proposal, the result is empty, so that merely opening the page changes no
    setting. Raises InputError if one column is chosen for two roles.
    """
    current = layout.roles(cells, saved)
    column_by_role = _choose_single_columns(list(layout.words), current, key)
    chosen = {column: role for role, column in column_by_role.items()}
    if layout.rest in MULTI_COLUMN_ROLES:
        free = [column for column in cells if column not in chosen]
        default = [column for column in free if current[column] == layout.rest]
        label = tr(MULTI_COLUMN_ROLES[layout.rest])
        picked = st.multiselect(label, free, default, wrap=True, key=f"{key} rest {free}")
        chosen |= dict.fromkeys(picked, layout.rest)
    chosen_twice = [column for column, n_roles in Counter(column_by_role.values()).items() if n_roles > 1]
    if chosen_twice:
        raise InputError(Message("roles.column_twice", columns=chosen_twice))
    roles = {column: chosen.get(column, IGNORE) for column in cells}
    return {} if roles == layout.roles(cells, {}) else roles


def _choose_single_columns(roles: list[str], current: dict[str, str], key: str) -> dict[str, str]:
    """Draw a select box for each role that takes one column, and return the column of each role that was given one.

    `current` has the present role of every column.
    """
    columns = {column: column for column in current}
    column_by_role = {}
    for start in range(0, len(roles), ROLES_PER_ROW):
        for slot, role in zip(st.columns(ROLES_PER_ROW), roles[start:], strict=False):
            label = tr(ROLE_LABELS[role])
            default = next((column for column in current if current[column] == role), None)
            with slot:
                column = optional_choice(label, columns, default, key, tr("(none)"))
            if column:
                column_by_role[role] = column
    return column_by_role
