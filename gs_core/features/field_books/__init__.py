"""The files that take a planned trial to the field: books, the Field Book app's files, maps and labels."""

from gs_core.features.field_books.files import book_files
from gs_core.features.field_books.progress import plots_with_values
from gs_core.features.field_books.traits import FORMAT_NAMES, TRAIT_FORMATS, BookTrait, ChosenTraits, proposed_traits

__all__ = [
    "FORMAT_NAMES",
    "TRAIT_FORMATS",
    "BookTrait",
    "ChosenTraits",
    "book_files",
    "plots_with_values",
    "proposed_traits",
]
