"""The way from a shortlist or a meeting to the tab that sends it to a server."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.store.projects import Project
from pages.common.glossary import explain
from pages.common.routes import go_to


def offer_to_send(project: Project, list_id: str) -> None:
    """Show a button that opens the preview of the shortlist or the meeting with this ID."""
    label = phrase("Send to a database")
    if st.button(tr(label), icon=":material/cloud_upload:", help=explain(label), disabled=not project.is_editable):
        go_to("connect", send=list_id)
