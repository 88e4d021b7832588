"""The entries' values over all trials: for one trait, and for all traits of a job side by side."""

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import tr
from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import AVAILABLE
from gs_core.features.trials import (
    OVER_CHECKS,
    VALUE,
    CombinedSummary,
    TrialsResult,
    all_traits_headings,
    all_traits_table,
    entries_as_read,
)
from gs_core.store.projects import Project
from pages.common.display import decimals_for, share_column, show_table
from pages.common.downloads import downloads
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.messages import code
from pages.trials.units import unit_of

number = st.column_config.NumberColumn


def entries_view(project: Project, result: TrialsResult, key: str) -> None:
    """Show the entries' BLUPs and BLUEs of one trait over all trials."""
    summary = result.summary
    if isinstance(summary, CombinedSummary):
        facts = facts_of(project)
        entries = entries_as_read(result, dataset_of(project, summary.spec.data.records_only), facts)
        mean = local_number(summary.mean, ".5g")
        unit = unit_of(project, result)
        if unit:
            mean += f" {code(unit)}"
        places = decimals_for(entries["blue"])
        st.caption(
            tr(
                "A BLUE is an entry's mean, corrected for the field. A BLUP is its deviation from the candidates' "
                "mean of {mean}, shrunk by how little is known of it. Select on BLUPs. Checks and parents have "
                "BLUEs only. Checks come first, and then the best for the trait's direction.",
                mean=mean,
            )
        )
        columns = _labels() | {
            "blup": number("BLUP", format=places),
            "over_checks": number(tr("Over the checks"), format=places),
            "reliability": share_column(tr("Reliability")),
            "blue": number("BLUE", format=places),
            "se": number(tr("Standard error"), format=places),
            "weight": number(tr("Weight"), format="%.3g", help=explain("Weight of a BLUE")),
            "trials": tr("Trials"),
            "plots": tr("Plots"),
        }
        if entries["group"].max() > 1:
            columns["group"] = tr("Group of trials")
        show_table(_searched(entries, key), columns | _status_columns(entries), lines=["entry"])
        downloads(entries, tr("entries"), summary.trait)
    downloads(result.trial_entries, tr("entries by trial"), summary.trait)


def all_traits_view(project: Project, result: TrialsResult, key: str) -> None:
    """Show every entry's value of every trait of a job, or its difference from the checks."""
    table = all_traits_table(result, dataset_of(project, result.summary.spec.data.records_only), facts_of(project))
    st.caption(
        tr(
            "A candidate's value is its BLUP plus the candidates' mean, and a check's is its BLUE. The download also "
            "has the reliabilities."
        )
    )
    has_checks = table[[OVER_CHECKS + trait for trait in result.by_trait]].notna().any(axis=None)
    against_checks = has_checks and st.toggle(tr("As differences from the checks"), help=explain("Over the checks"))
    prefix = OVER_CHECKS if against_checks else VALUE
    columns = {prefix + trait: number(trait, format=decimals_for(table[VALUE + trait])) for trait in result.by_trait}
    show_table(_searched(table, key), _labels() | columns | _status_columns(table), lines=["entry"])
    downloads(table.rename(columns=all_traits_headings(result)), tr("all traits"))


def _labels() -> dict[str, str]:
    return {"entry": tr("Entry"), "family": tr("Family"), "entry_type": tr("Type")}


def _searched(entries: pd.DataFrame, key: str) -> pd.DataFrame:
    """Draw a search field and, if some entries are gone, a switch that hides those. Give the entries that pass."""
    is_wanted = entries["status"].isin(AVAILABLE) | (entries["entry_type"] == CHECK)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(
            tr("Search entries"), placeholder=tr("Part of a name"), key=f"{key} search", width=400
        ).strip()
        if not is_wanted.all() and st.toggle(tr("Lines that still exist"), value=True, help=explain("Status")):
            entries = entries[is_wanted]
    return entries[entries["entry"].str.contains(text, case=False, regex=False)]


def _status_columns(entries: pd.DataFrame) -> dict:
    """Give the columns of status and last year, unless all entries have one status."""
    if entries["status"].nunique() < 2:
        return {}
    return {"status": tr("Status"), "last_year": number(tr("Last grown"), format="%d")}
