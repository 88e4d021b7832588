"""The step that lists a trial's entries, with its checks and the seed at hand."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.advancement import entry_list, standing_records
from gs_core.features.common.table_words import code_word
from gs_core.features.data import Meeting, SiteOptions, Source
from gs_core.features.designs import (
    LONGEST_NAME,
    MOST_PLANTS,
    YEARS,
    DesignSpec,
    Entry,
    EntryList,
    editable_table,
    entries_in_file,
    entries_in_table,
    entries_of_shortlist,
    with_checks,
    with_table_edits,
)
from gs_core.store.meetings import evidence_of
from gs_core.store.projects import Project
from gs_core.store.shortlists import Shortlist, shortlists_of
from pages.common.display import explained
from pages.common.downloads import template_button
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.loading import phenotypes_of
from pages.common.messages import SHOWN, guarded, show_error, show_notes
from pages.common.options import distinct, narrowed
from pages.common.session import current_data
from pages.designs.draft import ENTRY_NOTES, bound, bound_field, draft_of, edit, open_next, start_trial
from pages.shortlists.library import saved_result, worked_out

COUNT_OR_BLANK = r"^(?:[1-9][0-9]{0,5})?$"
UPLOAD_ERROR = "designs upload error"


@dataclass
class _Table:
    """The editable table under this `key`: the `entries` that it was given, and what its edits have made of them."""

    key: str
    entries: tuple[Entry, ...]
    edited: tuple[Entry, ...]


def entries_view(project: Project) -> None:
    """Offer the lists to start from, and show the entries to be edited."""
    spec = draft_of(project)
    if project.is_editable:
        title = tr("Start from another list") if spec.entries else tr("Start from a list")
        with st.expander(title, not spec.entries, key=f"design sources {content_key(spec.name, len(spec.entries))}"):
            left, right = st.columns(2, gap="large")
            with left, guarded():
                _project_lists(project)
            with right:
                _uploader(project)
    if UPLOAD_ERROR in st.session_state:
        show_error(st.session_state.pop(UPLOAD_ERROR))
    show_notes(st.session_state.pop(ENTRY_NOTES, ()))
    _about_the_trial(project, spec)
    _check_choice(project, spec)
    _editor(project, spec)
    if spec.entries:
        st.button(
            tr("Next: the sites"), type="primary", icon=":material/arrow_forward:", on_click=open_next, args=["sites"]
        )


def _project_lists(project: Project) -> None:
    """Offer the recorded meetings and then the shortlists, the latest first."""
    lists: dict[str, tuple[str, Callable[[], EntryList]]] = {}
    labels = {}
    for record in reversed(standing_records(facts_of(project))):
        meeting = record.meeting
        lists[meeting.id] = meeting.title, partial(_of_meeting, project, meeting)
        labels[meeting.id] = tr("Meeting: {title}", title=meeting.title)
    for shortlist in shortlists_of(project):
        # Plants are sown as clones, under the numbers that their promotion gives them.
        if shortlist.spec.columns[0].plants is None:
            lists[shortlist.id] = shortlist.name, partial(_of_shortlist, shortlist)
            labels[shortlist.id] = tr("Shortlist: {name}", name=shortlist.name)
    if not lists:
        st.info(tr("This project has no meeting or shortlist yet. Upload or paste a list, or type into the table."))
        return
    labels = distinct(labels)
    name, entries = lists[st.selectbox(tr("A list of this project"), labels, format_func=labels.__getitem__)]
    if st.button(tr("Take its entries"), icon=":material/playlist_add:"):
        start_trial(project, entries(), name)
        st.rerun()


def _of_meeting(project: Project, meeting: Meeting) -> EntryList:
    _, version = evidence_of(project, meeting.id)
    return entries_in_table(entry_list(meeting, saved_result(version), facts_of(project)))


def _of_shortlist(shortlist: Shortlist) -> EntryList:
    return entries_of_shortlist(worked_out(shortlist.project, shortlist.spec), facts_of(shortlist.project))


def _uploader(project: Project) -> None:
    """Draw the uploader for a list, which is emptied once the list is in the draft."""
    turn = st.session_state.get("entry uploads", 0)
    key = f"{project.id} entry list {turn}"

    def read(name: str, content: bytes) -> None:
        try:
            start_trial(project, entries_in_file(Source(name, content), SiteOptions()), Path(name).stem)
        except SHOWN as error:
            st.session_state[UPLOAD_ERROR] = error

    def take() -> None:
        upload = st.session_state[key]
        read(upload.name, upload.getvalue())
        st.session_state["entry uploads"] = turn + 1

    st.file_uploader(tr("Or upload a list"), key=key, on_change=take)
    with st.form("pasted entries", clear_on_submit=True, border=False):
        st.text_area(
            tr("Or paste one, with its headings"), placeholder=tr("line\nLine 001\nLine 002"), height=100, key="pasted"
        )
        st.form_submit_button(
            tr("Take the pasted list"), on_click=lambda: read(tr("Trial"), st.session_state["pasted"].encode())
        )
    st.caption(tr("It needs a column **line**, or **family**, and may have **type** (test or check) and **seed**."))
    template_button("entries")


def _about_the_trial(project: Project, spec: DesignSpec) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(tr("Name of the trial"), max_chars=LONGEST_NAME, width=300, **bound_field(project, spec, "name"))
        st.number_input(tr("Year"), *YEARS, width=130, **bound_field(project, spec, "year"))
        label = phrase("Seed for one plot")
        binding = bound_field(project, spec, "seed_per_plot")
        st.number_input(tr(label), 0.001, step=1.0, format="%g", help=explain(label), width=170, **binding)
        label = phrase("The entries are families")
        st.toggle(tr(label), help=explain(label), **bound_field(project, spec, "of_families"))
        if spec.of_families:
            st.number_input(tr("Plants in a plot"), 1, MOST_PLANTS, width=150, **bound_field(project, spec, "plants"))


def _check_choice(project: Project, spec: DesignSpec) -> None:
    """Ask for the checks, among the entries, the project's lines and any typed name."""
    checks = [entry.line for entry in spec.entries if entry.is_check]
    data = current_data(project)
    known = list(phenotypes_of(project, data.spec).lines.index) if data and data.spec.phenotypes else []
    names = pd.Index([*facts_of(project).checks, *spec.lines, *known], dtype=str).unique()

    def change(draft: DesignSpec, chosen: list[str]) -> DesignSpec:
        # A check that is taken off this box leaves the trial. The table's Type makes it a test instead.
        kept = [entry for entry in draft.entries if not entry.is_check or entry.line in chosen]
        return replace(draft, entries=with_checks(kept, chosen))

    st.multiselect(
        tr("Checks of the trial"),
        narrowed(names, "design check search", checks),
        placeholder=tr("Choose or type their names"),
        accept_new_options=True,
        help=explain("Checks of the trial"),
        **bound(project, "checks", checks, change),
    )


