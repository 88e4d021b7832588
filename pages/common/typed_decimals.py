"""Typed decimals, which may have a point or a comma.

A browser's box of numbers, and Streamlit's column of numbers, may take 0,5 for 5. A script mends the boxes, and a
table's decimals are edited as text. Both refuse a mark that may stand for thousands, as in 3.500.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gs_core.domain.language import reader
from gs_core.domain.messages import tr
from pages.common.scripts import call_script

DECIMAL = r"\s*(?:[-+]?[0-9]*[.,]?[0-9]+)?\s*$"
NO_THOUSANDS = r"(?!\s*[-+]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}\s*$)"


def _doubtful_mark() -> str:
    """The mark that is not the reader's decimal one, and so may stand for thousands."""
    return "." if reader().decimal_mark == "," else ","


def accept_decimal_commas() -> None:
    """Add the script that lets boxes of numbers take either mark."""
    advice = tr("Type no mark for thousands: {whole}, or else {decimal:.1f}.", whole=3500, decimal=3.5)
    call_script("decimal_commas.js", "acceptEitherMark", _doubtful_mark(), advice)


def decimal_column(label: str, *, below_thousand: bool = False) -> Any:
    """Give the settings of an editable column of decimals. If they are all `below_thousand`, no mark is doubtful."""
    no_thousands = "" if below_thousand else NO_THOUSANDS.format(mark=_doubtful_mark())
    return st.column_config.TextColumn(label, validate=f"^{no_thousands}{DECIMAL}", alignment="right")


def for_editing(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Give the table with these columns as `decimal_column` needs them."""
    return table.assign(**{column: table[column].map(_written).astype(str) for column in columns})


def _written(number: float) -> str:
    return "" if pd.isna(number) else np.format_float_positional(number, trim="-").replace(".", reader().decimal_mark)


def typed_decimal(cell: Any) -> float | None:
    """Read a cell of a `decimal_column`, which may have either mark. None if it is blank."""
    text = "" if pd.isna(cell) else str(cell).strip()
    return float(text.replace(",", ".")) if text else None
