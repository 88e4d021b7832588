"""Files on their way into the draft of a data set: uploaded, named by a path, or packed in a zip file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, count
from pathlib import Path
from typing import TypeVar

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import (
    KINDS,
    DataSpec,
    FileRef,
    GenotypeFile,
    PhenotypeFile,
    SiteFile,
    Source,
    inherited_options,
    sheet_of_records,
    sorted_by_kind,
    spelled_out,
    with_its_set,
)
from gs_core.store.field_books import books_for, chosen_classes
from gs_core.store.projects import Project
from pages.common.downloads import template_button
from pages.common.drafts import keep_draft
from pages.common.facts import history_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, sheets_of
from pages.common.messages import SHOWN, code, show_error, show_notes
from pages.common.visitor import is_local

Entry = TypeVar("Entry", GenotypeFile, PhenotypeFile, SiteFile)


def draft_of(project: Project) -> DataSpec:
    """Give the project's draft of its data or, if there is none, the confirmed data."""
    confirmed = project.data()
    return project.draft("data", DataSpec) or (confirmed.spec if confirmed else DataSpec())


def keep_changes(project: Project, spec: DataSpec) -> None:
    """Store the data as the page's widgets now have them, unless that is what the page started from."""
    if spec != draft_of(project):
        keep_draft(project, "data", spec)


def start_over_from(project: Project, spec: DataSpec) -> None:
    """Store a draft, and give every widget a new key, so that it takes its value from the draft."""
    keep_draft(project, "data", spec)
    st.session_state["data revision"] = st.session_state.get("data revision", 0) + 1


def confirm(project: Project, spec: DataSpec) -> DataSpec:
    """Make a draft the next version of the data, and give it as it was stored."""
    spec = spelled_out(spec, RememberedFiles(project))
    project.confirm_data(spec)
    history_of(project).take_missing_snapshots()
    start_over_from(project, spec)
    return spec


def redraw_from_draft() -> None:
    """Have the page drawn again once its draft is stored, since a choice has changed what other widgets should show."""
    st.session_state["data redraw"] = True


def redraw_if_asked(project: Project, spec: DataSpec) -> None:
    """Draw the page again if `redraw_from_draft` was called. Not for a viewer, whose choices it would undo."""
    if st.session_state.pop("data redraw", False) and project.is_editable:
        start_over_from(project, spec)
        st.rerun()


def with_entries(spec: DataSpec, kind: str, entries: Sequence[object]) -> DataSpec:
    """Replace the files of one kind."""
    return replace(spec, **{kind: tuple(entries)})  # type: ignore[arg-type]


def title_of_kind(kind: str) -> str:
    """Name a kind of file for a label."""
    return column_heading(kind)


def uploaded(key: str) -> list[Source]:
    """Give the files that the uploader with this key holds."""
    return [Source(upload.name, upload.getvalue()) for upload in st.session_state[key]]


def at_path(typed: str) -> Source:
    """Take the file at a path that the user typed. A server for a team refuses this."""
    if not is_local():
        raise InputError(Message("upload.path_on_server"))
    # Windows copies a path with quotation marks around it.
    return with_its_set(Path(typed.strip().strip('"')).expanduser())


def add_to_draft(project: Project, kind: str, sources: list[Source]) -> None:
    """Store files in the project, and add them to its draft. A phenotype file inherits the earlier ones' options."""
    draft = draft_of(project)
    notes: list[Message] = []
    held = project.files.held()
    # A season's file may take the place of the last one, which the confirmed data still have.
    confirmed = project.data()
    earlier = draft.phenotypes or (confirmed.spec.phenotypes if confirmed else ())
    for file_kind, source in sorted_by_kind(sources, kind, notes):
        file = project.files.add(source)
        entries = getattr(draft, file_kind)
        # A workbook may come again for another of its sheets.
        if file.sha256 in [entry.file.sha256 for entry in entries] and not _has_further_tables(project, file):
            if file.sha256 in held:
                notes.append(Message("upload.here_already", file=file.name))
            else:
                notes.append(Message("upload.back", file=file.name))
        elif file_kind == "phenotypes":
            books = books_for(project, file)
            inherited = inherited_options(earlier, file, RememberedFiles(project), books)
            if books:
                inherited = replace(inherited, classes=chosen_classes(project) | inherited.classes)
            draft = with_entries(draft, file_kind, [*entries, PhenotypeFile(file, inherited, books)])
        else:
            entry = GenotypeFile(file) if file_kind == "genotypes" else SiteFile(file)
            draft = with_entries(draft, file_kind, [*entries, entry])
    start_over_from(project, draft)
    st.session_state["upload notes"] = notes


