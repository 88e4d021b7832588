"""Choosing, starting and naming shortlists and their versions. The address holds the choice."""

from dataclasses import replace

import streamlit as st

from gs_core.features.families import PlantFiles
from gs_core.features.shortlists import KINDS, Column, models_of, starting_from, traits_with_breeding_values
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project
from gs_core.store.shortlists import Shortlist, Version, create_shortlist, shortlists_of
from pages.common.display import when
from pages.common.glossary import explain
from pages.common.messages import guarded
from pages.common.options import distinct
from pages.common.routes import nothing_yet
from pages.shortlists.library import library_of

WORKING = 0
PURPOSES = {False: "Varieties (genetic values)", True: "Parents (breeding values)"}


def usable_runs(project: Project) -> dict[str, Job]:
    return {job.id: job for job in project.jobs() if job.state == DONE and job.kind in KINDS}


def source_choice(project: Project, runs: dict[str, Job], key: str, wanted: tuple[str, str] = ("", "")) -> Column:
    """A run and its model, as a column that lacks a trait."""
    labels = distinct({run.id: f"{run.title} ({when(run.created)})" for run in runs.values()})
    at = list(runs).index(wanted[0]) if wanted[0] in runs else 0
    run = library_of(project).run(st.selectbox("Run", labels, at, labels.__getitem__, key=f"{key} run"))
    models = models_of(run)
    at = list(models).index(wanted[1]) if wanted[1] in models else 0
    model = st.selectbox(
        "Values from", models, at, models.__getitem__, help=explain("Values from"), key=f"{key} {run.id} model"
    )
    plants = None
    if run.kind == "selector":
        files = (project.draft("plants", PlantFiles) or PlantFiles()).files or (run.spec.plants,)
        names = [entry.file.name for entry in files]
        plants = files[names.index(st.selectbox("Plants", names, key=f"{key} plants"))]
    return Column("", run.id, "", model, plants=plants)


def kind_choice(project: Project, pattern: Column, key: str, *, for_parents: bool = False) -> Column:
    """The pattern with genetic values or breeding values, where its run gives both."""
    if not traits_with_breeding_values(library_of(project).run(pattern.run), pattern.model):
        return pattern
    chosen = st.radio(
        "Select for", PURPOSES, int(for_parents), PURPOSES.__getitem__, f"{key} kind", explain("Select for")
    )
    return replace(pattern, breeding_values=chosen)


def show(shortlist: str, version: int = WORKING) -> None:
    st.query_params.from_dict({"project": st.session_state["project"], "shortlist": shortlist})
    if version:
        st.query_params["version"] = str(version)


def chosen_shortlist(project: Project) -> tuple[Shortlist, Version | None]:
    """Ends the page if there is none to show."""
    lists, wanted = {own.id: own for own in shortlists_of(project)}, st.query_params.get("shortlist")
    if not lists or ("start" in st.query_params and project.is_editable):
        _start(project, list(lists.values()))
        st.stop()
    shortlist = lists.get(wanted or next(iter(lists)))
    versions = {str(own.number): own for own in shortlist.versions()} if shortlist else {}
    number = st.query_params.get("version", "")
    if shortlist is None or (number and number not in versions):
        # Another list must not stand in for that of a link that has gone stale.
        st.error("The shortlist of this link is not in the project. It may have been deleted.", icon=":material/error:")
        st.button("Show the project's shortlists", on_click=show, args=[next(iter(lists))])
        st.stop()
    st.query_params["shortlist"] = shortlist.id
    _header(shortlist, lists, versions, number)
    return shortlist, versions.get(number)


def version_title(version: Version) -> str:
    return f"Version {version.number} ({when(version.created)}){f': {version.note}' * bool(version.note)}"


def _header(shortlist: Shortlist, lists: dict[str, Shortlist], versions: dict[str, Version], number: str) -> None:
    state = st.session_state
    state["shortlist picker"], state["version picker"] = shortlist.id, int(number or WORKING)
    titles = {WORKING: "Working copy"} | {own.number: version_title(own) for own in reversed(versions.values())}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {key: own.name for key, own in lists.items()}
        st.selectbox(
            "Shortlist",
            names,
            format_func=names.__getitem__,
            key="shortlist picker",
            on_change=lambda: show(state["shortlist picker"]),
        )
        st.selectbox(
            "Version",
            titles,
            format_func=titles.__getitem__,
            key="version picker",
            on_change=lambda: show(shortlist.id, state["version picker"]),
        )
        if not shortlist.project.is_editable:
            return
        st.button("New", icon=":material/add:", on_click=st.query_params.update, kwargs={"start": ""})
        with st.popover("More"), guarded():
            _manage(shortlist, versions.get(number))


def _manage(shortlist: Shortlist, version: Version | None) -> None:
    name = st.text_input("Name", shortlist.name, key=f"{shortlist.id} name")
    if st.button("Rename"):
        shortlist.rename(name)
        st.rerun()
    if st.button("Copy under this name"):
        show(create_shortlist(shortlist.project, name, version.spec if version else shortlist.spec).id)
        st.rerun()
    if version:
        is_saved = any(own.spec == shortlist.spec for own in shortlist.versions())
        free = is_saved or st.checkbox("Drop the working copy's changes, which no version holds")
        if st.button("Make this the working copy", disabled=not free):
            shortlist.edit(lambda _: version.spec)
            show(shortlist.id)
            st.rerun()
    sure = st.checkbox("I want to delete it, with its versions", key=f"{shortlist.id} sure")
    if st.button("Delete shortlist", disabled=not sure):
        shortlist.delete()
        st.query_params.clear()
        st.rerun()


def _start(project: Project, lists: list[Shortlist]) -> None:
    if not project.is_editable:
        nothing_yet("No shortlist yet", "An editor of the project can start one.", "results", "Go to Results")
    if not (runs := usable_runs(project)):
        advice = "A shortlist starts from a ranking. Train a model, or analyse trials or families."
        nothing_yet("Nothing to choose from yet", advice, "train", "Go to Train")
    with st.container(border=True, width=700), guarded():
        st.subheader("Start a shortlist", anchor=False)
        st.caption("It takes every trait of one run. Traits of other runs can be added afterwards.")
        wanted = st.query_params.get("start", ""), st.query_params.get("model", "")
        pattern = kind_choice(project, source_choice(project, runs, "start", wanted), "start")
        usual = (f"Shortlist {number}" for number in range(len(lists) + 1, 2 * len(lists) + 2))
        name = st.text_input("Name", next(own for own in usual if all(own != other.name for other in lists)))
        with st.container(horizontal=True):
            if st.button("Start shortlist", type="primary"):
                show(create_shortlist(project, name, starting_from(pattern, library_of(project))).id)
                st.rerun()
            if lists:
                st.button("Cancel", on_click=show, args=[st.query_params.get("shortlist") or lists[0].id])
