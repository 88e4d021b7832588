"""Choosing, starting and naming shortlists and their versions. The page's address holds the choice."""

import streamlit as st

from gs_core.domain.messages import tr, tr_as
from gs_core.features.shortlists import proposed_name, starting_from
from gs_core.store.projects import Project
from gs_core.store.shortlists import Shortlist, Version, create_shortlist, shortlists_of
from pages.common.display import when
from pages.common.messages import guarded
from pages.common.routes import nothing_yet
from pages.shortlists.library import library_of
from pages.shortlists.sources import kind_choice, source_choice, usable_runs

# Stands for the working copy among the numbers of the versions, which start at 1.
WORKING_COPY = 0


def chosen_shortlist(project: Project) -> tuple[Shortlist, Version | None]:
    """Draw the pickers, and give the shortlist and version that the address names. None is the working copy.

    Ends the page with a form to start a shortlist if there is none, or with an error if the address is stale.
    """
    shortlists = shortlists_of(project)
    if not shortlists or ("start" in st.query_params and project.is_editable):
        _start_form(project, shortlists)
        st.stop()
    newest = shortlists[0]
    wanted_id = st.query_params.get("shortlist") or newest.id
    wanted_number = st.query_params.get("version", "")
    shortlist = next((shortlist for shortlist in shortlists if shortlist.id == wanted_id), None)
    versions = shortlist.versions() if shortlist else []
    version = next((version for version in versions if str(version.number) == wanted_number), None)
    if shortlist is None or (wanted_number and version is None):
        # Another list must not stand in for that of a link that has gone stale.
        st.error(
            tr("The shortlist of this link is not in the project. It may have been deleted."), icon=":material/error:"
        )
        st.button(tr("Show the project's shortlists"), on_click=_open, args=[newest.id])
        st.stop()
    st.query_params["shortlist"] = shortlist.id
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _shortlist_picker(shortlist, shortlists)
        _version_picker(shortlist, version, versions)
        if project.is_editable:
            st.button(
                tr_as("shortlist", "New"), icon=":material/add:", on_click=st.query_params.update, kwargs={"start": ""}
            )
            with st.popover(tr("More")), guarded():
                _manage(shortlist, version)
    return shortlist, version


def version_title(version: Version) -> str:
    """Name a version by its number, its date and its note."""
    title = tr("Version {number} ({when})", number=version.number, when=when(version.created))
    return f"{title}: {version.shown_note}" if version.note else title


def _open(shortlist_id: str, version_number: int = WORKING_COPY) -> None:
    """Put a shortlist and version into the address, so that they are drawn next."""
    st.query_params.from_dict({"project": st.session_state["project"], "shortlist": shortlist_id})
    if version_number != WORKING_COPY:
        st.query_params["version"] = str(version_number)


def _shortlist_picker(shown: Shortlist, shortlists: list[Shortlist]) -> None:
    key = "shortlist picker"
    st.session_state[key] = shown.id
    names = {shortlist.id: shortlist.name for shortlist in shortlists}
    st.selectbox(
        tr("Shortlist"), names, format_func=names.__getitem__, key=key, on_change=lambda: _open(st.session_state[key])
    )


def _version_picker(shortlist: Shortlist, shown: Version | None, versions: list[Version]) -> None:
    key = "version picker"
    st.session_state[key] = shown.number if shown else WORKING_COPY
    titles = {WORKING_COPY: tr("Working copy")} | {
        version.number: version_title(version) for version in reversed(versions)
    }
    st.selectbox(
        tr("Version"),
        titles,
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: _open(shortlist.id, st.session_state[key]),
    )


def _manage(shortlist: Shortlist, version: Version | None) -> None:
    """Offer to rename, copy or delete the shortlist, and to go back to the version that is shown."""
    name = st.text_input(tr("Name"), shortlist.name, key=f"{shortlist.id} name")
    if st.button(tr("Rename")):
        shortlist.rename(name)
        st.rerun()
    if st.button(tr("Copy under this name")):
        copy = create_shortlist(shortlist.project, name, version.spec if version else shortlist.spec)
        _open(copy.id)
        st.rerun()
    if version:
        may_replace = True
        if shortlist.has_unsaved_changes():
            may_replace = st.checkbox(tr("Drop the working copy's changes, which no version holds"))
        if st.button(tr("Make this the working copy"), disabled=not may_replace):
            shortlist.edit(lambda _: version.spec)
            _open(shortlist.id)
            st.rerun()
    is_sure = st.checkbox(tr("I want to delete it, with its versions"), key=f"{shortlist.id} sure")
    if st.button(tr("Delete shortlist"), disabled=not is_sure):
        shortlist.delete()
        st.query_params.clear()
        st.rerun()


def _start_form(project: Project, shortlists: list[Shortlist]) -> None:
    """Ask for the run and the name of a new shortlist. The address may propose a run and a model."""
    if not project.is_editable:
        nothing_yet(
            tr("No shortlist yet"), tr("An editor of the project can start one."), "results", tr("Go to Results")
        )
    runs = usable_runs(project)
    if not runs:
        advice = tr("A shortlist starts from a ranking. Train a model, or analyse trials or families.")
        nothing_yet(tr("Nothing to choose from yet"), advice, "train", tr("Go to Train"))
    with st.container(border=True, width=700), guarded():
        st.subheader(tr("Start a shortlist"), anchor=False)
        st.caption(tr("It takes every trait of one run. Traits of other runs can be added afterwards."))
        address = st.query_params
        source = source_choice(project, runs, "start", run_id=address.get("start", ""), model=address.get("model", ""))
        source = kind_choice(project, source, "start")
        name = st.text_input(tr("Name"), proposed_name([shortlist.name for shortlist in shortlists]))
        with st.container(horizontal=True):
            if st.button(tr("Start shortlist"), type="primary"):
                started = create_shortlist(project, name, starting_from(source, library_of(project)))
                _open(started.id)
                st.rerun()
            if shortlists:
                st.button(tr("Cancel"), on_click=_open, args=[address.get("shortlist") or shortlists[0].id])
