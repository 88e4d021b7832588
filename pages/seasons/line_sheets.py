"""Tables of lines, which at first show only those that are still in trials."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.seasons import SeasonsResult, of_latest_year


def lines_to_show(sheet: pd.DataFrame, result: SeasonsResult, key: str) -> pd.DataFrame:
    """Ask whether to show the lines of the latest year or all, if those differ, and return their rows."""
    latest = of_latest_year(sheet, result)
    if len(latest) == len(sheet):
        return sheet
    options = (tr("Lines of {year}", year=result.lines["last_year"].max()), tr("All lines"))
    chosen = st.radio(tr("Show"), options, horizontal=True, key=f"seasons {key} show")
    return latest if chosen == options[0] else sheet
