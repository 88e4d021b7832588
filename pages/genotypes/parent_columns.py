"""The columns of the tables of parents."""

import streamlit as st

PARENT_COLUMNS = ("mother", "father", "recorded_mother", "recorded_father", "next_mother", "next_father")
LINE_COLUMNS = {
    "line": "Line",
    "verdict": "Recorded parents",
    "finding": "Finding",
    "recorded_mother": "Recorded mother",
    "recorded_father": "Recorded father",
    "recorded_error": st.column_config.NumberColumn("Errors as recorded", format="percent", step=0.001),
    "mother": "Likeliest mother",
    "father": "Likeliest father",
    "error": st.column_config.NumberColumn("Mendelian errors", format="percent", step=0.001),
    "margin": st.column_config.NumberColumn("Margin (LOD)", format="%.1f"),
    "confident": "Confident",
    "cross": "Kind of offspring",
    "next_mother": "Runner-up mother",
    "next_father": "Runner-up father",
}
