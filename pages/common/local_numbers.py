"""Makes a table's decimals follow the reader's locale, since a format such as `%.2f` always draws a point.

Streamlit's format "localized" takes its marks from the browser, which `frame_words.py` has told the reader's locale.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number, reader
from gs_core.features.common.spreadsheets import AS_ROUNDED

PRINTF = re.compile(r"%\+?(?:\.(?P<digits>\d+))?(?P<kind>[feg])")
# Streamlit's, for a column without a format.
USUAL_DECIMALS = 4
MOST_DECIMALS = 10


def with_local_numbers(
    table: pd.DataFrame, columns: Mapping[str, Any] | None = None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Give a table to draw and the settings of its columns, with their decimals changed to suit the reader."""
    settings = dict(columns or {})
    if reader().decimal_mark == ".":
        return table, settings
    cells = table.copy(deep=False)
    for name, values in table.select_dtypes("float").items():
        given = settings.get(name, str(name))
        if given is None:
            continue
        column: Any = {"label": given} if isinstance(given, str) else given
        kind: Any = column.get("type_config") or st.column_config.NumberColumn()["type_config"]
        if kind.get("format") == f"%{AS_ROUNDED}":
            # One count of decimals for them all would pad the large ones with zeros that were never measured.
            cells[name] = values.map(lambda cell: local_number(cell, AS_ROUNDED), na_action="ignore").astype("str")
            settings[name] = {**column, "alignment": "right", "type_config": {"type": "text"}}
        elif kind["type"] in ("number", "progress"):
            cells[name], local = _in_local_format(kind.get("format"), values)
            settings[name] = {**column, "type_config": {**kind, **local}}
    return cells, settings


def _in_local_format(printf: str | None, values: pd.Series) -> tuple[pd.Series, dict[str, Any]]:
    """Give the values to draw, with the format and the step that show as many decimals as `printf` would, if any."""
    sizes = values[(values != 0) & (values.abs() < math.inf)].abs()
    if printf is None:
        places = _decimals_in_use(sizes, USUAL_DECIMALS)
    elif (asked := PRINTF.match(printf)) is None:
        return values, {}
    elif asked["kind"] == "e":
        return values, {"format": "scientific"}
    elif asked["kind"] == "f":
        places = int(asked["digits"] or 6)
    else:
        n_whole_digits = math.floor(math.log10(sizes.max())) + 1 if len(sizes) else 0
        places = _decimals_in_use(sizes, int(asked["digits"] or 6) - n_whole_digits)
    # Whole numbers, such as years, need no mark at all.
    if places == 0 and sizes.equals(sizes.round()):
        return values, {}
    # Streamlit would cut the values off at the step.
    return values.astype(float).round(places), {"format": "localized", "step": 10.0**-places}


def _decimals_in_use(sizes: pd.Series, wanted: int) -> int:
    """Give the decimals `wanted`, or more if a small value would look like zero, without those that are all zeros."""
    if sizes.empty:
        return 0
    # Anything smaller is what rounding has left of a zero.
    smallest = sizes[sizes > 1e-9 * sizes.max()].min()
    places = min(max(wanted, -math.floor(math.log10(smallest)), 0), MOST_DECIMALS)
    while places and sizes.round(places - 1).equals(sizes.round(places)):
        places -= 1
    return places
