"""The ranking: search, filters and downloads."""

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.features.prediction import FitResult
from pages.common.display import decimals_for, downloads, share_column, show_table
from pages.common.glossary import explain

ALL_LINES = "All lines"
PHENOTYPED = "Phenotyped"
NOT_PHENOTYPED = "Not phenotyped"
number = st.column_config.NumberColumn


def ranking_table(fit: FitResult, key: str) -> None:
    """Show a fit's ranking under a row of filters, with downloads of the lines shown."""
    ranking = fit.ranking
    shown = _filtered(ranking, key)
    decimals = decimals_for(ranking["gebv"])
    columns: dict = {
        "rank": number("Rank", format="%d"),
        "line": "Line",
        "family": "Family",
        "entry_type": "Type",
        "gebv": number(fit.value_name, format=decimals),
        "gebv_low": number("95% from", format=decimals),
        "gebv_high": number("to", format=decimals),
        "reliability": share_column("Reliability"),
        "reliability_within_family": number("Within family", format="%.2f", help=explain("Within family")),
    }
    if "breeding_value" in ranking:
        columns["breeding_value"] = number("Breeding value", format=decimals)
        columns["breeding_value_reliability"] = number("Reliability as a parent", format="%.2f")
    columns["phenotyped"] = "Phenotyped"
    columns["observed"] = number("Observed", format=decimals, help=explain("Observed"))
    for name in fit.class_columns:
        columns[name] = share_column(name.capitalize())
    show_table(shown, columns)
    if fit.has_breeding_values:
        st.caption(
            f"Advance lines on **{fit.value_name}**, which is how the line itself will do. Choose parents on "
            "**Breeding value**, the part that its progeny inherit."
        )
    st.caption(f"{len(shown):,} of {len(ranking):,} lines. Downloads hold the lines shown, with further columns.")
    downloads(shown, "ranking", fit.trait, fit.model)


def _filtered(ranking: pd.DataFrame, key: str) -> pd.DataFrame:
    """Draw the filters, and return the rows that pass them."""
    rows = ranking
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("Search lines", placeholder="Part of a name", key=f"{key} search").strip()
        if text:
            rows = rows[rows["line"].str.contains(text, case=False, regex=False)]

        families = sorted(set(ranking["family"]) - {""}, key=natural_order)
        if families:
            chosen = st.multiselect("Families", families, placeholder="All", key=f"{key} families")
            if chosen:
                rows = rows[rows["family"].isin(chosen)]

        which = st.selectbox("Show", (ALL_LINES, PHENOTYPED, NOT_PHENOTYPED), key=f"{key} testing")
        if which == PHENOTYPED:
            rows = rows[rows["phenotyped"]]
        elif which == NOT_PHENOTYPED:
            rows = rows[~rows["phenotyped"]]

        if ranking["reliability"].notna().any():
            least = st.number_input(
                "Least reliability",
                min_value=0.0,
                max_value=1.0,
                value=0.0,
                step=0.05,
                help=explain("Least reliability"),
                key=f"{key} least",
            )
            if least:
                rows = rows[rows["reliability"] >= least]

        top = st.number_input("Only the best", min_value=1, value=None, placeholder="All", key=f"{key} top")
        if top:
            rows = rows.head(top)
    return rows
