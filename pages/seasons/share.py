"""The report and the workbook of the whole programme."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.advancement import Outcomes, later_years, standing_records
from gs_core.features.data import data_for_genes, gene_calls
from gs_core.features.seasons import (
    SeasonsResult,
    checks_in_use,
    decision_sheet,
    formula_sheet,
    gene_sheet,
    outcome_sheets,
)
from gs_core.features.seasons.report import Report, html_report, workbook
from gs_core.store.clones import clone_tables
from gs_core.store.jobs import Job
from gs_core.store.meetings import evidence_of
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from pages.advancement.outcomes import outcomes_in
from pages.common.display import when
from pages.common.downloads import EXCEL_TYPE, download, file_stem
from pages.common.facts import facts_of
from pages.common.loading import RememberedFiles, dataset_of, phenotypes_of
from pages.common.session import require_data
from pages.common.staleness import staleness_of
from pages.seasons.checks_view import check_choice_of
from pages.shortlists.library import saved_result


def share_view(project: Project, run: Job, result: SeasonsResult) -> None:
    """Offer the run, with all that the project has decided, as one report and one workbook."""
    spec = result.summary.spec
    about = {
        tr("Analysis"): f"{run_title(run)}, {when(run.created)}",
        tr("Files"): ", ".join(file.name for file in spec.used(spec.data).files),
    }
    if staleness_of(project).reasons(run):
        about[tr("Out of date")] = tr("The project's data or facts have changed since this analysis.")
    checks = checks_in_use(result, check_choice_of(project).as_in(result, facts_of(project)))
    report = Report(result, project.name, about, checks, _project_sheets(project, result))
    stem = file_stem(project.name[:80], tr("seasons"))
    st.write(tr("Both files hold every trait of this run, with the project's decisions and how they turned out."))
    with st.container(horizontal=True):
        download(tr("Download report (HTML)"), lambda: html_report(report), f"{stem}.html", "text/html")
        download(tr("Download workbook (Excel)"), lambda: workbook(report), f"{stem}.xlsx", EXCEL_TYPE)
    st.caption(tr("The report opens in any browser, with no network and nothing installed, and prints as it is."))


def _project_sheets(project: Project, result: SeasonsResult) -> dict[str, pd.DataFrame]:
    """Gather the tables of the project as it now stands, by heading. Those with no rows are left out."""
    facts = facts_of(project)
    data = require_data(project).spec
    sheets = {
        tr("Decisions"): decision_sheet(facts),
        **outcome_sheets(_all_outcomes(project)),
        **clone_tables(project, RememberedFiles(project)),
        tr("Derived traits"): formula_sheet(result.summary.spec),
    }
    if data.known_genes:
        dataset = dataset_of(project, data_for_genes(data, RememberedFiles(project)))
        best_first = dict.fromkeys(
            map(facts.line_name, [*result.lines["line"].unique(), *result.means["line"].unique()])
        )
        sheets[tr("Known genes")] = gene_sheet(gene_calls(dataset, best_first, facts.line_name))
    return {heading: sheet for heading, sheet in sheets.items() if len(sheet)}


def _all_outcomes(project: Project) -> list[tuple[str, int, Outcomes]]:
    """Test each meeting that stands on each later year."""
    facts = facts_of(project)
    now = phenotypes_of(project, require_data(project).spec)
    outcomes = []
    for record in standing_records(facts):
        _, version = evidence_of(project, record.meeting.id)
        for year in later_years(record, now, facts):
            outcomes.append((record.meeting.title, year, outcomes_in(project, record, saved_result(version), year)))
    return outcomes
