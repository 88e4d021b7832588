"""A recorded meeting: its minutes, its entry list and its history."""

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.features.advancement import (
    Record,
    check_sheet,
    decided_sheet,
    entry_list,
    history,
    tally,
    with_selection,
)
from gs_core.features.advancement.report import Minutes, html_minutes, minutes_workbook
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import Meeting
from gs_core.features.designs import entries_in_table
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.meetings import amend_meeting, withdraw_meeting
from gs_core.store.projects import Project
from pages.advancement.marking import attempt, show_refusal
from pages.advancement.outcomes import show_outcomes
from pages.common.display import numbers_table, open_tab, show_table, when
from pages.common.downloads import EXCEL_TYPE, download, downloads, file_stem
from pages.common.facts import facts_of
from pages.common.messages import code, for_page, guarded
from pages.connect.leading import offer_to_send
from pages.crosses.start import offer_crosses
from pages.designs.draft import offer_trial


def recorded_meeting(project: Project, record: Record, evidence: ShortlistResult, source: str) -> None:
    """Show a meeting that was recorded, and perhaps withdrawn since. `source` names its evidence."""
    show_refusal()
    meeting = record.meeting
    held = record.held
    sentence = (
        phrase("Recorded by {who} on {when}: **{tally}**.") if held.who else phrase("Recorded on {when}: **{tally}**.")
    )
    st.markdown(tr(sentence, who=code(held.who), when=when(held.created), tally=for_page(tally(meeting))))
    tabs = [phrase("Minutes"), phrase("Entry list"), phrase("How it turned out"), phrase("History")]
    if meeting.is_withdrawn:
        st.warning(tr("This meeting was withdrawn. None of its decisions stands."), icon=":material/undo:")
        tabs = ["Minutes", "History"]
    name, tab = open_tab(tabs, f"meeting tab {len(tabs)}")
    with tab, guarded():
        if name == "Minutes":
            _minutes(Minutes(record, evidence, facts_of(project), project.name, source))
            _further_steps(project, record, evidence)
        elif name == "Entry list":
            _entry_list(project, meeting, evidence)
        elif name == "How it turned out":
            show_outcomes(project, record, evidence)
        else:
            numbers_table(history(record), save_as=tr("history"))


def _minutes(minutes: Minutes) -> None:
    meeting = minutes.record.meeting
    if meeting.attendees:
        st.text(tr("Present: {people}", people=meeting.attendees))
    if meeting.note:
        st.text(meeting.note)
    checks = check_sheet(minutes.shortlist)
    if len(checks):
        st.caption(tr("Checks"))
        numbers_table(checks, 220)
    numbers_table(decided_sheet(meeting, minutes.shortlist, minutes.facts))
    stem = file_stem(tr("minutes"), meeting.title)
    with st.container(horizontal=True):
        download(tr("Download minutes (HTML)"), lambda: html_minutes(minutes), f"{stem}.html", "text/html")
        download(tr("Download minutes (Excel)"), lambda: minutes_workbook(minutes), f"{stem}.xlsx", EXCEL_TYPE)


def _further_steps(project: Project, record: Record, evidence: ShortlistResult) -> None:
    """Offer to cross the meeting's parents, and to amend or withdraw it."""
    if not project.is_editable:
        return
    meeting = record.meeting
    with st.container(horizontal=True):
        label = tr("Open it again") if meeting.is_withdrawn else tr("Amend")
        st.button(label, icon=":material/edit:", on_click=attempt, args=[amend_meeting, project, meeting.id])
        if meeting.is_withdrawn:
            return
        with st.popover(tr("Withdraw"), icon=":material/undo:"):
            st.write(tr("Its lines get back the statuses and stages that they would have had. The minutes stay."))
            st.button(tr("Withdraw the decisions"), on_click=attempt, args=[withdraw_meeting, project, record])
        parents = [decision.line for decision in meeting.decisions if decision.is_parent]
        offer_crosses(project, with_selection(evidence, parents))


def _entry_list(project: Project, meeting: Meeting, evidence: ShortlistResult) -> None:
    entries = entry_list(meeting, evidence, facts_of(project))
    sizes = entries["stage"].value_counts(sort=False)
    counts = [tr("{number:,} at {stage}", number=size, stage=code(stage)) for stage, size in sizes.items() if stage]
    counts.append(tr_count("{count:,} check", "{count:,} checks", int((entries["stage"] == "").sum())))
    st.markdown(
        tr_count(
            "Next season has **{count:,} entry**: {parts}.",
            "Next season has **{count:,} entries**: {parts}.",
            len(entries),
            parts=", ".join(counts),
        )
    )
    show_table(entries, {name: column_heading(name) for name in entries})
    downloads(entries, tr("entry list"), meeting.title)
    stages = [stage for stage in entries["stage"].unique() if stage]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        stage = None
        if len(stages) > 1:
            stage = st.selectbox(
                tr("Stage to plan"), stages, None, placeholder=tr("All stages in one trial"), width=260
            )
        planned = entries[entries["stage"].isin([stage, ""])] if stage else entries
        offer_trial(project, lambda: entries_in_table(planned), stage or meeting.title)
        offer_to_send(project, meeting.id)
