"""The form with which a breeder forces entries onto a shortlist or off it."""

import streamlit as st

from gs_core.domain.messages import tr
from pages.common.messages import SHOWN, show_error
from pages.shortlists.editor import Editor

N_DECISIONS = "decisions"
LAST_ERROR = "override error"


def key_until_decision(editor: Editor, name: str) -> str:
    """Give a widget key that changes with each of this visitor's decisions, which empties the widget."""
    return f"{name} {editor.shortlist.id} {st.session_state.get(N_DECISIONS, 0)}"


def override_form(editor: Editor, entries: list[str], proposed_reason: str = "") -> None:
    """Ask for a reason, and offer to force the entries in or out, or to leave them to the rules."""
    reason_key = key_until_decision(editor, f"reason {proposed_reason}")

    # A callback, since somebody else's change may take this form off the page before it is drawn again.
    def decide(keep: bool | None) -> None:
        try:
            if keep is None:
                editor.release(entries)
            else:
                editor.force(entries, st.session_state[reason_key], keep=keep)
        except SHOWN as error:
            st.session_state[LAST_ERROR] = error
        else:
            st.session_state[N_DECISIONS] = st.session_state.get(N_DECISIONS, 0) + 1

    with st.form("override", border=False, enter_to_submit=False):
        st.text_input(tr("Reason"), proposed_reason, max_chars=300, key=reason_key)
        with st.container(horizontal=True):
            st.form_submit_button(tr("Force in"), on_click=decide, args=[True], type="primary", disabled=not entries)
            st.form_submit_button(tr("Force out"), on_click=decide, args=[False], disabled=not entries)
            any_forced = any(entry in editor.rules.overrides for entry in entries)
            st.form_submit_button(tr("Leave to the rules"), on_click=decide, args=[None], disabled=not any_forced)
    if LAST_ERROR in st.session_state:
        show_error(st.session_state.pop(LAST_ERROR))
