"""The projects on the Home page, and what can be done with one as a whole."""

import io

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.common.table_words import code_word
from gs_core.features.data import Source
from gs_core.store.access import EDITOR, LOCAL, OWNER, ROLES
from gs_core.store.projects import Project, Workspace
from gs_core.store.transfer import export_project, import_project
from pages.common.display import when
from pages.common.downloads import download, file_stem
from pages.common.messages import guarded
from pages.common.routes import go_to
from pages.common.session import open_project
from pages.home.overview import overview
from pages.home.standing import badges, standing

REMOVED = "no access"


def rename(project: Project) -> None:
    """Ask for a project's new name, and save it."""
    with st.form("rename", border=False), guarded():
        name = st.text_input(tr("New name"), project.name)
        if st.form_submit_button(tr("Save name"), type="primary"):
            project.rename(name)
            st.rerun()


def delete(project: Project) -> None:
    """Ask for confirmation, then delete a project and close it if it is open."""
    st.text(project.name)
    st.write(tr("It leaves the list and its jobs stop. You can restore it at the foot of this page."))
    if st.button(tr("Delete project"), type="primary"):
        project.delete()
        if st.session_state.get("project") == project.id:
            del st.session_state["project"]
            st.query_params.clear()
        st.rerun()


def erase(project: Project) -> None:
    """Ask for confirmation, then remove a deleted project from the disk."""
    st.text(project.name)
    st.write(tr("Its uploads, runs and shortlists are removed from the disk. This cannot be undone."))
    if st.button(tr("Erase project"), type="primary"):
        with guarded():
            # The remembered readings map the project's genotypes, which Windows would then not delete.
            st.cache_resource.clear()
            project.erase()
            st.rerun()


def export(project: Project) -> None:
    """Offer a project as a zip file, with or without its genotypes."""
    st.text(project.name)
    st.write(tr("One file with its uploads, runs, shortlists and settings, to import on another computer or to keep."))
    genotypes = st.toggle(tr("With the genotypes"), value=True)
    if not genotypes:
        st.caption(
            tr(
                "Genotype files and saved models stay behind. Rankings, marker effects, shortlists and crosses go "
                "along. To score new lines there, upload the same genotype files and train again."
            )
        )

    def content() -> bytes:
        target = io.BytesIO()
        export_project(project, target, genotypes=genotypes)
        return target.getvalue()

    download(tr("Download project"), content, f"{file_stem(project.name)}.winnow.zip", "application/zip")


def people(project: Project) -> None:
    """List who has which role in a project, with a form that sets a person's role."""
    st.text(project.name)
    st.caption(tr("On a server with sign-in, viewers see everything, and editors can also change it."))
    listing = st.container()
    with st.form("share", border=False), guarded():
        address = st.text_input(tr("E-mail address, as they sign in with it"))
        role = st.selectbox(tr("Role"), [*ROLES, REMOVED], format_func=lambda role: code_word(role).capitalize())
        if st.form_submit_button(tr("Set role"), type="primary"):
            project.access.share({address: None if role == REMOVED else role})
    roles = project.access.people()
    listing.text("\n".join(f"{actor}: {code_word(role)}" for actor, role in roles.items() if actor != LOCAL))


# By button label: the title and the content of the dialog that it opens, and the role that it needs.
ACTIONS = {
    phrase("People"): (phrase("People"), people, OWNER),
    phrase("Rename"): (phrase("Rename the project"), rename, OWNER),
    phrase("Export"): (phrase("Export the project"), export, EDITOR),
    phrase("Delete"): (phrase("Delete the project?"), delete, OWNER),
}


def _created(project: Project) -> str:
    return tr("created {time}", time=when(project.created))


def deleted_projects(workspace: Workspace) -> None:
    """List the deleted projects, if there are any, with buttons to restore or erase each."""
    projects = workspace.projects(deleted=True)
    if not projects:
        return
    with st.expander(tr("Deleted projects ({n_projects:,})", n_projects=len(projects)), icon=":material/delete:"):
        for project in projects:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(tr("Restore"), key=f"restore {project.id}", on_click=project.restore)
                if st.button(tr("Erase for good"), key=f"erase {project.id}"):
                    st.dialog(tr("Erase the project for good?"))(erase)(project)
                st.text(f"{project.name}, {_created(project)}")


def project_row(project: Project) -> None:
    """Draw a project's name and progress, with buttons for its next step and the visitor's allowed actions.

    The open project also gets its overview.
    """
    now = standing(project)
    is_open = project.id == st.session_state.get("project")
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None, key=f"progress of {project.id}"):
                st.text(project.name)
                st.markdown(f"{badges(now)} :small[{_created(project)}]")
            if st.button(
                tr("Next: {action:term}", action=now.action),
                key=f"open {project.id}",
                type="primary" if is_open else "secondary",
            ):
                open_project(project)
                go_to(now.route)
            for label, (title, dialog, role) in ACTIONS.items():
                if project.access.allows(role) and st.button(tr(label), key=f"{label} {project.id}", type="tertiary"):
                    st.dialog(tr(title))(dialog)(project)
        if is_open:
            overview(project)


def import_form(workspace: Workspace) -> None:
    """Draw the form that imports an exported project and opens it."""
    with st.expander(tr("Import a project"), icon=":material/upload:"), guarded():
        given = st.file_uploader(tr("A file that Export wrote"), "zip")
        if st.button(tr("Import project"), disabled=given is None) and given:
            with st.spinner(tr("Unpacking...")):
                imported = import_project(workspace, Source(given.name, given.getvalue()))
                open_project(imported)
            go_to(standing(imported).route)
