"""The Designs page: from a list of entries to a field book, and the filled book back into the project."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from pages.common.display import open_step
from pages.common.messages import guarded
from pages.common.session import require_project
from pages.designs.books import books_view
from pages.designs.choosing import design_view
from pages.designs.draft import NEXT_STEP
from pages.designs.entries import entries_view
from pages.designs.field import field_view
from pages.designs.returning import return_panel
from pages.designs.sites import sites_view

STEPS = {
    "entries": phrase("1. Entries"),
    "sites": phrase("2. Sites"),
    "design": phrase("3. Design"),
    "field": phrase("4. Field map"),
    "books": phrase("5. Field books"),
    "return": phrase("6. Results back"),
}
VIEWS = {
    "entries": entries_view,
    "sites": sites_view,
    "design": design_view,
    "field": field_view,
    "books": books_view,
    "return": return_panel,
}

st.title(tr("Designs"), anchor=False)
project = require_project()
if NEXT_STEP in st.session_state:
    st.session_state["designs step"] = tr(STEPS[st.session_state.pop(NEXT_STEP)])
step, tab = open_step(STEPS, "designs step")
with tab, guarded():
    VIEWS[step](project)
