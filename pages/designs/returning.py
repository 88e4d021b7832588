"""Filled field books on their way back into the project's data."""

from dataclasses import replace
from functools import partial

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.data import Dataset, DataSpec, PhenotypeFile, trait_problems
from gs_core.features.field_books import plots_with_values
from gs_core.store.field_books import SavedBook, book_of, books_in
from gs_core.store.projects import Project
from pages.common.drafts import revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, dataset_of, once_for
from pages.common.messages import code, guarded, show_error, show_notes, show_question
from pages.common.routes import go_to
from pages.data.uploads import (
    ask_about_namesakes,
    confirm,
    draft_of,
    start_over_from,
    upload_box,
    upload_messages,
)

HEADINGS = {
    "location": phrase("Site"),
    "plots": phrase("Plots"),
    "with_values": phrase("Plots with values"),
    "traits": phrase("Traits"),
}


def return_panel(project: Project) -> None:
    """Take filled books, say what they add to the data, and offer to accept that as a new version."""
    # Without this, a draft that another visitor has changed could not be changed back.
    revision_of(project, "data", DataSpec)
    upload_box(project, "phenotypes", tr("Filled field books"), explain("Filled field books"))
    upload_messages()
    draft = draft_of(project)
    if ask_about_namesakes(draft, partial(start_over_from, project)):
        return
    latest = project.data()
    confirmed = latest.spec if latest else DataSpec()
    known = {entry.file for entry in confirmed.phenotypes}
    new = [entry for entry in draft.phenotypes if entry.file not in known]
    if new:
        _offer(project, draft, confirmed, new)
    elif books := books_in(project, confirmed):
        with guarded():
            _show_progress(project, books, dataset_of(project, confirmed.records_only))
        if st.button(
            tr("Go to Families") if books[0].of_families else tr("Go to Trials"), icon=":material/arrow_forward:"
        ):
            _go_on(books[0])


def _offer(project: Project, draft: DataSpec, confirmed: DataSpec, new: list[PhenotypeFile]) -> None:
    """Show what the `new` files hold. They can be accepted here if they are books, and nothing has to be asked."""
    st.markdown(tr("Not yet in the data: {files:commas}", files=[code(entry.file.name) for entry in new]))
    books = books_in(project, DataSpec(phenotypes=tuple(new)))
    is_settled = False
    with guarded():
        is_settled = _review(project, draft, confirmed, new, books)
    with st.container(horizontal=True):
        if is_settled and st.button(
            tr("Accept and go on"), type="primary", icon=":material/check:", disabled=not project.is_editable
        ):
            confirm(project, draft)
            _go_on(books[0])
        if st.button(tr("Review on the Data page"), type="secondary" if is_settled else "primary"):
            go_to("data")
        without = _without(draft, new, confirmed)
        st.button(
            tr("Take them out"), on_click=start_over_from, args=(project, without), disabled=not project.is_editable
        )


def _without(draft: DataSpec, new: list[PhenotypeFile], confirmed: DataSpec) -> DataSpec:
    """Take the new files out of a draft, and put back any that they replaced. Its other changes stay."""
    entries = []
    for entry in draft.phenotypes:
        if entry not in new:
            entries.append(entry)
        else:
            entries += [earlier for earlier in confirmed.phenotypes if earlier.file.name == entry.file.name]
    return replace(draft, phenotypes=tuple(entries))


def _review(
    project: Project, draft: DataSpec, confirmed: DataSpec, new: list[PhenotypeFile], books: list[SavedBook]
) -> bool:
    """Show what was joined, with its notes and questions. True if one click can accept it."""
    readings = [RememberedFiles(project).phenotypes(entry) for entry in new]
    unjoined = [entry.file.name for entry in new if not entry.books]
    if unjoined:
        raise InputError(Message("book.not_joined", count=len(unjoined), files=unjoined))
    dataset = dataset_of(project, draft.records_only)
    _show_progress(project, books, dataset)
    earlier_notes = dataset_of(project, confirmed.records_only).notes if confirmed.phenotypes else ()
    show_notes(note for note in dataset.notes if note not in earlier_notes)
    problems = [problem for reading in readings for problem in trait_problems(reading)]
    for problem in problems:
        show_error(Message("trait.unusable", problem=problem))
    if not all(len(reading.values.columns) for reading in readings) and not problems:
        raise InputError(Message("data.no_usable_trait", file=", ".join(reading.file for reading in readings)))
    questions = [question.message for question in dataset.phenotypes.questions]
    # A file may have been replaced, but none removed, and nothing else changed.
    kept_names = {entry.file.name for entry in draft.phenotypes}
    lacks_a_file = any(entry.file.name not in kept_names for entry in confirmed.phenotypes)
    has_other_choices = any(entry not in (*new, *confirmed.phenotypes) for entry in draft.phenotypes)
    if lacks_a_file or has_other_choices or replace(draft, phenotypes=confirmed.phenotypes) != confirmed:
        questions.append(Message("book.other_changes"))
    for question in questions:
        show_question(question)
    return not questions and not problems


def _show_progress(project: Project, books: list[SavedBook], dataset: Dataset) -> None:
    """Show how many plots of each site have values."""
    for saved in books:
        book = once_for(project, ("field book", saved.file), partial(book_of, project, saved))
        st.markdown(tr("Joined to {title} (book {key})", title=code(saved.title), key=code(saved.key)))
        st.dataframe(
            plots_with_values(book, dataset.phenotypes).rename(columns=lambda name: tr(HEADINGS[name])), hide_index=True
        )


def _go_on(saved: SavedBook) -> None:
    go_to("families" if saved.of_families else "trials")
