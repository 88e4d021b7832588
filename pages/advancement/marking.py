"""An open meeting: marking its lines, one by one or many at once, and recording it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.advancement import (
    MAX_LINE_NOTE,
    Record,
    all_steps,
    check_sheet,
    lines_named,
    sheet,
    stage_word,
    tally,
    with_marks,
)
from gs_core.features.common.spreadsheets import number_formats
from gs_core.features.common.table_words import code_word
from gs_core.features.data import Meeting
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.meetings import discard_marks, edit_meeting, record_meeting
from gs_core.store.projects import Project
from pages.common.display import explained, show_table
from pages.common.facts import facts_of
from pages.common.line_buttons import with_line_buttons
from pages.common.local_numbers import with_local_numbers
from pages.common.messages import SHOWN, for_page, show_error, show_notes

ERROR = "error of a meeting"
# The field of a decision that each editable column holds.
FIELDS = {phrase("Decision"): "action", phrase("Parent"): "is_parent", phrase("Stage"): "stage", phrase("Note"): "note"}
MARKS: dict[str, dict[str, Any]] = {
    phrase("Advance"): {"action": "advance"},
    phrase("Repeat"): {"action": "repeat"},
    phrase("Drop"): {"action": "drop"},
    phrase("Undecided"): {"action": ""},
    phrase("Parent"): {"is_parent": True},
    phrase("No parent"): {"is_parent": False},
}
# Each view shows the rows that have this value under this heading.
VIEWS: dict[str, tuple[str, object]] = {
    phrase("On the list"): ("On the list", True),
    phrase("Not on the list"): ("On the list", False),
    phrase("To advance"): ("Decision", "advance"),
    phrase("To repeat"): ("Decision", "repeat"),
    phrase("To drop"): ("Decision", "drop"),
    phrase("Undecided"): ("Decision", ""),
    phrase("Parents"): ("Parent", True),
}
MAX_TITLE = 200
MAX_TEXT = 5000
# The key under which a session keeps what its last marking of many lines replaced.
UNDO = "{} marks before"


def attempt(action: Callable[..., None], *arguments: object) -> None:
    """Run a widget's action, and keep any refusal for `show_refusal`."""
    try:
        action(*arguments)
    except SHOWN as error:
        st.session_state[ERROR] = error


def show_refusal() -> None:
    """Show why the last action was refused, if it was."""
    if ERROR in st.session_state:
        show_error(st.session_state.pop(ERROR))


def open_meeting(project: Project, meeting: Meeting, evidence: ShortlistResult, record: Record | None) -> None:
    """Show a meeting that is not yet recorded, or the amendment of a `record`. An editor can mark its lines."""
    show_refusal()
    is_amendment = record is not None and not record.meeting.is_withdrawn
    start = (
        tr("You are amending the recorded decisions.")
        if is_amendment
        else tr("The marks start from the list's choice.")
    )
    st.write(start + " " + tr("They are saved as you go, and change nothing in the project until you record them."))
    show_notes(evidence.notes)
    table = sheet(meeting, evidence, facts_of(project))
    columns = _columns(table, meeting)
    checks = check_sheet(evidence)
    if len(checks):
        show_table(checks, {name: columns[name] for name in checks} | {tr("Line"): tr("Check")}, 220)
    shown = _narrowed(table, meeting.id)
    if project.is_editable:
        _mark_many(project, meeting, shown[tr("Line")].tolist())
    _editor(project, meeting, shown, columns)
    _texts(project, meeting)
    if project.is_editable:
        _closing_buttons(project, meeting, is_amendment=is_amendment)


