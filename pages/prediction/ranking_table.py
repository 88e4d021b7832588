"""The ranking: pinned checks, search, filters and downloads."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr, tr_as
from gs_core.domain.phenotypes import CHECK
from gs_core.features.prediction import FitResult, probability_title, ranking_as_read
from gs_core.store.projects import Project
from pages.common.display import decimals_for, share_column, show_table
from pages.common.downloads import downloads
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.messages import code, for_page
from pages.prediction.units import column_in_unit, unit_of

STILL_THERE = phrase("Lines that still exist")
ALL_LINES = phrase("All lines")
PHENOTYPED = phrase("Phenotyped")
NOT_PHENOTYPED = phrase("Not phenotyped")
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
    columns = _columns(fit, ranking, unit_of(project, fit))
    if len(checks) > MOST_PINNED:
        show_table(checks, columns, 180)
        show_table(others, columns)
    else:
        show_table(shown, columns)
    if len(checks):
        st.caption(for_page(Message("ranking.against_checks", count=len(checks), checks=checks["line"])))
    if fit.has_breeding_values:
        st.caption(
            tr(
                "Advance lines on **Value as a variety**, which is how the line itself will do. Choose parents on "
                "**Breeding value**, the part that its progeny inherit."
            )
        )
    st.caption(
        tr(
            "{n_shown:,} of {total:,} lines. Downloads hold the lines shown, with further columns.",
            n_shown=len(shown),
            total=len(ranking),
        )
    )
    downloads(with_class_words(shown, fit), tr("ranking"), fit.trait, fit.model)


def with_class_words(table: pd.DataFrame, fit: FitResult) -> pd.DataFrame:
    """Name in the reader's words the columns that hold the probabilities of a fit's classes."""
    return table.rename(columns={name: probability_title(name) for name in fit.class_columns})


def scale_of(project: Project, fit: FitResult, mean: float) -> str:
    """Say in Markdown what is better, and from which mean a fit's values are deviations."""
    # With z, a mean that rounds to zero has no minus sign.
    level = local_number(mean, decimals_for(fit.ranking["gebv"]).replace("%", "z"))
    if fit.ranking["gebv"].std() < 1e-6 * abs(mean):
        level = local_number(mean, ".6g")
    unit = unit_of(project, fit)
    if unit:
        level += f" {code(unit)}"
    deviations = tr("Values are deviations from the mean of {level}.", level=level)
    return f"{for_page(fit.training.target.description)} {deviations}"


def _columns(fit: FitResult, ranking: pd.DataFrame, unit: str) -> dict:
    """Give the headings and formats of those columns of the ranking that are shown."""
    decimals = decimals_for(ranking["gebv"])

    def in_unit(label: str) -> Any:
        return column_in_unit(label, unit, decimals)

    columns: dict = {
        "rank": number(tr("Rank"), format="%d"),
        "line": tr("Line"),
        "family": tr("Family"),
        "entry_type": tr("Type"),
        "gebv": in_unit(fit.value_name),
        "gebv_low": number(tr("95% from"), format=decimals),
        "gebv_high": number(tr("to"), format=decimals),
        "over_checks": in_unit(tr("Over the checks")),
        "reliability": share_column(tr("Reliability")),
        "reliability_within_family": number(tr("Within family"), format="%.2f", help=explain("Within family")),
    }
    if "breeding_value" in ranking:
        columns["breeding_value"] = in_unit(tr("Breeding value"))
        columns["breeding_value_reliability"] = number(tr("Reliability as a parent"), format="%.2f")
    if not ranking["is_available"].all():
        columns["status"] = tr("Status")
        columns["last_year"] = number(tr("Last grown"), format="%d")
    columns["phenotyped"] = tr("Phenotyped")
    columns["observed"] = in_unit(tr("Observed"))
    for name in fit.class_columns:
        columns[name] = share_column(probability_title(name).capitalize())
    if ranking["over_checks"].isna().all():
        del columns["over_checks"]
    return columns


def _filtered(ranking: pd.DataFrame, key: str) -> pd.DataFrame:
    """Draw the filters, and return the rows that pass them."""
    rows = ranking
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(tr("Search lines"), placeholder=tr("Part of a name"), key=f"{key} search").strip()
        if text:
            rows = rows[rows["line"].str.contains(text, case=False, regex=False)]

        families = sorted(set(ranking["family"]) - {""}, key=natural_order)
        if families:
            chosen = st.multiselect(
                tr("Families"), families, placeholder=tr_as("lines or families", "All"), key=f"{key} families"
            )
            if chosen:
                rows = rows[rows["family"].isin(chosen)]

        groups = [ALL_LINES, PHENOTYPED, NOT_PHENOTYPED]
        if not ranking["is_available"].all():
            groups.insert(0, STILL_THERE)
        which = st.selectbox(tr("Show"), groups, format_func=tr, key=f"{key} testing {len(groups)}")
        if which == STILL_THERE:
            rows = rows[rows["is_available"]]
        elif which == PHENOTYPED:
            rows = rows[rows["phenotyped"]]
        elif which == NOT_PHENOTYPED:
            rows = rows[~rows["phenotyped"]]

        if ranking["reliability"].notna().any():
            least = st.number_input(
                tr("Least reliability"),
                min_value=0.0,
                max_value=1.0,
                value=0.0,
                step=0.05,
                help=explain("Least reliability"),
                key=f"{key} least",
            )
            if least:
                rows = rows[rows["reliability"] >= least]

        top = st.number_input(
            tr("Only the best"),
            min_value=1,
            value=None,
            placeholder=tr_as("lines or families", "All"),
            key=f"{key} top",
        )
        if top:
            rows = rows.head(top)
    return rows
