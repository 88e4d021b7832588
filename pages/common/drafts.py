"""Drafts that several visitors may have open. A page that is merely redrawn must not undo another's change."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.store.projects import Project

CHANGED = phrase("These settings were changed elsewhere, and are shown as they now stand. Check your last step.")


def revision_of(project: Project, name: str, kind: type) -> str:
    """Give a prefix for the keys of a draft's widgets.

    The prefix changes when somebody else has changed the draft, which makes the widgets load the new values.
    """
    stored = project.draft(name, kind)
    key = f"{project.id} {name} seen"
    seen, number = st.session_state.get(key, (stored, 0))
    if stored != seen:
        number += 1
        st.toast(tr(CHANGED), icon=":material/group:", duration="long")
    st.session_state[key] = stored, number
    return f"{project.id} {name} {number}"


def keep_draft(project: Project, name: str, content: object) -> None:
    """Store a draft if it differs from what this visitor last saw."""
    key = f"{project.id} {name} seen"
    seen, number = st.session_state.get(key, (None, 0))
    if content != seen:
        project.save_draft(name, content)
        st.session_state[key] = project.draft(name, type(content)), number


def keep_edits(project: Project, name: str, content: object, form: str) -> None:
    """Store a form's content as a draft, but only once the visitor has changed it. Looking stores nothing.

    `form` names all that the form was drawn for, such as its run, so that the form of another run is no edit.
    """
    key = f"{project.id} {name} drawn"
    drawn_for, drawn = st.session_state.get(key, (None, None))
    st.session_state[key] = form, content
    if drawn_for == form and content != drawn:
        project.save_draft(name, content)
