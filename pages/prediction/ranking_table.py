"""The ranking: pinned checks, search, filters and downloads."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import unit_in_run
from gs_core.features.prediction import FitResult, ranking_as_read
from gs_core.features.trials import fitted_unit
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, share_column, show_table
from pages.common.facts import facts_of
from pages.common.glossary import GLOSSARY, explain
from pages.common.loading import dataset_of
from pages.common.messages import code, for_page

STILL_THERE = "Lines that still exist"
ALL_LINES = "All lines"
PHENOTYPED = "Phenotyped"
NOT_PHENOTYPED = "Not phenotyped"
# More checks than this would push the ranking off the screen, so they get a table of their own.
MOST_PINNED = 6
number = st.column_config.NumberColumn


def ranking_of(project: Project, fit: FitResult) -> pd.DataFrame:
    """Give a fit's ranking with the project's checks and statuses."""
    return ranking_as_read(fit, dataset_of(project, fit.run.summary.spec.data.records_only), facts_of(project))


def ranking_table(project: Project, fit: FitResult, key: str) -> None:
    """Show a fit's ranking under its checks and a row of filters, with downloads of the lines shown."""
    ranking = ranking_of(project, fit)
    is_check = ranking["entry_type"] == CHECK
    checks = ranking[is_check]
    others = _filtered(ranking[~is_check], key)
    shown = pd.concat([checks, others]).drop(columns="is_available")
    if checks.empty:
        shown = shown.drop(columns="over_checks")
    columns = _columns(fit, ranking, _unit_of(project, fit))
    if len(checks) > MOST_PINNED:
        show_table(checks, columns, 180)
        show_table(others, columns)
    else:
        show_table(shown, columns)
    if len(checks):
        st.caption(for_page(Message("ranking.against_checks", count=len(checks), checks=checks["line"])))
    if fit.has_breeding_values:
        st.caption(
            f"Advance lines on **{fit.value_name}**, which is how the line itself will do. Choose parents on "
            "**Breeding value**, the part that its progeny inherit."
        )
    st.caption(f"{len(shown):,} of {len(ranking):,} lines. Downloads hold the lines shown, with further columns.")
    downloads(shown, "ranking", fit.trait, fit.model)


def _unit_of(project: Project, fit: FitResult) -> str:
    """Give the unit of a fit's values. "" if it is not known."""
    spec = fit.run.summary.spec
    return fitted_unit(unit_in_run(facts_of(project), spec.data, fit.trait), spec.adjustments.get(fit.trait))


def scale_of(project: Project, fit: FitResult, mean: float) -> str:
    """Say in Markdown what is better, and from which mean a fit's values are deviations."""
    # With z, a mean that rounds to zero has no minus sign.
    level = format(mean, decimals_for(fit.ranking["gebv"]).replace("%", "z"))
    unit = _unit_of(project, fit)
    if unit:
        level += f" {code(unit)}"
    return f"{for_page(fit.training.target.description)} Values are deviations from the mean of {level}."


def _columns(fit: FitResult, ranking: pd.DataFrame, unit: str) -> dict:
    """Give the headings and formats of those columns of the ranking that are shown."""
    decimals = decimals_for(ranking["gebv"])

    def in_unit(term: str) -> Any:
        return number(f"{term} ({unit})" if unit else term, format=decimals, help=GLOSSARY.get(term))

    columns: dict = {
        "rank": number("Rank", format="%d"),
        "line": "Line",
        "family": "Family",
        "entry_type": "Type",
        "gebv": in_unit(fit.value_name),
        "gebv_low": number("95% from", format=decimals),
        "gebv_high": number("to", format=decimals),
        "over_checks": in_unit("Over the checks"),
        "reliability": share_column("Reliability"),
        "reliability_within_family": number("Within family", format="%.2f", help=explain("Within family")),
    }
    if "breeding_value" in ranking:
        columns["breeding_value"] = in_unit("Breeding value")
        columns["breeding_value_reliability"] = number("Reliability as a parent", format="%.2f")
    if not ranking["is_available"].all():
        columns["status"] = "Status"
        columns["last_year"] = number("Last grown", format="%d")
    columns["phenotyped"] = "Phenotyped"
    columns["observed"] = in_unit("Observed")
    for name in fit.class_columns:
        columns[name] = share_column(name.capitalize())
    if ranking["over_checks"].isna().all():
        del columns["over_checks"]
    return columns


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

        groups = [ALL_LINES, PHENOTYPED, NOT_PHENOTYPED]
        if not ranking["is_available"].all():
            groups.insert(0, STILL_THERE)
        which = st.selectbox("Show", groups, key=f"{key} testing {len(groups)}")
        if which == STILL_THERE:
            rows = rows[rows["is_available"]]
        elif which == PHENOTYPED:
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
