"""Which project a visitor has open. The address holds it too, so that a reload or a link finds it."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.data import DataSpec
from gs_core.store.projects import DataVersion, Project
from pages.common.facts import facts_of
from pages.common.messages import code
from pages.common.options import choice_in_address, distinct
from pages.common.routes import nothing_yet
from pages.common.visitor import workspace

# The picker has room for about this many letters. A longer name is also written out under it.
LETTERS_IN_PICKER = 26


def open_project(project: Project) -> None:
    """Make this the visitor's open project, in the session and in the address."""
    st.session_state["project"] = project.id
    st.query_params["project"] = project.id


def current_project() -> Project | None:
    """Give the visitor's open project. None if there is none, or they may no longer see it."""
    return workspace().find(st.session_state.get("project"))


def project_picker() -> None:
    """Open the project that the address or the session names, or else the newest, and draw its picker."""
    projects = {project.id: project for project in workspace().projects()}
    wanted = st.query_params.get("project") or st.session_state.get("project")
    if wanted and wanted not in projects:
        # Another project's figures must not stand in for those of a link that has gone stale.
        st.session_state["project"] = None
        chosen = None
    else:
        chosen = wanted or next(iter(projects), None)
    if chosen:
        open_project(projects[chosen])
    if not projects:
        return

    def switch() -> None:
        st.query_params.clear()
        open_project(projects[st.session_state["project picker"]])

    st.session_state["project picker"] = chosen
    # Shared projects may have the same names as the visitor's. The older one keeps its name unnumbered.
    names = distinct({key: projects[key].name for key in reversed(projects)})
    st.sidebar.selectbox(tr("Project"), projects, format_func=names.__getitem__, key="project picker", on_change=switch)
    if chosen and len(names[chosen]) > LETTERS_IN_PICKER:
        st.sidebar.text(names[chosen])
    if chosen and projects[chosen].demo:
        st.sidebar.caption(":material/science: " + tr("A demo: its data are simulated."))
    if chosen and not projects[chosen].is_editable:
        st.sidebar.caption(":material/visibility: " + tr("You are a viewer here. What you change is not kept."))


def require_project() -> Project:
    """Give the open project, or end the page with advice if there is none."""
    project = current_project()
    if project is None and st.query_params.get("project"):
        advice = tr("It may have been deleted, or not be shared with you. Ask its owner.")
        nothing_yet(tr("The project of this link is not here"), advice, "home", tr("Go to Home"))
    if project is None:
        advice = tr("Create a project for your own files, open an earlier one, or try a demo.")
        nothing_yet(tr("No project is open"), advice, "home", tr("Go to Home"))
    return project


def current_data(project: Project) -> DataVersion | None:
    """Give the project's latest data version, with the user's checks and exclusions. None if there are no data."""
    data = project.data()
    return replace(data, spec=facts_of(project).applied_to(data.spec)) if data else None


def require_data(project: Project) -> DataVersion:
    """Give the project's `current_data`, or end the page with advice if there are none."""
    data = current_data(project)
    if data is None:
        nothing_yet(tr("No data yet"), tr("Upload your files, and confirm what was read."), "data", tr("Go to Data"))
    return data


def data_for_new_runs(project: Project) -> DataVersion:
    """Say which data new runs will use, ask for a set of trials if the project has any, and return those data."""
    data = require_data(project)
    trial_sets = facts_of(project).trial_sets
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choice_in_address(tr("Trials to use"), trial_sets, "trial_set", tr("All trials")) if trial_sets else None
        files = ", ".join(code(file.name) for file in data.spec.files)
        st.caption(tr("New runs use data version {number}: {files}", number=data.number, files=files))
    if project.draft("data", DataSpec) not in (None, data.spec.as_confirmed):
        st.info(
            tr("The Data page has changes that you have not confirmed. They are not used here."), icon=":material/info:"
        )
    return replace(data, spec=replace(data.spec, trial_set=trial_sets[name])) if name else data
