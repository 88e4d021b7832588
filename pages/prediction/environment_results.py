"""A run's lines across environments: rankings by place, stability, and who wins where."""

from functools import partial

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.features.prediction import EnvironmentReport, FitResult, under_checks
from gs_core.features.prediction.environment_figures import gge_biplot, stability_plot
from gs_core.store.projects import Project
from pages.common.display import decimals_for, open_tab, plot, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.prediction.ranking_table import STILL_THERE, ranking_of
from pages.prediction.units import column_in_unit, unit_of


def environment_results(project: Project, fit: FitResult, key: str) -> None:
    """Show a tab for each view across environments that this fit has the data for."""
    report = EnvironmentReport(fit)
    ranking = ranking_of(project, fit)
    unit = unit_of(project, fit)
    views = {phrase("Chosen environments"): partial(_chosen_environments, report, ranking, fit.trait, unit, key)}
    if len(report.sites):
        views[phrase("A site next year")] = partial(_site_next_year, report, ranking, fit.trait, unit, key)
    if len(report.stability):
        views[phrase("Stability")] = partial(_stability, report, fit.trait, unit)
    if report.has_biplot:
        views[phrase("Who wins where")] = partial(_who_wins_where, report, unit)
    name, tab = open_tab(list(views), "environments tab")
    with tab:
        views[name]()


def _show_under_checks(table: pd.DataFrame, columns: dict, ranking: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Show these columns of a table of lines, with the checks first, and return the rows shown."""
    has_former_lines = not ranking["is_available"].all()
    only_available = has_former_lines and st.toggle(tr(STILL_THERE), value=True, help=explain("Status"))
    table = under_checks(table, ranking, only_available=only_available)
    further = {
        "over_checks": column_in_unit(tr("Over the checks"), unit, decimals_for(table["gebv"])),
        "entry_type": tr("Type"),
    }
    if has_former_lines:
        further["status"] = tr("Status")
    show_table(table, columns | further)
    return table


def _chosen_environments(report: EnvironmentReport, ranking: pd.DataFrame, trait: str, unit: str, key: str) -> None:
    names = list(report.is_tested)
    picked = st.multiselect(
        tr("Environments"),
        names,
        default=names[:1],
        format_func=lambda name: name if report.is_tested[name] else tr("{environment} (untested)", environment=name),
        placeholder=tr("All tested"),
        wrap=True,
        key=f"{key} places",
    )
    chosen = picked or report.tested_environments
    table = report.ranking_in(chosen)
    decimals = decimals_for(table["gebv"])
    columns = {"rank": tr("Rank"), "line": tr("Line"), "gebv": column_in_unit(tr("Genetic value"), unit, decimals)}
    if len(chosen) > 1:
        columns["low"] = column_in_unit(tr("Lowest"), unit, decimals)
        columns["high"] = column_in_unit(tr("Highest"), unit, decimals)
    table = _show_under_checks(table, columns, ranking, unit)
    st.caption(
        tr(
            "Deviations from the training lines' mean in each environment, averaged over those chosen. To rank for "
            "an untested site or year, list it among the environments on the Data page, with its weather, and train "
            "again."
        )
    )
    downloads(table, tr("this ranking"), trait, *chosen[:3])
    downloads(report.cells, tr("every environment"), trait)


def _site_next_year(report: EnvironmentReport, ranking: pd.DataFrame, trait: str, unit: str, key: str) -> None:
    location = st.selectbox(tr("Location"), report.locations, key=f"{key} site", width=400)
    table = report.ranking_at(location)
    decimals = decimals_for(table["gebv"])
    columns = {
        "rank": tr("Rank"),
        "line": tr("Line"),
        "gebv": column_in_unit(tr("Mean over seasons"), unit, decimals),
        "sd": column_in_unit(tr("Spread (SD)"), unit, decimals),
        "low": column_in_unit(tr("Lowest"), unit, decimals),
        "high": column_in_unit(tr("Highest"), unit, decimals),
    }
    table = _show_under_checks(table, columns, ranking, unit)
    st.caption(
        tr(
            "Next year's weather is unknown, so each line is predicted under the {seasons} seasons on record here. "
            "The spread is the weather's part alone, and not the error of the prediction.",
            seasons=table["seasons"].max(),
        )
    )
    downloads(table, tr("site ranking"), trait, location)


def _stability(report: EnvironmentReport, trait: str, unit: str) -> None:
    plot(stability_plot(report.stability, trait, unit), "stability")
    st.caption(
        tr(
            "Finlay and Wilkinson's regression, on predicted values. A line with a slope above 1 gains more than "
            "others as an environment's mean rises; one below 1 changes less."
        )
    )
    downloads(report.stability, tr("stability"), trait)


def _who_wins_where(report: EnvironmentReport, unit: str) -> None:
    left, right = st.columns([3, 2])
    with left:
        plot(gge_biplot(report.biplot()), "gge_biplot")
    with right:
        lead = column_in_unit(tr("Lead"), unit, decimals_for(report.cells["gebv"]), explain("Lead"))
        columns = {"environment": tr("Environment"), "best": tr("Best"), "next": tr_as("rank", "Next"), "lead": lead}
        show_table(report.winners(), columns, 560, save_as=tr("winners"), lines=["best", "next"])
    st.caption(tr("A GGE biplot of the predictions. Environments that lie in one direction rank the lines alike."))
