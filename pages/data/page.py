"""The Data page: the project's files and, once those are confirmed, what the user says of lines, traits and trials."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from pages.common.display import open_tab
from pages.common.loading import phenotypes_of
from pages.common.messages import guarded
from pages.common.session import current_data, require_project
from pages.data.derived_view import derived_view
from pages.data.files_view import files_view
from pages.data.lines_view import lines_view
from pages.data.traits_view import traits_view
from pages.data.trial_sets_view import trial_sets_view

TABS = (
    phrase("Files"),
    phrase("Lines and checks"),
    phrase("Units and targets"),
    phrase("Derived traits"),
    phrase("Sets of trials"),
)

st.title(tr("Data"), anchor=False)
project = require_project()
data = current_data(project)
if data is None:
    files_view(project)
    st.stop()
name, tab = open_tab(TABS, "data tab", st.query_params.get("tab"))
with tab, guarded():
    if name == "Files":
        files_view(project)
    elif name == "Lines and checks":
        lines_view(project, data)
    elif name == "Units and targets":
        traits_view(project, data, phenotypes_of(project, data.spec))
    elif name == "Derived traits":
        derived_view(project, data, phenotypes_of(project, data.spec))
    else:
        trial_sets_view(project, data, phenotypes_of(project, data.spec).plots)
