"""Every file of a field book, under its name."""

from collections.abc import Callable, Sequence

from gs_core.domain.designs import FieldBook
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.field_books.books import (
    TRAIT_FILE,
    app_files,
    plant_rows,
    plot_rows,
    trait_file,
    with_trait_columns,
    workbook,
)
from gs_core.features.field_books.printing import A4, LETTER, field_map, labels
from gs_core.features.field_books.traits import BookTrait, check_traits


def book_files(book: FieldBook, traits: Sequence[BookTrait]) -> dict[str, Callable[[], bytes]]:
    """Give the function that makes each file. Only a family trial with several plants in a plot has files of plants."""
    check_traits(traits)
    files = {
        "field_book.xlsx": lambda: workbook(book, plot_rows(book), traits),
        "field_book_for_excel.csv": lambda: csv_bytes(with_trait_columns(plot_rows(book), traits)),
        "field_book_app.zip": lambda: app_files(plot_rows(book), traits),
        TRAIT_FILE: lambda: trait_file(traits),
        "field_map.html": lambda: field_map(book),
        "labels_a4.html": lambda: labels(book, A4),
        "labels_letter.html": lambda: labels(book, LETTER),
    }
    if book.of_families and book.plants > 1:
        files |= {
            "plant_book.xlsx": lambda: workbook(book, plant_rows(book), traits),
            "plant_book_for_excel.csv": lambda: csv_bytes(with_trait_columns(plant_rows(book), traits)),
            "plant_book_app.zip": lambda: app_files(plant_rows(book), traits),
        }
    return files
