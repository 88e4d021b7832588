"""The report and the workbook of the whole programme."""

import streamlit as st

from gs_core.features.seasons import SeasonsResult, checks_in_use
from gs_core.features.seasons.report import Report, html_report, workbook
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import EXCEL_TYPE, download, file_stem, when
from pages.common.staleness import staleness_of
from pages.seasons.checks_view import check_choice_of


def share_view(project: Project, run: Job, result: SeasonsResult) -> None:
    """Offer the run, with all that the project has decided, as one report and one workbook."""
    about = {
        "Analysis": f"{run.title}, {when(run.created)}",
        "Files": ", ".join(file.name for file in result.summary.spec.used(result.summary.spec.data).files),
    }
    if staleness_of(project).reasons(run):
        about["Out of date"] = "The project's data or facts have changed since this analysis."
    report = Report(result, project.name, about, checks_in_use(result, check_choice_of(project)))
    stem = file_stem(project.name[:80], "seasons")
    st.write("Both files hold every trait of this run, with the project's decisions and how they turned out.")
    with st.container(horizontal=True):
        download("Download report (HTML)", lambda: html_report(report), f"{stem}.html", "text/html")
        download("Download workbook (Excel)", lambda: workbook(report), f"{stem}.xlsx", EXCEL_TYPE)
    st.caption("The report opens in any browser, with no network and nothing installed, and prints as it is.")
