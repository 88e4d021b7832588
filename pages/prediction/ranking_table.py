"""The ranking: search, filters and downloads."""

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.features.prediction import probability_columns
from pages.common.display import decimals_for, downloads, share_column, show_table
from pages.common.glossary import explain

TESTING = ("All lines", "Phenotyped", "Not phenotyped")


def ranking_table(ranking: pd.DataFrame, value_label: str, key: str) -> None:
    shown, places = _filtered(ranking, key), decimals_for(ranking["gebv"])
    number = st.column_config.NumberColumn
    columns: dict = {
        "rank": number("Rank", format="%d"),
        "line": "Line",
        "family": "Family",
        "entry_type": "Type",
        "gebv": number(value_label, format=places),
        "gebv_low": number("95% from", format=places),
        "gebv_high": number("to", format=places),
        "reliability": share_column("Reliability"),
        "reliability_within_family": number("Within family", format="%.2f", help=explain("Within family")),
    }
    if "breeding_value" in ranking:
        columns["breeding_value"] = number("Breeding value", format=places)
        columns["breeding_value_reliability"] = number("Reliability as a parent", format="%.2f")
    columns["phenotyped"] = "Phenotyped"
    columns["observed"] = number("Observed", format=places, help=explain("Observed"))
    classes = [name for name in probability_columns(ranking) if ranking[name].notna().any()]
    columns |= {name: share_column(name.capitalize()) for name in classes}
    show_table(shown, columns)
    if "breeding_value" in ranking and ranking["breeding_value"].notna().any():
        st.caption(
            f"Advance lines on **{value_label}**, which is how the line itself will do. Choose parents on "
            "**Breeding value**, the part that its progeny inherit."
        )
    st.caption(f"{len(shown):,} of {len(ranking):,} lines. Downloads hold the lines shown, with further columns.")
    downloads(shown, "ranking", ranking["trait"].iloc[0], ranking["model"].iloc[0])


def _filtered(ranking: pd.DataFrame, key: str) -> pd.DataFrame:
    rows = ranking
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if text := st.text_input("Search lines", placeholder="Part of a name", key=f"{key} search").strip():
            rows = rows[rows["line"].str.contains(text, case=False, regex=False)]
        families = sorted(set(ranking["family"]) - {""}, key=natural_order)
        if families and (chosen := st.multiselect("Families", families, placeholder="All", key=f"{key} families")):
            rows = rows[rows["family"].isin(chosen)]
        if (testing := st.selectbox("Show", TESTING, key=f"{key} testing")) != TESTING[0]:
            rows = rows[rows["phenotyped"] == (testing == TESTING[1])]
        if ranking["reliability"].notna().any():
            least = st.number_input(
                "Least reliability", 0.0, 1.0, 0.0, 0.05, help=explain("Least reliability"), key=f"{key} least"
            )
            rows = rows[rows["reliability"] >= least] if least else rows
        if top := st.number_input("Only the best", 1, None, None, placeholder="All", key=f"{key} top"):
            rows = rows.head(top)
    return rows
