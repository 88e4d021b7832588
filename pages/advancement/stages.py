"""Naming the programme's stages."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.advancement import stages_in, stages_of
from gs_core.store.projects import Project
from pages.common.facts import facts_of, state
from pages.common.glossary import explain
from pages.common.messages import guarded
from pages.common.session import require_data


def stage_names(project: Project) -> None:
    """Offer an editor to name the stages."""
    if not project.is_editable:
        return
    names = stages_of(facts_of(project))
    with st.popover(tr("Name the stages"), icon=":material/stairs:"), guarded():
        with st.form("stages", border=False):
            text = st.text_input(tr("Stages, the earliest first"), ", ".join(names), help=explain("Stages"), width=360)
            is_saved = st.form_submit_button(tr("Save stages"))
        if is_saved and stages_in(text).names != names:
            state(project, stages_in(text), require_data(project).spec)
            st.rerun()
