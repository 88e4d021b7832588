"""The columns of the tables of parents."""

from typing import Any

import streamlit as st

from gs_core.domain.messages import tr

PARENT_COLUMNS = ("mother", "father", "recorded_mother", "recorded_father", "next_mother", "next_father")


def finding_columns() -> dict[str, Any]:
    """Give the settings of the columns that say what was found of each line."""
    return {
        "line": tr("Line"),
        "verdict": tr("Recorded parents"),
        "finding": tr("Finding"),
        "recorded_mother": tr("Recorded mother"),
        "recorded_father": tr("Recorded father"),
        "recorded_error": st.column_config.NumberColumn(tr("Errors as recorded"), format="percent", step=0.001),
        "mother": tr("Likeliest mother"),
        "father": tr("Likeliest father"),
        "error": st.column_config.NumberColumn(tr("Mendelian errors"), format="percent", step=0.001),
        "margin": st.column_config.NumberColumn(tr("Margin (LOD)"), format="%.1f"),
        "confident": tr("Confident"),
        "cross": tr("Kind of offspring"),
        "next_mother": tr("Runner-up mother"),
        "next_father": tr("Runner-up father"),
    }
