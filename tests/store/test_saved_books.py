import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd

from gs_core.features.data import DataSpec, PhenotypeFile, load_dataset
from gs_core.store.field_books import book_of, books_for, designed_plants, save_book, saved_books
from gs_core.store.projects import Workspace
from gs_core.store.transfer import export_project, import_project
from tests.field_books import LINES, measured, small_book
from tests.refusals import refused
from tests.support import source

BOOK = small_book(lines=["007", "NA", "=x", *LINES[3:]])


def with_values(project, book):
    file = project.files.add(source(measured(book)[["plot_id", "yield"]]))
    project.confirm_data(DataSpec(phenotypes=(PhenotypeFile(file, books=books_for(project, file)),)))


def test_a_book_is_saved_once_and_comes_back_as_it_was(project):
    with ThreadPoolExecutor(4) as pool:
        saved = set(pool.map(lambda run: save_book(project, BOOK, run), "abcd"))
    assert list(saved) == saved_books(project)
    pd.testing.assert_frame_equal(book_of(project, saved.pop()).plots, BOOK.plots)
    with refused("book.key_taken"):
        save_book(project, replace(BOOK, plots=BOOK.plots.assign(year=2028)), "e")


def test_values_are_joined_to_the_book_of_their_ids(project):
    families = small_book(key="W00000001", plants=5)
    for book in (families, BOOK):
        save_book(project, book, "run")
    with_values(project, families)
    assert [(saved.key, saved.has_values) for saved in saved_books(project)] == [
        (BOOK.key, False),
        (families.key, True),
    ]
    assert designed_plants(project, project.data().spec) == 5


def test_books_travel_with_an_export_that_has_no_genotypes(project):
    for book in (BOOK, small_book(key="W00000001")):
        save_book(project, book, "run")
    with_values(project, BOOK)
    exported = io.BytesIO()
    export_project(project, exported, genotypes=False)
    copy = import_project(Workspace(), source(exported.getvalue()))
    assert saved_books(copy) == saved_books(project)
    assert [book_of(copy, saved).key for saved in saved_books(copy)] == ["W00000001", BOOK.key]
    assert len(load_dataset(copy.data().spec, copy.files).phenotypes.plots) == 138


def test_a_viewer_reads_books_and_cannot_save_one():
    owned = Workspace(actor="a@example.org").create("p")
    saved = save_book(owned, BOOK, "run")
    owned.access.share({"b@example.org": "viewer"})
    viewed = Workspace(actor="b@example.org").find(owned.id)
    assert saved_books(viewed) == [saved]
    assert saved.actor == "a@example.org"
    with refused("access.viewer_only"):
        save_book(viewed, small_book(key="W00000001"), "run")
