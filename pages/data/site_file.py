"""One table of environments, weather or soil, a map, a pedigree or a relationship matrix, on the Data page."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, counted
from gs_core.domain.plain import content_key
from gs_core.features.data import IGNORE, INPUT_KINDS, LAYOUTS, PLACE_WORDS, TITLES, UNITS, Layout, SiteFile
from gs_core.store.projects import Project
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, cells_of
from pages.common.messages import show_error
from pages.common.reading_options import optional_choice, sheet_choice, table_options

REST = {"management": "Management", "other": "Further variables", "property": "Soil properties"}
ORDERS = {"day-first": "Day first: 31/05/2026", "month-first": "Month first: 05/31/2026"}
IN_A_ROW = 5
PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 50


def site_file(project: Project, kind: str, entry: SiteFile, key: str) -> tuple[SiteFile, bool]:
    """Draw a table's options and preview. Give the entry as it is now set, and whether it can be read."""
    options = entry.options
    sheet = sheet_choice(project, entry.file, options.table, key)
    body = st.container()
    box = st.expander("Columns and reading options")
    try:
        with box:
            roles_place = st.container()
            dates = optional_choice("Dates", ORDERS, options.dates, key) if INPUT_KINDS[kind].has_dates else None
            options = replace(options, table=table_options(options.table, sheet, key, with_decimal=True), dates=dates)
        with roles_place:
            if kind in LAYOUTS:
                cells = cells_of(project, entry.file, options.table, kind)
                roles = _roles(cells, LAYOUTS[kind], options.roles, f"{key} {content_key(list(cells))}")
                options = replace(options, roles=roles)
        if kind == "weather" and (options.place or not PLACE_WORDS.keys() & LAYOUTS[kind].roles(cells, roles).values()):
            place = body.text_input(
                "The location or environment that this is for",
                options.place or "",
                help=explain("The location or environment that this is for"),
                key=f"{key} place",
                placeholder="Automatic",
            )
            options = replace(options, place=place.strip() or None)
        reading = RememberedFiles(project).site_table(kind, SiteFile(entry.file, options))
    except InputError as error:
        with body:
            show_error(error)
        return SiteFile(entry.file, options), False
    unused = [column for column, role in reading.roles.items() if role == IGNORE]
    facts = [counted(reading.rows.index.nunique(), reading.by)]
    shown = reading.rows.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    if kind == "weather":
        facts.append(f"{reading.rows['date'].min():%Y-%m-%d} to {reading.rows['date'].max():%Y-%m-%d}")
        titles = {role: f"{TITLES[role]} ({unit})" for role, unit in UNITS.items()}
        shown = shown.round(dict.fromkeys(shown.columns.drop("date"), 2)).rename(columns=titles)
    if unused:
        facts.append(f"not used: {', '.join(unused)}")
    body.text(" · ".join(facts))
    body.dataframe(
        shown.rename_axis(reading.by).rename(columns=TITLES),
        hide_index=not any(shown.index),
        height=177,
        placeholder="missing",
        column_config=dict.fromkeys(("date", "start"), st.column_config.DateColumn(format="iso8601")),
    )
    return SiteFile(entry.file, options), True


def _roles(cells: pd.DataFrame, layout: Layout, before: dict[str, str], key: str) -> dict[str, str]:
    """Draw the widgets for the columns' roles. If they equal the proposal none is given, so looking changes nothing."""
    roles = layout.roles(cells, before)
    columns = {column: column for column in cells}
    given = {}
    single = list(layout.words)
    for start in range(0, len(single), IN_A_ROW):
        for place, role in zip(st.columns(IN_A_ROW), single[start:], strict=False):
            with place:
                label = TITLES.get(role, role.replace("-", " ").capitalize())
                now = [column for column in roles if roles[column] == role]
                column = optional_choice(label, columns, next(iter(now), None), key, "(none)")
                if column:
                    given[column] = role
    if layout.rest in REST:
        free = [column for column in columns if column not in given]
        usual = [column for column in free if roles[column] == layout.rest]
        given |= dict.fromkeys(
            st.multiselect(REST[layout.rest], free, usual, wrap=True, key=f"{key} rest {free}"), layout.rest
        )
    chosen = {column: given.get(column, IGNORE) for column in columns}
    return {} if chosen == layout.roles(cells, {}) else chosen
