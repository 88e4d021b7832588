"""A field book to fill in, as a spreadsheet or in the Field Book app."""

import csv
import re
from collections.abc import Sequence

import pandas as pd

from gs_core.domain.designs import BOOK_COLUMNS, FieldBook
from gs_core.domain.language import ENGLISH, local_number, read_by, reader
from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.phenotypes import FILLER
from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes, inert
from gs_core.features.field_books.traits import FORMAT_NAMES, BookTrait
from gs_core.ingest.archives import zipped
from gs_core.ingest.phenotypes.book_languages import BOOK_WORDS
from gs_core.ingest.phenotypes.field_books import TO_APP
from gs_core.ingest.tables.cells import BOOK_SHEETS

TRAIT_FILE = "traits.trt"
DESIGN_NAMES = {
    "rcbd": phrase("Randomised complete blocks"),
    "alpha": phrase("Alpha design"),
    "row-column": phrase("Resolvable row-column design"),
    "augmented": phrase("Augmented design"),
    "p-rep": phrase("Partially replicated design"),
}


def plot_rows(book: FieldBook) -> pd.DataFrame:
    """Give a row for each plot."""
    return book.plots[list(BOOK_COLUMNS)].reset_index(drop=True)


def plant_rows(book: FieldBook) -> pd.DataFrame:
    """Give a row for each plant outside the fillers. A plant's ID is its plot's, with its number."""
    plots = plot_rows(book)
    rows = plots[plots["type"] != FILLER].merge(pd.DataFrame({"plant": range(1, book.plants + 1)}), how="cross")
    rows.insert(rows.columns.get_loc("plot") + 1, "plant", rows.pop("plant"))
    rows.insert(0, "plant_id", rows.pop("plot_id") + "_" + rows["plant"].astype(str))
    return rows


def with_trait_columns(rows: pd.DataFrame, traits: Sequence[BookTrait]) -> pd.DataFrame:
    """Add an empty column for each trait, right after the columns that one needs in the field.

    The rest is in the reader's language, unless a trait has one of that language's headings as its name.
    """
    words = BOOK_WORDS[reader().language]
    if any(words.english_heading(trait.name) != trait.name for trait in traits):
        words = BOOK_WORDS["en"]
    labels = list(rows)
    split = labels.index("type") + 1
    lines = rows["line"].mask(rows["type"] == FILLER, rows["line"].replace(words.lines))
    worded = rows.assign(line=lines, type=rows["type"].replace(words.types))
    columns = [*labels[:split], *(trait.name for trait in traits), *labels[split:]]
    return worded.reindex(columns=columns).rename(columns=words.headings)


def workbook(book: FieldBook, rows: pd.DataFrame, traits: Sequence[BookTrait]) -> bytes:
    """Write an Excel workbook with the rows to fill in, and a sheet that says what they are."""
    plots = book.plots
    about = [
        (tr("Trial"), str(plots["trial"].iloc[0])),
        (tr("Year"), str(plots["year"].iloc[0])),
        (tr("Design"), tr(DESIGN_NAMES[book.design])),
        (tr("Book"), book.key),
        (tr("Sites"), ", ".join(plots["location"].unique())),
        (tr("Plots"), local_number(len(plots), ",")),
        (tr("To fill in"), tr("Type the values under the traits, and leave a cell empty where there is none.")),
        (tr("You may"), tr("Sort or delete rows, and add a column for a further trait or for notes.")),
        (tr_as("do not change", "Keep"), tr("The IDs in the first column. They join the values to the design.")),
        (
            tr("A mistake in sowing"),
            tr("Write the line that was sown in the column line. Winnow will ask you to confirm it."),
        ),
        (tr("To return it"), tr("Upload this file on Winnow's Designs or Data page.")),
        *((tr("Trait: {trait}", trait=trait.name), _description(trait)) for trait in traits),
    ]
    book_sheet, about_sheet = BOOK_SHEETS[reader().language]
    explanations = pd.DataFrame(about, columns=[tr("Item"), tr("Text")])
    return excel_bytes({book_sheet: with_trait_columns(rows, traits), about_sheet: explanations})


def _description(trait: BookTrait) -> str:
    """Say what a trait's column takes."""
    parts = [tr(FORMAT_NAMES[trait.format]), ", ".join(trait.categories)]
    if trait.minimum is not None:
        parts.append(tr("at least {minimum:.15g}", minimum=trait.minimum))
    if trait.maximum is not None:
        parts.append(tr("at most {maximum:.15g}", maximum=trait.maximum))
    return "; ".join(part for part in (*parts, trait.details) if part)


def _bound(value: float | None) -> str:
    return "" if value is None else f"{value:.15g}"


def trait_file(traits: Sequence[BookTrait]) -> bytes:
    """Write the app's list of traits. It reads the columns by their positions, and knows no byte-order mark."""
    table = pd.DataFrame(
        {
            "trait": [inert(trait.name.translate(TO_APP)) for trait in traits],
            "format": [trait.format for trait in traits],
            "defaultValue": "",
            "minimum": [_bound(trait.minimum) for trait in traits],
            "maximum": [_bound(trait.maximum) for trait in traits],
            "details": [inert(trait.details) for trait in traits],
            "categories": ["/".join(trait.categories) for trait in traits],
            "isVisible": "true",
            "realPosition": range(1, len(traits) + 1),
        }
    )
    return table.to_csv(index=False, quoting=csv.QUOTE_ALL, lineterminator="\n").encode()


@read_by(ENGLISH)
def app_files(rows: pd.DataFrame, traits: Sequence[BookTrait]) -> bytes:
    """Zip a field file for each site with the trait file. The app names a field after its file, so each name is new."""
    files = {}
    unit = rows.columns[0].removesuffix("_id")
    for location, of_site in rows.groupby("location", sort=False):
        key, site_number, *_ = of_site.iloc[0, 0].split("_")
        title = re.sub(r"[^\w-]+", "_", f"{of_site['trial'].iloc[0]:.40} {location:.40}").strip("_")
        # The app's database export adds a `location` of its own.
        field = of_site.rename(columns={"location": "site"})
        files[f"field_import/{title}_{unit}s_{key}_{site_number}.csv"] = csv_bytes(field, "utf-8")
    return zipped("", files | {f"trait/{TRAIT_FILE}": trait_file(traits)}).whole()
