"""The downloads of a saved field book, with the traits that it asks for."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.designs import FieldBook
from gs_core.features.field_books import TRAIT_FORMATS, BookTrait, ChosenTraits, book_files, proposed_traits
from gs_core.store.field_books import TRAITS_DRAFT, SavedBook, book_of
from gs_core.store.projects import Project
from pages.common.display import EXCEL_TYPE, download, file_stem
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for
from pages.common.messages import guarded

TYPES = {"xlsx": EXCEL_TYPE, "csv": "text/csv", "zip": "application/zip", "trt": "text/csv", "html": "text/html"}
TO_FILL_IN = {
    "field_book.xlsx": "Field book (Excel)",
    "field_book_for_excel.csv": "Field book (CSV)",
    "field_book_app.zip": "Files for the Field Book app",
    "traits.trt": "Trait file alone",
    "plant_book.xlsx": "Book of plants (Excel)",
    "plant_book_for_excel.csv": "Book of plants (CSV)",
    "plant_book_app.zip": "Plants for the Field Book app",
}
TO_PRINT = {"field_map.html": "Field map", "labels_a4.html": "Labels (A4)", "labels_letter.html": "Labels (Letter)"}


def download_panel(project: Project, saved: SavedBook) -> None:
    """Ask which traits to record, and offer the book's files. Each is made only when it is clicked."""
    with guarded():
        book = once_for(project, ("field book", saved.file), lambda: book_of(project, saved))
        traits = _traits(project)
        _buttons(book_files(book, traits), TO_FILL_IN, saved.title, saved.key)
        st.caption("For the app, unzip its files and copy the two folders into the app's folder on the device.")
        _to_print(book, saved)


def _buttons(files: Mapping[str, Callable[[], bytes]], labels: Mapping[str, str], *details: str) -> None:
    """Draw a button for each of the labelled files that the book has. The `details` go into the files' names."""
    with st.container(horizontal=True):
        for name, label in labels.items():
            if name in files:
                stem, ending = name.split(".")
                download(label, files[name], f"{file_stem(stem, *details)}.{ending}", TYPES[ending])


def _to_print(book: FieldBook, saved: SavedBook) -> None:
    """Offer the map and the labels, of all sites or of one."""
    sites = list(book.plots["location"].unique())
    site = None
    if len(sites) > 1:
        site = st.selectbox("Print for", sites, None, placeholder="All sites", key=f"{saved.key} print", width=320)
    if site is not None:
        book = replace(book, plots=book.plots[book.plots["location"] == site])
    _buttons(book_files(book, ()), TO_PRINT, saved.key, site or saved.title)
    st.caption("Open the map or the labels in a browser, and print from there.")


def _traits(project: Project) -> tuple[BookTrait, ...]:
    """Ask for the traits and their formats. The choice is kept for the project's next book."""
    data = project.data()
    proposed: tuple[BookTrait, ...] = ()
    if data:
        proposed = once_for(
            project, (TRAITS_DRAFT, data.spec), lambda: proposed_traits(data.spec, RememberedFiles(project))
        )
    key = revision_of(project, TRAITS_DRAFT, ChosenTraits)
    stored = project.draft(TRAITS_DRAFT, ChosenTraits)
    before = proposed if stored is None else stored.traits
    known = {trait.name: trait for trait in (*proposed, *before)}
    names = st.multiselect(
        "Traits to record",
        list(known),
        [trait.name for trait in before],
        accept_new_options=True,
        placeholder="Choose a trait, or type a new one",
        help=explain("Traits to record"),
        wrap=True,
        key=f"{key} names",
    )
    traits = tuple(known.get(name, BookTrait(name.strip())) for name in names)
    if traits:
        with st.expander("Formats and limits in the Field Book app", key=f"{project.id} trait formats"):
            traits = _formats(traits, f"{key} formats {names}")
    if traits != before:
        keep_draft(project, TRAITS_DRAFT, ChosenTraits(traits))
    return traits


def _formats(traits: tuple[BookTrait, ...], key: str) -> tuple[BookTrait, ...]:
    """Let the user edit each trait's format, bounds, categories and details."""
    table = pd.DataFrame(map(vars, traits)).astype({"minimum": float, "maximum": float})
    table["categories"] = table["categories"].map("/".join)
    columns = {
        "name": st.column_config.TextColumn("Trait", disabled=True),
        "format": st.column_config.SelectboxColumn("Format", options=TRAIT_FORMATS, required=True),
        "minimum": st.column_config.NumberColumn("Minimum"),
        "maximum": st.column_config.NumberColumn("Maximum"),
        "details": st.column_config.TextColumn("Hint"),
        "categories": st.column_config.TextColumn("Categories, as low/mid/high"),
    }
    edited = st.data_editor(table, column_config=columns, hide_index=True, placeholder="", key=key)
    return tuple(
        BookTrait(
            name=row["name"],
            format=row["format"],
            minimum=None if pd.isna(row["minimum"]) else row["minimum"],
            maximum=None if pd.isna(row["maximum"]) else row["maximum"],
            details=row["details"],
            categories=tuple(filter(None, map(str.strip, row["categories"].split("/")))),
        )
        for row in edited.fillna({"details": "", "categories": ""}).to_dict("records")
    )
