"""The field books that a project has sent to the field. A saved book never changes, and outlasts its run.

A book's plots are an upload, so that a spec can name them by their hash. The rest is a row among the drafts.
"""

import io
import time
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.designs import BOOK_COLUMNS, FieldBook, FieldDesign
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.features.data import DataSpec, FileRef, Source
from gs_core.features.field_books import ChosenTraits
from gs_core.ingest.phenotypes.field_books import keys_in
from gs_core.store.access import EDITOR, VIEWER
from gs_core.store.projects import Project

PREFIX = "saved field book "
TRAITS_DRAFT = "traits to record"
TEXT_COLUMNS = ("plot_id", "location", "line", "type", "trial", "family")


@dataclass(frozen=True)
class SavedBook:
    """A field book that the `actor` saved from the run `run_id`, at the Unix time `created`.

    `has_values` says whether the latest version of the data has a file that was joined to it.
    """

    key: str
    title: str
    run_id: str
    actor: str
    created: float
    n_plots: int
    file: FileRef
    design: FieldDesign
    of_families: bool
    plants: int
    has_values: bool = False


def save_book(project: Project, book: FieldBook, run_id: str) -> SavedBook:
    """Save a book, unless it is saved already, and give it as it was first saved."""
    project.access.require(EDITOR)
    plots = book.plots[list(BOOK_COLUMNS)]
    content = plots.to_csv(index=False, float_format="%.0f", lineterminator="\n").encode()
    new = SavedBook(
        key=book.key,
        title=f"{plots['trial'].iloc[0]} {plots['year'].iloc[0]}".strip(),
        run_id=run_id,
        actor=project.workspace.actor,
        created=time.time(),
        n_plots=len(plots),
        file=project.files.add(Source(f"field book {book.key}.csv", content)),
        design=book.design,
        of_families=book.of_families,
        plants=book.plants,
    )
    statement = "INSERT OR IGNORE INTO drafts VALUES (?, ?, ?)"
    project.workspace.database.change(statement, project.id, PREFIX + book.key, to_json(new))
    saved = next(saved for saved in saved_books(project) if saved.key == book.key)
    if (saved.file, saved.of_families, saved.plants) != (new.file, new.of_families, new.plants):
        raise InputError(Message("book.key_taken", key=book.key))
    return saved


def saved_books(project: Project) -> list[SavedBook]:
    """List the project's books, the newest first."""
    project.access.require(VIEWER)
    query = "SELECT content FROM drafts WHERE project = ? AND name LIKE ? ORDER BY rowid DESC"
    books = [
        from_json(SavedBook, row["content"]) for row in project.workspace.database.rows(query, project.id, PREFIX + "%")
    ]
    data = project.data() if books else None
    joined = data.spec.field_books if data else []
    return [replace(saved, has_values=saved.file in joined) for saved in books]


def book_of(project: Project, saved: SavedBook) -> FieldBook:
    """Read a saved book."""
    content = io.BytesIO(project.files.source(saved.file).whole())
    plots = pd.read_csv(content, dtype=str, keep_default_na=False)
    for column in plots.columns.difference(TEXT_COLUMNS):
        is_blank = plots[column] == ""
        plots[column] = plots[column].mask(is_blank).astype("Int64" if is_blank.any() else int)
    return FieldBook(plots, saved.design, saved.of_families, saved.plants)


def books_for(project: Project, file: FileRef) -> tuple[FileRef, ...]:
    """Find the saved books whose plot IDs stand in an upload."""
    books = saved_books(project)
    keys = keys_in(project.files.source(file)) if books else set()
    return tuple(saved.file for saved in books if saved.key in keys)


def chosen_classes(project: Project) -> dict[str, tuple[str, ...]]:
    """Give the classes of the traits in words that the project's books ask for."""
    chosen = project.draft(TRAITS_DRAFT, ChosenTraits)
    return chosen.classes if chosen else {}


def books_in(project: Project, data: DataSpec) -> list[SavedBook]:
    """List the saved books that these data's files are joined to, the newest first."""
    return [saved for saved in saved_books(project) if saved.file in data.field_books]


def designed_plants(project: Project, data: DataSpec) -> int | None:
    """Give the plants in a plot of the newest family trial whose book these data are joined to, if it has several."""
    return next((saved.plants for saved in books_in(project, data) if saved.of_families and saved.plants > 1), None)
