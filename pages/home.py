import io

import streamlit as st

from gs_core.data.errors import counted
from gs_core.readers.source import Source
from gs_core.simulation.demos import DEMOS
from gs_core.workspace.demos import open_demo
from gs_core.workspace.jobs import DONE
from gs_core.workspace.projects import Project, Workspace
from gs_core.workspace.shortlists import shortlists_of
from gs_core.workspace.transfer import export_project, import_project
from pages.parts.display import download, file_stem, when
from pages.parts.messages import guarded
from pages.parts.routes import RESULT_PAGES, go_to
from pages.parts.session import open_project


def standing(project: Project) -> tuple[str, str]:
    """Where the project stands, and the page to go on from."""
    jobs = project.jobs()
    if any(job.active for job in jobs):
        return "A job is under way", "jobs"
    if shortlists := shortlists_of(project):
        return counted(len(shortlists), "shortlist"), "shortlists"
    if runs := [job for job in jobs if job.state == DONE]:
        return counted(len(runs), "finished run"), RESULT_PAGES[runs[0].kind][0]
    if data := project.data():
        return (
            ("Ready to train", "train")
            if data.spec.genotypes or data.spec.relationship or data.spec.weather or data.spec.pedigree
            else ("Ready to analyse", "trials")
        )
    return "Waiting for data", "data"


@st.dialog("Rename the project")
def rename(project: Project) -> None:
    with st.form("rename", border=False), guarded():
        name = st.text_input("New name", project.name)
        if st.form_submit_button("Save name", type="primary"):
            project.rename(name)
            st.rerun()


@st.dialog("Delete the project?")
def delete(project: Project) -> None:
    st.text(project.name)
    st.write("It leaves the list and its jobs stop. Its files stay in the workspace folder.")
    if st.button("Delete project", type="primary"):
        project.delete()
        if st.session_state.get("project") == project.id:
            del st.session_state["project"]
            st.query_params.clear()
        st.rerun()


@st.dialog("Export the project")
def export(project: Project) -> None:
    st.text(project.name)
    st.write("One file with its uploads, runs, shortlists and settings, to import on another computer or to keep.")
    if not (genotypes := st.toggle("With the genotypes", True)):
        st.caption(
            "Genotype files and saved models stay behind. Rankings, marker effects, shortlists and crosses go along. "
            "To score new lines there, upload the same genotype files and train again."
        )

    def content() -> bytes:
        export_project(project, target := io.BytesIO(), genotypes=genotypes)
        return target.getvalue()

    download("Download project", content, f"{file_stem(project.name)}.winnow.zip", "application/zip")


def project_row(project: Project) -> None:
    status, route = standing(project)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.text(project.name)
            st.caption(f"{status} · created {when(project.created)}")
        if st.button("Open", key=f"open {project.id}", type="primary"):
            open_project(project)
            go_to(route)
        if st.button("Rename", key=f"rename {project.id}"):
            rename(project)
        if st.button("Export", key=f"export {project.id}"):
            export(project)
        if st.button("Delete", key=f"delete {project.id}"):
            delete(project)


workspace = Workspace()
st.title("From trial files to a ranking you can defend", anchor=False)
st.write("Upload markers and field records, train a model, and see how far its ranking can be trusted.")

with st.form("new project"), guarded():
    st.subheader("Your own data", anchor=False)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.text_input("Project name", placeholder="Winter wheat 2027", width=400)
    if row.form_submit_button("Create project", type="primary", icon=":material/add:"):
        open_project(workspace.create(name))
        go_to("data")
places = [place for _ in range(0, len(DEMOS), 3) for place in st.columns(3, border=True)]
for column, (key, demo) in zip(places, DEMOS.items(), strict=False):
    with column, st.container(height="stretch"):
        st.subheader(demo.title, anchor=False)
        st.write(f":orange-badge[Simulated] {demo.description}")
        st.space("stretch")
        if st.button("Open demo", key=f"demo {key}", icon=":material/science:"):
            with st.spinner("Simulating..."):
                open_project(opened := open_demo(workspace, key))
            go_to(next((RESULT_PAGES[job.kind][0] for job in reversed(opened.jobs())), "data"))

st.header("Projects", anchor=False)
projects = workspace.projects()
for project in projects:
    project_row(project)
if not projects:
    st.caption("None yet. A project keeps your files and every run made from them, on this computer.")
with st.expander("Import a project", icon=":material/upload:"), guarded():
    given = st.file_uploader("A file that Export wrote", "zip")
    if st.button("Import project", disabled=given is None) and given:
        with st.spinner("Unpacking..."):
            open_project(imported := import_project(workspace, Source(given.name, given.getvalue())))
        go_to(standing(imported)[1])
