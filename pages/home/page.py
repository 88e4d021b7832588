"""The Home page: the visitor's projects, a form for a new one, and the demos."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.learning import DEMOS
from gs_core.runtime.demos import open_demo
from pages.common import visitor
from pages.common.messages import guarded
from pages.common.routes import RESULT_PAGES, go_to, page
from pages.common.session import open_project
from pages.home.project_list import deleted_projects, import_form, project_row

RECENT = 3

workspace = visitor.workspace()
st.title(tr("From trial files to a ranking you can defend"), anchor=False)
projects = workspace.projects()
if not projects:
    st.write(tr("Upload markers and field records, train a model, and see how far its ranking can be trusted."))
# The open project comes first.
projects.sort(key=lambda project: project.id != st.session_state.get("project"))
for project in projects[:RECENT]:
    project_row(project)
if len(projects) > RECENT and st.toggle(tr("Show all {n_projects:,} projects", n_projects=len(projects))):
    for project in projects[RECENT:]:
        project_row(project)

with st.form("new project"), guarded():
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.text_input(tr("Project name, for your own files"), placeholder=tr("Winter wheat 2027"), width=400)
    if row.form_submit_button(tr("Create project"), type="secondary" if projects else "primary", icon=":material/add:"):
        open_project(workspace.create(name))
        go_to("data")
    row.space("stretch")
    row.page_link(page("learn"), label=tr("New to this? Take the lessons"), icon=":material/school:")

st.header(tr("Or try a demo, on simulated plants"), anchor=False)
places = [place for _ in range(0, len(DEMOS), 4) for place in st.columns(4)]
for column, (key, demo) in zip(places, DEMOS.items(), strict=False):
    with column, st.container(border=True, height="stretch", gap="xsmall"):
        st.markdown(f"**{tr(demo.title)}** :orange-badge[{tr('Simulated')}]")
        st.write(tr(demo.description))
        st.space("stretch")
        if st.button(tr("Open demo"), key=f"demo {key}", icon=":material/science:"):
            with st.spinner(tr("Simulating...")):
                opened = open_demo(workspace, key)
                open_project(opened)
            jobs = opened.jobs()
            # The oldest job is the one that the demo started with.
            go_to(RESULT_PAGES[jobs[-1].kind][0] if jobs else "data")
import_form(workspace)
deleted_projects(workspace)
