"""Decimals that are typed by a reader who writes a decimal comma.

Streamlit's column of numbers takes a pasted 0,5 for 5. Such a reader therefore edits text, which is read here.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gs_core.domain.language import reader
from pages.common.routes import ASSETS

DECIMAL = r"\s*(?:[-+]?[0-9]*[.,]?[0-9]+)?\s*$"
# In 3.500 the point may mark thousands.
NO_DOUBTFUL_POINT = r"(?!\s*[-+]?[1-9][0-9]{0,2}\.[0-9]{3}\s*$)"


def _writes_a_comma() -> bool:
    return reader().decimal_mark == ","


def accept_decimal_commas() -> None:
    """Add the script that lets boxes of numbers take either mark. A browser in English would make 5 of a typed 0,5."""
    if _writes_a_comma():
        script = (ASSETS / "decimal_commas.js").read_text(encoding="utf-8")
        st.sidebar.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def decimal_column(label: str, number_format: str | None = None, limit: float | None = None) -> Any:
    """Give the settings of an editable column of decimals. One with a `limit` to their size holds no thousands."""
    if _writes_a_comma():
        pattern = f"^{DECIMAL}" if limit else f"^{NO_DOUBTFUL_POINT}{DECIMAL}"
        return st.column_config.TextColumn(label, validate=pattern, alignment="right")
    return st.column_config.NumberColumn(label, format=number_format, min_value=limit and -limit, max_value=limit)


def for_editing(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Give the table with these columns as `decimal_column` needs them."""
    if not _writes_a_comma():
        return table
    return table.assign(**{column: table[column].map(_written).astype(str) for column in columns})


def _written(number: float) -> str:
    return "" if pd.isna(number) else np.format_float_positional(number, trim="-").replace(".", ",")


def typed_decimal(cell: Any) -> float | None:
    """Read a cell of a `decimal_column`, which may have either mark. None if it is blank."""
    text = "" if pd.isna(cell) else str(cell).strip()
    return float(text.replace(",", ".")) if text else None
