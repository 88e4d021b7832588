"""The Clones page: the register, which families and parents produced what went on, and combining abilities."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.clones import origins
from pages.clones.abilities_view import abilities_view
from pages.clones.funnel_view import funnel_view
from pages.clones.register_view import register_view
from pages.common.display import open_tab
from pages.common.facts import facts_of
from pages.common.session import require_data, require_project

VIEWS = {
    phrase("Register"): register_view,
    phrase("What went on"): funnel_view,
    phrase("Combining ability"): abilities_view,
}

st.title(tr("Clones and their parents"), anchor=False)
project = require_project()
require_data(project)
name, tab = open_tab(list(VIEWS), "clones view", None if origins(facts_of(project)) else "What went on")
with tab:
    VIEWS[name](project)
