"""How a meeting's decisions turned out."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.advancement import UNDATED, Outcomes, Record, TraitOutcome, later_years, outcomes_of
from gs_core.features.advancement.figures import expected_against_result
from gs_core.features.common.spreadsheets import decimals
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.projects import Project
from pages.common.display import plot, show_table
from pages.common.downloads import downloads
from pages.common.facts import facts_of
from pages.common.loading import once_for, phenotypes_of
from pages.common.messages import for_page, show_notes
from pages.common.session import require_data
from pages.prediction.set_aside_records import kept_records
from pages.shortlists.library import library_of

FIGURES = {
    "expected": phrase("Expected then"),
    "result": phrase("Realised"),
    "standard_error": phrase("Standard error"),
}


def outcomes_in(project: Project, record: Record, evidence: ShortlistResult, year: int) -> Outcomes:
    """Test a meeting on one later year's trials. The answer is cached until data, facts or kept records change."""
    facts = facts_of(project)
    now = phenotypes_of(project, require_data(project).spec)
    question = ("outcomes", record.meeting.id, year, facts.version, len(facts.statements), kept_records(project).kept)
    return once_for(project, question, lambda: outcomes_of(record, evidence, year, now, library_of(project)))


def show_outcomes(project: Project, record: Record, evidence: ShortlistResult) -> None:
    """Show what one later year's trials say of the decisions, a trait at a time."""
    facts = facts_of(project)
    now = phenotypes_of(project, require_data(project).spec)
    years = later_years(record, now, facts)
    if not years:
        advice = tr("No trials have been added since this meeting. Add next season's records on the Data page.")
        st.info(advice, icon=":material/info:")
        return
    choices = st.container(horizontal=True)
    year = choices.selectbox(
        tr("Trials of"),
        years,
        format_func=lambda year: tr("No known year") if year == UNDATED else str(year),
        width=170,
    )
    outcomes = outcomes_in(project, record, evidence, year)
    show_notes(outcomes.notes)
    if outcomes.traits:
        trait = choices.selectbox(tr("Trait"), outcomes.traits, format_func=evidence.summary.spec.title_of, width=300)
        _of_trait(outcomes.traits[trait], f"{record.meeting.title} {year}")
    _planting(outcomes, record.meeting.title)


def _of_trait(outcome: TraitOutcome, name: str) -> None:
    for finding in outcome.findings:
        st.markdown(for_page(finding))
    show_notes(outcome.cautions)
    baseline = (
        Message("outcome.against_checks", checks=outcome.checks) if outcome.checks else Message("outcome.no_checks")
    )
    places = decimals(outcome.lines["result"])
    figures: dict[str, Any] = {
        column: st.column_config.NumberColumn(tr(heading), format=f"%.{places}f") for column, heading in FIGURES.items()
    }
    st.subheader(tr("By decision"), anchor=False)
    st.caption(for_page(baseline))
    counts = {"decision": tr("Decision"), "decided": tr("Lines decided"), "retested": tr("Lines retested")}
    show_table(outcome.kinds, counts | figures, save_as=tr("results by decision"))
    plot(expected_against_result(outcome), "decisions_realised")
    st.subheader(tr("By line"), anchor=False)
    show_table(outcome.lines, {"line": tr("Line"), "decision": tr("Decision"), "trials": tr("New trials")} | figures)
    downloads(outcome.lines, tr("results by line"), name, outcome.trait)


def _planting(outcomes: Outcomes, name: str) -> None:
    """Name the lines whose planting went against the decisions."""
    st.subheader(tr("What was planted"), anchor=False)
    absent = outcomes.not_planted
    planted = outcomes.dropped_but_planted
    if not absent and not planted:
        st.write(tr("Every advanced or repeated line was planted, and no dropped line was."))
        return
    if absent:
        st.markdown(for_page(Message("outcome.not_planted", count=len(absent), lines=absent)))
    if planted:
        st.markdown(for_page(Message("outcome.dropped_planted", count=len(planted), lines=planted)))
    rows = [(line, tr("went on, but was not planted")) for line in absent]
    rows += [(line, tr("was dropped, but planted")) for line in planted]
    downloads(pd.DataFrame(rows, columns=["line", "exception"]), tr("exceptions"), name)