def _editor(project: Project, spec: DesignSpec) -> None:
    """Draw the table of entries, in which rows can be changed, added and deleted."""
    # The table gathers its edits against the entries that it was first given, and would lose the cursor if those
    # changed. So it starts afresh only if the draft was changed elsewhere, or the table has been off the screen.
    name = f"{project.id} entry table"
    table = st.session_state.get(name)
    if table is None or table.edited != spec.entries or table.key not in st.session_state:
        table = st.session_state[name] = _Table(f"entries {uuid.uuid4()}", spec.entries, spec.entries)

    def store() -> None:
        before = table.edited
        try:
            table.edited = with_table_edits(table.entries, **st.session_state[table.key])
        except InputError as error:
            st.session_state[UPLOAD_ERROR] = error
            del st.session_state[name]
        edit(project, lambda draft: replace(draft, entries=table.edited) if draft.entries == before else draft)

    n_checks = int(spec.is_check.sum())
    tests = tr_count("{count:,} test", "{count:,} tests", len(spec.entries) - n_checks)
    checks = tr_count("{count:,} check", "{count:,} checks", n_checks)
    st.markdown(tr("**{tests}** and **{checks}**", tests=tests, checks=checks))
    columns = {
        "line": st.column_config.TextColumn(tr("Family or check") if spec.of_families else tr("Line")),
        "type": st.column_config.SelectboxColumn(
            tr("Type"), options=[code_word("test"), code_word("check")], default=code_word("test")
        ),
        "family": None if spec.of_families else st.column_config.TextColumn(tr("Family")),
        "seed": st.column_config.TextColumn(tr("Seed at hand")),
        "replicates": st.column_config.TextColumn(tr("Own replicates"), validate=COUNT_OR_BLANK, alignment="right"),
    }
    shown = {name: column for name, column in columns.items() if column}
    st.data_editor(
        editable_table(table.entries)[list(shown)],
        column_config=explained(shown),
        num_rows="dynamic",
        hide_index=True,
        height=360 if len(spec.entries) > 9 else "content",
        placeholder="",
        disabled=not project.is_editable,
        key=table.key,
        on_change=store,
    )