def _columns(table: pd.DataFrame, meeting: Meeting) -> dict[str, Any]:
    """Give the settings of the columns, leaving out any that is blank for all lines and cannot be edited."""
    config = st.column_config
    words = _choice_words(meeting)
    is_blank = (table.isna() | table.isin([""])).all()
    columns: dict[str, Any] = {name: name for name in table}
    columns |= {name: config.NumberColumn(name, format=f"%{spec}") for name, spec in number_formats(table).items()}
    columns |= {
        tr("Rank"): config.NumberColumn(tr("Rank"), pinned=True, width=68),
        tr("Line"): config.TextColumn(tr("Line"), pinned=True),
        tr("Stage"): config.SelectboxColumn(tr("Stage"), options=words[tr("Stage")].values(), required=True),
        tr("Decision"): config.SelectboxColumn(tr("Decision"), options=words[tr("Decision")].values()),
        tr("Parent"): config.CheckboxColumn(tr("Parent")),
        tr("Chance"): config.NumberColumn(tr("Chance"), format="%.2f"),
        tr("Note"): config.TextColumn(tr("Note"), max_chars=MAX_LINE_NOTE, width=180),
    }
    optional = (tr("Chance"), tr("Family"), tr("Earlier decisions"))
    return {name: column for name, column in columns.items() if not (name in optional and is_blank[name])}


def _choice_words(meeting: Meeting) -> dict[str, dict[str, str]]:
    """Give the reader's word for each stored stage and decision, by the column's heading.

    The cells hold the words themselves, since Streamlit ignores a pasted word that is only a choice's label.
    """
    return {
        tr("Stage"): {stage: stage_word(stage) for stage in all_steps(meeting.stages)},
        tr("Decision"): {action: code_word(action) for action in ("advance", "repeat", "drop")},
    }


