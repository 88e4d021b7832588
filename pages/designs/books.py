"""The step that offers the files of a saved field book."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.store.field_books import saved_books
from gs_core.store.projects import Project
from pages.common.display import when
from pages.common.options import choice_in_address
from pages.designs.book_files import download_panel
from pages.designs.draft import open_next


def books_view(project: Project) -> None:
    """Ask for one of the saved books, the latest first, and offer its files."""
    books = {saved.key: saved for saved in sorted(saved_books(project), key=lambda saved: -saved.created)}
    if not books:
        st.info(tr("No field book has been saved yet. Save one from a design's map."), icon=":material/info:")
        st.button(tr("Go to the field map"), on_click=open_next, args=["field"])
        return
    labels = {
        key: tr("{title} ({moment}, plot IDs {book})", title=saved.title, moment=when(saved.created), book=key)
        for key, saved in books.items()
    }
    chosen = choice_in_address(tr("Field book"), labels, "book", format_func=labels.__getitem__)
    download_panel(project, books[chosen])
