"""Makes a table's decimals follow the reader's locale, since a format such as `%.2f` always draws a point.

Streamlit's format "localized" takes its marks from the browser, which `frame_words.py` has told the reader's locale.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.language import reader

PRINTF = re.compile(r"%\+?(?:\.(?P<digits>\d+))?(?P<kind>[feg])")
MOST_DECIMALS = 10


def with_local_numbers(table: pd.DataFrame, columns: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Give the settings of a table's columns, with those that hold decimals changed to suit the reader."""
    settings = dict(columns or {})
    if reader().decimal_mark == ".":
        return settings
    for name, values in table.select_dtypes("float").items():
        given = settings.get(name, str(name))
        if given is None:
            continue
        column: Any = {"label": given} if isinstance(given, str) else given
        kind: Any = column.get("type_config") or st.column_config.NumberColumn()["type_config"]
        if kind["type"] in ("number", "progress"):
            settings[name] = {**column, "type_config": {**kind, **_local_format(kind.get("format"), values)}}
    return settings


def _local_format(printf: str | None, values: pd.Series) -> dict[str, Any]:
    """Give the format and the step that show as many decimals as `printf` would, or nothing if there are none."""
    finite = values[values.abs() < math.inf]
    asked = PRINTF.match(printf or "%.4g")
    if asked is None:
        return {}
    if asked["kind"] == "e":
        return {"format": "scientific"}
    digits = int(asked["digits"] or 6)
    places = digits if asked["kind"] == "f" else _decimals_needed(finite, digits)
    return {"format": "localized", "step": 10.0**-places} if places else {}


def _decimals_needed(values: pd.Series, digits: int) -> int:
    """Count the decimals that give the largest value so many digits, and the usual one two, without idle zeros."""
    sizes = values[values != 0].abs()
    if sizes.empty:
        return 0
    for_largest = digits - 1 - math.floor(math.log10(sizes.max()))
    for_usual = 1 - math.floor(math.log10(sizes.median()))
    places = min(max(for_largest, for_usual, 0), MOST_DECIMALS)
    while places and sizes.round(places - 1).equals(sizes.round(places)):
        places -= 1
    return places
