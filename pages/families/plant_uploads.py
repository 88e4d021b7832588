"""Step 3: uploading, choosing, removing and restoring the project's files of plant records.

The current file, labelled "File in hand", is the one that the rest of step 3 works on. A tick is a decision to select
or discard a plant that the user made in the page. When a file is corrected, its ticks are carried over: each is moved
to the same plant in the new version.
"""

from contextlib import suppress

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message, tr, tr_count
from gs_core.domain.plants import Plants
from gs_core.features.data import FileRef, Source
from gs_core.features.families import PlantFile, PlantFiles
from gs_core.store.projects import Project
from pages.common.downloads import template_button
from pages.common.drafts import keep_draft
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles
from pages.common.messages import code, for_page, show_question

DRAFT = "plants"
# The session key of a counter that is part of the widgets' keys. Raising it makes Streamlit build those widgets anew,
# which empties the uploader and shows the current file's settings.
WIDGET_VERSION = "plant uploads"


def saved_files(project: Project) -> PlantFiles:
    """The project's files of plants."""
    return project.draft(DRAFT, PlantFiles) or PlantFiles()


def current_plants(project: Project) -> tuple[PlantFile, Plants] | None:
    """Return the current file and its plants. If there is no file, tell the user to upload one."""
    saved = saved_files(project)
    if saved.waiting:
        advice = tr(
            "{file} is not used until you say what it is, under **Plant records**.", file=code(saved.waiting.name)
        )
        st.info(advice, icon=":material/help:")
    if not saved.files:
        st.info(tr("Upload your plants under **Plant records** first."), icon=":material/upload:")
        return None
    return saved.current, saved.current.read(RememberedFiles(project))


def file_choice(project: Project, key: str) -> PlantFile | None:
    """Draw the uploader and the choice of file, and return the current file, or None if there is no file."""
    saved = saved_files(project)
    left, right = st.columns(2)
    with left:
        locked = not project.is_editable or saved.waiting is not None
        st.file_uploader(tr("Plant records"), key=key, on_change=_take_upload, args=(project, key), disabled=locked)
        st.caption(tr("A row for each plant, such as the scoring sheet of step 2. A blank decision means undecided."))
        template_button("plant_records")
    with right:
        entry = _choose_current_file(project, saved, key) if saved.files else None
        if saved.removed and project.is_editable:
            _removed_files(project, saved, key)
    if saved.waiting and project.is_editable:
        _ask_correction_or_new_season(project, saved, saved.waiting, key)
    return entry


def _save_and_reset_widgets(project: Project, files: PlantFiles) -> None:
    """Store the project's files of plants, and have the widgets built anew on the next run of the page."""
    keep_draft(project, DRAFT, files)
    st.session_state[WIDGET_VERSION] = st.session_state.get(WIDGET_VERSION, 0) + 1


def _take_upload(project: Project, key: str) -> None:
    """Add the uploader's file to the project. Streamlit calls this when the uploader changes."""
    upload = st.session_state[key]
    if upload:
        file = project.files.add(Source(upload.name, upload.getvalue()))
        _save_and_reset_widgets(project, saved_files(project).with_upload(file))


def _choose_current_file(project: Project, saved: PlantFiles, key: str) -> PlantFile:
    """Ask which file to work on, and offer to remove it."""
    by_name = {entry.file.name: entry for entry in saved.files}
    names = sorted(by_name, key=natural_order)
    position = names.index(saved.current.file.name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(tr("File in hand"), names, position, help=explain("File in hand"), key=f"{key} file")
        entry = by_name[name]
        about = tr("It can be restored, with its ticks.")
        if project.is_editable and st.button(tr("Remove"), help=about, key=f"{key} remove", icon=":material/delete:"):
            _save_and_reset_widgets(project, saved.without(entry))
            st.rerun()
    if entry != saved.current:
        keep_draft(project, DRAFT, saved.with_current(entry))
    return entry


def _removed_files(project: Project, saved: PlantFiles, key: str) -> None:
    """List the removed files, each with a button that brings it back."""
    with st.expander(tr("Removed files ({n_removed})", n_removed=len(saved.removed))):
        for entry in saved.removed:
            with st.container(horizontal=True, vertical_alignment="center"):
                about = tr_count(
                    "{file}, with {count:,} tick", "{file}, with {count:,} ticks", entry.n_ticks, file=entry.file.name
                )
                st.text(about, width="stretch")
                if st.button(tr("Restore"), key=f"{key} restore {entry.file.name}"):
                    _save_and_reset_widgets(project, saved.with_current(entry))
                    st.rerun()


def _ask_correction_or_new_season(project: Project, saved: PlantFiles, upload: FileRef, key: str) -> None:
    """Ask whether an upload corrects a file of its name, or has the plants of a new season."""
    namesakes = saved.namesakes(upload)
    if namesakes:
        show_question(Message("plant_file.same_name", names=[entry.file.name for entry in namesakes]))
    answers = {tr("A new season: keep both"): saved.with_new_season()}
    for entry in namesakes:
        corrected = saved.with_correction_of(entry)
        answers[tr("A correction of {file}", file=code(entry.file.name))] = corrected
        _show_ticks_carried_over(project, corrected.current)
    answers[tr("Cancel the upload")] = saved.without_upload()
    with st.container(horizontal=True):
        for label, files in answers.items():
            if st.button(label, key=f"{key} {label}"):
                _save_and_reset_widgets(project, files)
                st.rerun()


def _show_ticks_carried_over(project: Project, corrected: PlantFile) -> None:
    """Say how many of a file's ticks would find their plants again, if the user accepts this correction of it."""
    if not corrected.n_ticks:
        return
    # Say nothing if the upload cannot be read. Its error and reading options are shown once it is the current file.
    with suppress(InputError):
        carried = corrected.carried_ticks(RememberedFiles(project))
        n_carried = len(carried.ticks) + len(corrected.options.ticks)
        n_ticks = n_carried + len(carried.unplaced)
        note = Message("plant_file.ticks_would_carry", file=corrected.file.name, n_carried=n_carried, n_ticks=n_ticks)
        st.caption(for_page(note))
