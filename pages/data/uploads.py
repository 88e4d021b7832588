"""Files on their way into the draft of a data set: uploaded, named by a path, or packed in a zip file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, count
from pathlib import Path

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import (
    KINDS,
    DataSpec,
    GenotypeFile,
    PhenotypeFile,
    SiteFile,
    Source,
    inherited_options,
    sorted_by_kind,
    with_its_set,
)
from gs_core.store.projects import Project
from pages.common.display import template_button
from pages.common.drafts import keep_draft
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, sheets_of
from pages.common.messages import SHOWN, code, show_error, show_notes
from pages.common.visitor import is_local


def draft_of(project: Project) -> DataSpec:
    confirmed = project.data()
    return project.draft("data", DataSpec) or (confirmed.spec if confirmed else DataSpec())


def start_over_from(project: Project, spec: DataSpec) -> None:
    """A new revision gives every widget a new key, so that it takes its value from the draft."""
    keep_draft(project, "data", spec)
    st.session_state["data revision"] = st.session_state.get("data revision", 0) + 1


def redraw_from_draft() -> None:
    """Have the page drawn again once its draft is stored, since a choice has changed what other widgets should show."""
    st.session_state["data redraw"] = True


def redraw_if_asked(project: Project, spec: DataSpec) -> None:
    """A viewer's choices are not stored, and a new revision would undo them."""
    if st.session_state.pop("data redraw", False) and project.is_editable:
        start_over_from(project, spec)
        st.rerun()


def with_entries(spec: DataSpec, kind: str, entries: Sequence[object]) -> DataSpec:
    return replace(spec, **{kind: tuple(entries)})  # type: ignore[arg-type]


def uploaded(key: str) -> list[Source]:
    return [Source(upload.name, upload.getvalue()) for upload in st.session_state[key]]


def at_path(typed: str) -> Source:
    if not is_local():
        raise InputError(Message("upload.path_on_server"))
    # Windows copies a path with quotation marks around it.
    return with_its_set(Path(typed.strip().strip('"')).expanduser())


def _add(project: Project, kind: str, sources: list[Source]) -> None:
    draft = draft_of(project)
    notes: list[str] = []
    held = project.files.held()
    # A season's file may take the place of the last one, which the confirmed data still have.
    confirmed = project.data()
    earlier = draft.phenotypes or (confirmed.spec.phenotypes if confirmed else ())
    for own_kind, source in sorted_by_kind(sources, kind, notes):
        file = project.files.add(source)
        entries = getattr(draft, own_kind)
        # A workbook may come again for another of its sheets.
        if file.sha256 in [entry.file.sha256 for entry in entries] and len(sheets_of(project, file)) < 2:
            notes.append(f"{file.name} is {'here already' if file.sha256 in held else 'back in the project'}.")
        elif own_kind == "phenotypes":
            inherited = inherited_options(earlier, file, RememberedFiles(project))
            draft = with_entries(draft, own_kind, [*entries, PhenotypeFile(file, inherited)])
        else:
            entry = GenotypeFile(file) if own_kind == "genotypes" else SiteFile(file)
            draft = with_entries(draft, own_kind, [*entries, entry])
    start_over_from(project, draft)
    st.session_state["upload notes"] = notes


def uploader(project: Project, kind: str, about: str) -> None:
    turn = f"{kind} uploads"
    key = f"{project.id} {kind} {st.session_state.get(turn, 0)}"

    def take() -> None:
        try:
            _add(project, kind, uploaded(key))
        except SHOWN as error:
            st.session_state["upload error"] = error
        st.session_state[turn] = st.session_state.get(turn, 0) + 1

    st.file_uploader(kind.capitalize(), None, True, key, on_change=take, disabled=not project.is_editable)
    st.caption(about)
    template_button(kind)


def path_form(project: Project) -> None:
    with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input(
            "Or the path of a file on this computer", help=explain("Or the path of a file on this computer")
        )
        kind = st.selectbox("It holds", KINDS, format_func=str.capitalize, width=180)
        if st.form_submit_button("Add") and typed.strip():
            try:
                with st.spinner("Copying..."):
                    _add(project, kind, [at_path(typed)])
            except SHOWN as error:
                st.session_state["upload error"] = error
            st.rerun()


def upload_messages() -> None:
    error = st.session_state.pop("upload error", None)
    if error:
        show_error(error)
    show_notes(st.session_state.pop("upload notes", ()))


def ask_about_namesakes(project: Project, draft: DataSpec) -> bool:
    """A file that comes under an earlier one's name may be a new season's, or a correction. True while one does."""
    for kind in KINDS:
        entries = getattr(draft, kind)
        for earlier, later in combinations(entries, 2):
            if earlier.file.name == later.file.name and earlier.file != later.file:
                name = Path(later.file.name)
                taken = {file.name for file in draft.files}
                free = next(own for n in count(2) if (own := f"{name.stem} ({n}){name.suffix}") not in taken)
                renamed = replace(later, file=replace(later.file, name=free))
                answers = {
                    "Keep both: it is further data": [renamed if own is later else own for own in entries],
                    "Replace it: this is a correction": [
                        replace(own, file=later.file) if own.file == earlier.file else own
                        for own in entries
                        if own is not later
                    ],
                }
                st.warning(f"There is already a file named {code(later.file.name)}.", icon=":material/help:")
                with st.container(horizontal=True):
                    for label, kept in answers.items():
                        st.button(label, on_click=start_over_from, args=(project, with_entries(draft, kind, kept)))
                return True
    return False
