"""Lines that a meeting dropped, but that stand in a later season's trials."""

import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.features.advancement import regrown_lines, standing_records
from gs_core.features.data import LineStatus
from gs_core.store.projects import Project
from pages.common.facts import facts_of, state
from pages.common.loading import once_for, phenotypes_of
from pages.common.messages import show_question
from pages.common.session import require_data


def offer_to_take_back(project: Project) -> None:
    """Name the dropped lines that were planted after all, with a button that makes them candidates again."""
    facts = facts_of(project)
    if not standing_records(facts):
        return
    data = require_data(project).spec
    question = ("regrown", facts.version, len(facts.statements))
    lines = once_for(project, question, lambda: regrown_lines(phenotypes_of(project, data), facts))
    if lines:
        show_question(Message("meeting.regrown", count=len(lines), lines=lines))
        taken_back = LineStatus(tuple(lines), None)
        st.button(
            tr("Make them candidates again"),
            icon=":material/undo:",
            disabled=not project.is_editable,
            on_click=state,
            args=[project, taken_back, data],
        )