def _has_further_tables(project: Project, file: FileRef) -> bool:
    """Whether a file is a workbook in which more than one sheet may hold data."""
    sheets = sheets_of(project, file)
    return len(sheets) > 1 and not sheet_of_records(sheets)


def upload_box(project: Project, kind: str, label: str, hint: str | None = None) -> None:
    """Draw the box that takes files of one kind. It is emptied once its files are in the draft."""
    turn = f"{kind} uploads"
    key = f"{project.id} {kind} {st.session_state.get(turn, 0)}"

    def take() -> None:
        try:
            add_to_draft(project, kind, uploaded(key))
        except SHOWN as error:
            st.session_state["upload error"] = error
        st.session_state[turn] = st.session_state.get(turn, 0) + 1

    st.file_uploader(label, None, True, key, help=hint, on_change=take, disabled=not project.is_editable)


def uploader(project: Project, kind: str, about: str) -> None:
    """Draw the box for one kind of file, with what such a file holds and its template."""
    upload_box(project, kind, title_of_kind(kind))
    st.caption(about)
    template_button(kind)


def path_form(project: Project) -> None:
    """Draw the form that adds a file by its path."""
    with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input(
            tr("Or the path of a file on this computer"), help=explain("Or the path of a file on this computer")
        )
        kind = st.selectbox(tr("It holds"), KINDS, format_func=title_of_kind, width=180)
        if st.form_submit_button(tr("Add")) and typed.strip():
            try:
                with st.spinner(tr("Copying...")):
                    add_to_draft(project, kind, [at_path(typed)])
            except SHOWN as error:
                st.session_state["upload error"] = error
            st.rerun()


def upload_messages() -> None:
    """Show the error and the notes of the last upload, once."""
    error = st.session_state.pop("upload error", None)
    if error:
        show_error(error)
    show_notes(st.session_state.pop("upload notes", ()))


def ask_about_namesakes(draft: DataSpec, store: Callable[[DataSpec], None]) -> bool:
    """Ask whether a file under an earlier one's name is further data or a correction. True if there is such a file.

    `store` is given the draft as the answer leaves it.
    """
    for kind in KINDS:
        entries = getattr(draft, kind)
        for earlier, later in combinations(entries, 2):
            if earlier.file.name != later.file.name or earlier.file == later.file:
                continue
            renamed = replace(later, file=replace(later.file, name=_free_name(later.file.name, draft)))
            both = [renamed if entry is later else entry for entry in entries]
            corrected = [
                _corrected(entry, later) if entry.file == earlier.file else entry
                for entry in entries
                if entry is not later
            ]
            answers = {tr("Keep both: it is further data"): both, tr("Replace it: this is a correction"): corrected}
            st.warning(tr("There is already a file named {name}.", name=code(later.file.name)), icon=":material/help:")
            with st.container(horizontal=True):
                for label, kept in answers.items():
                    st.button(label, on_click=store, args=[with_entries(draft, kind, kept)])
            return True
    return False


def _corrected(entry: Entry, later: Entry) -> Entry:
    """Put a later file in an entry's place, to be read in the same way."""
    if isinstance(entry, PhenotypeFile):
        return replace(entry, file=later.file, books=later.books)
    return replace(entry, file=later.file)


def _free_name(name: str, draft: DataSpec) -> str:
    """Number a file's name, as in `trial (2).csv`, so that no file of the draft has it."""
    path = Path(name)
    taken = {file.name for file in draft.files}
    numbered = (f"{path.stem} ({number}){path.suffix}" for number in count(2))
    return next(candidate for candidate in numbered if candidate not in taken)
