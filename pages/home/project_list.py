"""The projects on the Home page, and what can be done with one as a whole."""

import io

import streamlit as st

from gs_core.features.data import Source
from gs_core.store.access import EDITOR, LOCAL, OWNER, ROLES
from gs_core.store.projects import Project, Workspace
from gs_core.store.transfer import export_project, import_project
from pages.common.display import download, file_stem, when
from pages.common.messages import guarded
from pages.common.routes import go_to
from pages.common.session import open_project
from pages.home.overview import overview
from pages.home.standing import standing

REMOVED = "no access"


@st.dialog("Rename the project")
def rename(project: Project) -> None:
    """Ask for a project's new name, and save it."""
    with st.form("rename", border=False), guarded():
        name = st.text_input("New name", project.name)
        if st.form_submit_button("Save name", type="primary"):
            project.rename(name)
            st.rerun()


@st.dialog("Delete the project?")
def delete(project: Project) -> None:
    """Ask for confirmation, then delete a project and close it if it is open."""
    st.text(project.name)
    st.write("It leaves the list and its jobs stop. You can restore it at the foot of this page.")
    if st.button("Delete project", type="primary"):
        project.delete()
        if st.session_state.get("project") == project.id:
            del st.session_state["project"]
            st.query_params.clear()
        st.rerun()


@st.dialog("Erase the project for good?")
def erase(project: Project) -> None:
    """Ask for confirmation, then remove a deleted project from the disk."""
    st.text(project.name)
    st.write("Its uploads, runs and shortlists are removed from the disk. This cannot be undone.")
    if st.button("Erase project", type="primary"):
        with guarded():
            # The remembered readings map the project's genotypes, which Windows would then not delete.
            st.cache_resource.clear()
            project.erase()
            st.rerun()


@st.dialog("Export the project")
def export(project: Project) -> None:
    """Offer a project as a zip file, with or without its genotypes."""
    st.text(project.name)
    st.write("One file with its uploads, runs, shortlists and settings, to import on another computer or to keep.")
    genotypes = st.toggle("With the genotypes", value=True)
    if not genotypes:
        st.caption(
            "Genotype files and saved models stay behind. Rankings, marker effects, shortlists and crosses go along. "
            "To score new lines there, upload the same genotype files and train again."
        )

    def content() -> bytes:
        target = io.BytesIO()
        export_project(project, target, genotypes=genotypes)
        return target.getvalue()

    download("Download project", content, f"{file_stem(project.name)}.winnow.zip", "application/zip")


@st.dialog("People")
def people(project: Project) -> None:
    """List who has which role in a project, with a form that sets a person's role."""
    st.text(project.name)
    st.caption("On a server with sign-in, viewers see everything, and editors can also change it.")
    listing = st.container()
    with st.form("share", border=False), guarded():
        address = st.text_input("E-mail address, as they sign in with it")
        role = st.selectbox("Role", [*ROLES, REMOVED], format_func=str.capitalize)
        if st.form_submit_button("Set role", type="primary"):
            project.access.share({address: None if role == REMOVED else role})
    listing.text("\n".join(f"{actor}: {role}" for actor, role in project.access.people().items() if actor != LOCAL))


# By button label: the dialog that it opens, and the role that it needs.
ACTIONS = {"People": (people, OWNER), "Rename": (rename, OWNER), "Export": (export, EDITOR), "Delete": (delete, OWNER)}


def deleted_projects(workspace: Workspace) -> None:
    """List the deleted projects, if there are any, with buttons to restore or erase each."""
    projects = workspace.projects(deleted=True)
    if not projects:
        return
    with st.expander(f"Deleted projects ({len(projects):,})", icon=":material/delete:"):
        for project in projects:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button("Restore", key=f"restore {project.id}", on_click=project.restore)
                if st.button("Erase for good", key=f"erase {project.id}"):
                    erase(project)
                st.text(f"{project.name}, created {when(project.created)}")


def project_row(project: Project) -> None:
    """Draw a project's name and progress, with buttons for its next step and the visitor's allowed actions.

    The open project also gets its overview.
    """
    now = standing(project)
    is_open = project.id == st.session_state.get("project")
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.text(project.name)
                st.markdown(f"{now.badges} :small[created {when(project.created)}]")
            if st.button(f"Next: {now.action}", key=f"open {project.id}", type="primary" if is_open else "secondary"):
                open_project(project)
                go_to(now.route)
            for label, (dialog, role) in ACTIONS.items():
                if project.access.allows(role) and st.button(label, key=f"{label} {project.id}", type="tertiary"):
                    dialog(project)
        if is_open:
            overview(project)


def import_form(workspace: Workspace) -> None:
    """Draw the form that imports an exported project and opens it."""
    with st.expander("Import a project", icon=":material/upload:"), guarded():
        given = st.file_uploader("A file that Export wrote", "zip")
        if st.button("Import project", disabled=given is None) and given:
            with st.spinner("Unpacking..."):
                imported = import_project(workspace, Source(given.name, given.getvalue()))
                open_project(imported)
            go_to(standing(imported).route)
