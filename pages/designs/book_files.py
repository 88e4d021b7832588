"""The downloads of a saved field book, with the traits that it asks for."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.designs import FieldBook
from gs_core.domain.language import ENGLISH, reader
from gs_core.domain.messages import phrase, tr
from gs_core.features.field_books import (
    FORMAT_NAMES,
    TRAIT_FORMATS,
    BookTrait,
    ChosenTraits,
    book_files,
    proposed_traits,
)
from gs_core.store.field_books import TRAITS_DRAFT, SavedBook, book_of
from gs_core.store.projects import Project
from pages.common.downloads import EXCEL_TYPE, download, file_stem
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for
from pages.common.messages import guarded
from pages.common.typed_decimals import decimal_column, for_editing, typed_decimal

TYPES = {"xlsx": EXCEL_TYPE, "csv": "text/csv", "zip": "application/zip", "trt": "text/csv", "html": "text/html"}
TO_FILL_IN = {
    "field_book.xlsx": phrase("Field book (Excel)"),
    "field_book_for_excel.csv": phrase("Field book (CSV)"),
    "field_book_app.zip": phrase("Files for the Field Book app"),
    "traits.trt": phrase("Trait file alone"),
    "plant_book.xlsx": phrase("Book of plants (Excel)"),
    "plant_book_for_excel.csv": phrase("Book of plants (CSV)"),
    "plant_book_app.zip": phrase("Plants for the Field Book app"),
}
TO_PRINT = {
    "field_map.html": phrase("Field map"),
    "labels_a4.html": phrase("Labels (A4)"),
    "labels_letter.html": phrase("Labels (Letter)"),
}


def download_panel(project: Project, saved: SavedBook) -> None:
    """Ask which traits to record, and offer the book's files. Each is made only when it is clicked."""
    with guarded():
        book = once_for(project, ("field book", saved.file), lambda: book_of(project, saved))
        traits = _traits(project)
        _buttons(book_files(book, traits), TO_FILL_IN, saved.title, saved.key)
        st.caption(tr("For the app, unzip its files and copy the two folders into the app's folder on the device."))
        _to_print(book, saved)


def _buttons(files: Mapping[str, Callable[[], bytes]], labels: Mapping[str, str], *details: str) -> None:
    """Draw a button for each of the labelled files that the book has. The `details` go into the files' names."""
    with st.container(horizontal=True):
        for name, label in labels.items():
            if name in files:
                stem, ending = name.split(".")
                if reader() != ENGLISH:
                    stem = tr(label).removesuffix(")")
                download(tr(label), files[name], f"{file_stem(stem, *details)}.{ending}", TYPES[ending])


def _to_print(book: FieldBook, saved: SavedBook) -> None:
    """Offer the map and the labels, of all sites or of one."""
    sites = list(book.plots["location"].unique())
    site = None
    if len(sites) > 1:
        site = st.selectbox(
            tr("Print for"), sites, None, placeholder=tr("All sites"), key=f"{saved.key} print", width=320
        )
    if site is not None:
        book = replace(book, plots=book.plots[book.plots["location"] == site])
    _buttons(book_files(book, ()), TO_PRINT, saved.key, site or saved.title)
    st.caption(tr("Open the map or the labels in a browser, and print from there."))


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
        tr("Traits to record"),
        list(known),
        [trait.name for trait in before],
        accept_new_options=True,
        placeholder=tr("Choose a trait, or type a new one"),
        help=explain("Traits to record"),
        wrap=True,
        key=f"{key} names",
    )
    traits = tuple(known.get(name, BookTrait(name.strip())) for name in names)
    if traits:
        with st.expander(tr("Formats and limits in the Field Book app"), key=f"{project.id} trait formats"):
            traits = _formats(traits, f"{key} formats {names}")
    if traits != before:
        keep_draft(project, TRAITS_DRAFT, ChosenTraits(traits))
    return tuple(replace(trait, details=trait.worded_details) for trait in traits)


def _formats(traits: tuple[BookTrait, ...], key: str) -> tuple[BookTrait, ...]:
    """Let the user edit each trait's format, bounds, categories and details."""
    table = pd.DataFrame(map(vars, traits)).astype({"minimum": float, "maximum": float})
    table["details"] = [trait.worded_details for trait in traits]
    table["categories"] = table["categories"].map("/".join)
    formats: dict = {name: tr(title) for name, title in FORMAT_NAMES.items()}
    columns = {
        "name": st.column_config.TextColumn(tr("Trait"), disabled=True),
        "format": st.column_config.SelectboxColumn(
            tr("Format"), options=TRAIT_FORMATS, format_func=formats.__getitem__, required=True
        ),
        "minimum": decimal_column(tr("Minimum")),
        "maximum": decimal_column(tr("Maximum")),
        "details": st.column_config.TextColumn(tr("Hint")),
        "categories": st.column_config.TextColumn(tr("Categories, as low/mid/high")),
    }
    cells = for_editing(table, ["minimum", "maximum"])
    edited = st.data_editor(cells, column_config=columns, hide_index=True, placeholder="", key=key)
    rows = edited.fillna({"details": "", "categories": ""}).to_dict("records")
    return tuple(
        BookTrait(
            name=row["name"],
            format=row["format"],
            minimum=typed_decimal(row["minimum"]),
            maximum=typed_decimal(row["maximum"]),
            details=trait.details if row["details"] == trait.worded_details else row["details"],
            categories=tuple(filter(None, map(str.strip, row["categories"].split("/")))),
        )
        for trait, row in zip(traits, rows, strict=True)
    )