def _narrowed(table: pd.DataFrame, key: str) -> pd.DataFrame:
    """Ask which lines to show: by their marks, names, families and ranks."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = st.selectbox(tr("Show"), VIEWS, None, tr, placeholder=tr("All lines"), key=f"{key} view", width=170)
        text = st.text_input(
            tr("Search"), placeholder=tr("Part of a name, or a pasted list of names"), key=f"{key} search"
        )
        families = sorted(set(table[tr("Family")]) - {""})
        family = None
        if len(families) > 1:
            family = st.selectbox(
                tr("Family"),
                families,
                None,
                placeholder=tr_as("lines or families", "All"),
                key=f"{key} family",
                width=170,
            )
        first = st.number_input(tr("From rank"), 1, value=None, key=f"{key} first", width=110)
        last = st.number_input(tr("To rank"), 1, value=None, key=f"{key} last", width=110)
    table = table[lines_named(text, table[tr("Line")])]
    if view:
        heading, value = VIEWS[view]
        table = table[table[tr(heading)] == value]
    if family:
        table = table[table[tr("Family")] == family]
    if first or last:
        table = table[table[tr("Rank")].astype(float).between(first or 1, last or float("inf"))]
    return table.reset_index(drop=True)


def _mark_many(project: Project, meeting: Meeting, lines: list[str]) -> None:
    """Offer to give one mark, or one stage, to all the lines that are shown, and to undo the last such step."""
    undo_key = UNDO.format(meeting.id)

    def undo() -> None:
        attempt(edit_meeting, project, meeting.id, partial(with_marks, marks=st.session_state.pop(undo_key, {})))

    def mark(fields: dict[str, Any]) -> None:
        decisions = {decision.line: decision for decision in meeting.decisions}
        st.session_state[undo_key] = {line: {name: getattr(decisions[line], name) for name in fields} for line in lines}
        attempt(edit_meeting, project, meeting.id, partial(with_marks, marks=dict.fromkeys(lines, fields)))

    with st.container(horizontal=True, vertical_alignment="center"):
        prompt = tr_count("Mark the **{count:,} line** shown:", "Mark the **{count:,} lines** shown:", len(lines))
        st.markdown(prompt, width="content")
        for label, fields in MARKS.items():
            st.button(tr(label), key=f"mark {label}", disabled=not lines, on_click=mark, args=[fields])
        with st.popover(tr("Present stage"), disabled=not lines):
            stage = st.selectbox(tr("They are now at"), all_steps(meeting.stages), 1, stage_word)
            st.button(tr("Set stage"), on_click=mark, args=[{"stage": stage}])
        if undo_key in st.session_state:
            st.button(tr("Undo"), icon=":material/undo:", type="tertiary", on_click=undo)


def _editor(project: Project, meeting: Meeting, shown: pd.DataFrame, columns: dict[str, Any]) -> None:
    """Show the lines in a table that stores each changed cell, and no other."""
    # The table remembers its edits, so it starts afresh whenever the marks have changed in any other way.
    seen_key = f"{meeting.id} marks seen"
    seen, revision = st.session_state.get(seen_key, (meeting.decisions, 0))
    if seen != meeting.decisions:
        revision += 1
    st.session_state[seen_key] = meeting.decisions, revision
    lines = shown[tr("Line")].tolist()
    fields = {tr(heading): field for heading, field in FIELDS.items()}
    # Edits are known by their headings, so they must not outlive a change of language either.
    key = f"{meeting.id} marks {revision} {content_key(lines, list(fields))[:8]}"

    words = _choice_words(meeting)
    codes = {heading: {word: code for code, word in own.items()} for heading, own in words.items()}

    def store() -> None:
        marks: dict[str, dict[str, Any]] = {}
        for row, cells in st.session_state[key]["edited_rows"].items():
            drawn = shown.iloc[int(row)]
            for heading, cell in cells.items():
                field = fields[heading]
                stored = codes.get(heading, {}).get(cell, cell)
                value = bool(stored) if field == "is_parent" else stored or ""
                if value != drawn[heading] and (value or field != "stage"):
                    marks.setdefault(lines[int(row)], {})[field] = value
        st.session_state[seen_key] = with_marks(meeting, marks).decisions, revision
        attempt(edit_meeting, project, meeting.id, partial(with_marks, marks=marks))

    worded = shown[list(columns)].replace(words)
    cells, settings = with_line_buttons(*with_local_numbers(worded, explained(columns)))
    st.data_editor(
        cells,
        column_config=settings,
        disabled=[name for name in columns if name not in fields] if project.is_editable else True,
        hide_index=True,
        height=460 if len(shown) > 12 else "content",
        placeholder="",
        key=key,
        on_change=store,
    )


def _texts(project: Project, meeting: Meeting) -> None:
    """Ask for the meeting's title, who was present, and a general note."""

    def bound(field: str) -> dict[str, Any]:
        key = f"{meeting.id} {field}"
        st.session_state[key] = getattr(meeting, field)

        def store() -> None:
            attempt(edit_meeting, project, meeting.id, lambda stored: replace(stored, **{field: st.session_state[key]}))

        return {"key": key, "on_change": store, "disabled": not project.is_editable}

    left, right = st.columns(2)
    left.text_input(tr("Title"), max_chars=MAX_TITLE, **bound("title"))
    left.text_input(tr("Who was present"), max_chars=MAX_TEXT, **bound("attendees"))
    right.text_area(tr("General note"), max_chars=MAX_TEXT, height=124, **bound("note"))


def _closing_buttons(project: Project, meeting: Meeting, *, is_amendment: bool) -> None:
    """Offer to record the marks, in a button that says what they do, or to discard them."""

    def close(action: Callable[..., None], subject: object) -> None:
        st.session_state.pop(UNDO.format(meeting.id), None)
        attempt(action, project, subject)

    def discard() -> None:
        close(discard_marks, meeting.id)
        if not is_amendment:
            st.query_params.pop("meeting", None)

    with st.container(horizontal=True):
        st.button(
            tr("Record: {tally}", tally=for_page(tally(meeting))),
            key="record meeting",
            type="primary",
            icon=":material/gavel:",
            on_click=close,
            args=[record_meeting, meeting],
        )
        with st.popover(tr_as("meeting", "Discard")):
            st.write(tr("The marks that are not recorded will be lost, also those of other editors."))
            st.button(tr("Discard the amendment") if is_amendment else tr("Discard the meeting"), on_click=discard)
    st.caption(
        tr(
            "Dropped lines stop being candidates for shortlists and crosses, and their records still inform "
            "the models. Parents and released lines are kept. You can amend or withdraw a recorded meeting."
        )
    )
