"""A field book on paper: a map of each site, and a label with a QR code for each plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

import numpy as np

from gs_core.domain.designs import FieldBook
from gs_core.domain.messages import tr
from gs_core.features.common.html_pages import html_page
from gs_core.features.field_books.books import DESIGN_NAMES

# What fits a landscape page of either A4 or Letter.
ROWS_ON_A_PAGE = 12
COLUMNS_ON_A_PAGE = 12
# Any fixed mask is valid, and trying all eight takes most of the time that a code needs.
QR_MASK = 2
QUIET_ZONE = 4


@dataclass(frozen=True)
class LabelSheet:
    """A sheet of labels, in millimetres. `left` and `top` lead to the first label, and `gap` parts the columns."""

    paper: str
    columns: int
    rows: int
    width: float
    height: float
    left: float
    top: float
    gap: float


A4 = LabelSheet("A4", columns=3, rows=7, width=63.5, height=38.1, left=7.25, top=15.15, gap=2.5)
LETTER = LabelSheet("letter", columns=3, rows=10, width=66.675, height=25.4, left=4.7625, top=12.7, gap=3.175)


@dataclass(frozen=True)
class MapPage:
    """The part of a site that one page shows. `plots` has all the site's plots by row and column."""

    location: str
    rows: list[int]
    columns: list[int]
    plots: dict[tuple[int, int], Any]
    number: int
    n_pages: int

    def borders(self, row: int, column: int) -> str:
        """Name the sides of a plot on which its block or its replicate ends, as the template's classes."""
        plot = self.plots[row, column]
        sides = {"top": (-1, 0), "bottom": (1, 0), "left": (0, -1), "right": (0, 1)}
        classes = []
        for side, (down, across) in sides.items():
            beside = self.plots.get((row + down, column + across))
            if beside and beside.replicate != plot.replicate:
                classes.append(f"replicate-{side}")
            elif beside and beside.block != plot.block:
                classes.append(f"block-{side}")
        return " ".join(classes)


def field_map(book: FieldBook) -> bytes:
    """Write the maps of all sites as one HTML file, with a large field split over pages."""
    first = book.plots.iloc[0]
    return html_page(
        "field_books/map.html",
        title=f"{first['trial']} {first['year']}",
        design=tr(DESIGN_NAMES[book.design]),
        key=book.key,
        pages=list(_map_pages(book)),
    )


def _map_pages(book: FieldBook) -> Iterator[MapPage]:
    for location, site in book.plots.groupby("location", sort=False):
        plots = {(plot.row, plot.column): plot for plot in site.itertuples()}
        row_parts = _even_parts(site["row"].max(), ROWS_ON_A_PAGE)
        column_parts = _even_parts(site["column"].max(), COLUMNS_ON_A_PAGE)
        parts = list(product(row_parts, column_parts))
        for number, (rows, columns) in enumerate(parts, start=1):
            yield MapPage(location, rows, columns, plots, number, len(parts))


def _even_parts(last: int, most: int) -> list[list[int]]:
    """Cut the numbers from 1 to `last` into runs of nearly equal length, and of at most `most`."""
    n_parts = int(np.ceil(last / most))
    return [part.tolist() for part in np.array_split(np.arange(1, last + 1), n_parts)]


def labels(book: FieldBook, sheet: LabelSheet) -> bytes:
    """Write a label for each plot as one HTML file. Each site starts a new sheet."""
    per_sheet = sheet.rows * sheet.columns
    pages = []
    for _, site in book.plots.groupby("location", sort=False):
        plots = list(site.itertuples())
        pages += [plots[start : start + per_sheet] for start in range(0, len(plots), per_sheet)]
    return html_page("field_books/labels.html", key=book.key, sheet=sheet, pages=pages, qr_code=qr_code)


def qr_code(text: str) -> tuple[int, str]:
    """Encode a text. Gives the width of the code with its blank margin, and its dark squares as an SVG path."""
    import segno

    matrix = segno.make_qr(text, error="m", mask=QR_MASK).matrix
    strokes = []
    for y, row in enumerate(matrix, start=QUIET_ZONE):
        x = QUIET_ZONE
        for is_dark, run in groupby(row):
            length = len(list(run))
            if is_dark:
                strokes.append(f"M{x} {y}h{length}")
            x += length
    return len(matrix) + 2 * QUIET_ZONE, "".join(strokes)
