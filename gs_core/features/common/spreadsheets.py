"""Tables to download, in which no name turns into a formula."""

import io
import re
from collections.abc import Mapping
from itertools import product

import pandas as pd

from gs_core.domain.language import reader
from gs_core.domain.messages import tr
from gs_core.features.common.wording import worded_table

# The format of a column whose cells have each been rounded to their own digits.
AS_ROUNDED = ".10g"
FORMULA_START = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")
WIDEST_COLUMN = 90
# Excel's limits. The rows include the header.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
SHEET_NAME_LENGTH = 31
NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\]")


def decimals(values: pd.Series) -> int:
    """Count the decimals, up to 8, that tell the values apart and keep a digit or two of the smaller ones."""
    values = values.dropna().astype(float)
    if (values == values.round()).all():
        return 0
    largest = values.abs().max()
    # Values that are all alike have no spread to go by, so a twentieth of their size stands in.
    spread = values.std() if values.std() > 1e-9 * largest else largest / 20
    lower_quartile = values.abs().quantile(0.25, interpolation="higher")
    for places in range(8):
        shows_spread = spread * 10**places >= 10
        blurs_small_values = 0 < lower_quartile * 10**places < 5
        if shows_spread and not blurs_small_values:
            return places
    return 8


def _is_by_trait(table: pd.DataFrame) -> bool:
    return table.columns[0] == tr("Trait")


def rounded_by_trait(table: pd.DataFrame) -> pd.DataFrame:
    """Round a table with a row for each trait to three or four significant digits. Others are unchanged.

    The columns of such a table mix units, so no one number of decimals would suit them.
    """
    if not _is_by_trait(table):
        return table
    numbers = table.select_dtypes("float").map(lambda cell: float(f"{cell:.4g}" if abs(cell) >= 1 else f"{cell:.3g}"))
    return table.assign(**numbers)


def number_formats(table: pd.DataFrame) -> dict[str, str]:
    """Give a format specification, as `format` takes it, for each column of floats."""
    fractions = table.select_dtypes("float").items()
    return {name: AS_ROUNDED if _is_by_trait(table) else f".{decimals(cells)}f" for name, cells in fractions}


def csv_bytes(table: pd.DataFrame, encoding: str = "utf-8-sig") -> bytes:
    """Write a table as CSV, by default in UTF-8 with the byte-order mark that Excel needs.

    Where the reader writes a decimal comma, semicolons part the columns, as their Excel expects.
    Text that a spreadsheet would run as a formula gets an apostrophe first.
    """
    safe = worded_table(table, "page").rename(columns=inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(inert)
    mark = reader().decimal_mark
    separator = ";" if mark == "," else ","
    text = safe.to_csv(index=False, sep=separator, decimal=mark, float_format="%.15g", lineterminator="\r\n")
    return text.encode(encoding)


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _within_sheet_limits(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Split each table that is too large for a sheet into numbered parts, which all start with its first column."""
    sheets = {}
    for name, table in tables.items():
        n_rows, n_columns = table.shape
        if n_rows < SHEET_ROWS and n_columns <= SHEET_COLUMNS:
            sheets[name] = table
            continue
        tops = range(0, max(n_rows, 1), SHEET_ROWS - 1)
        lefts = range(1, max(n_columns, 2), SHEET_COLUMNS - 1)
        for number, (top, left) in enumerate(product(tops, lefts), start=1):
            columns = [0, *range(left, min(left + SHEET_COLUMNS - 1, n_columns))]
            ending = " " + tr("({number} of {total})", number=number, total=len(tops) * len(lefts))
            sheets[name[: SHEET_NAME_LENGTH - len(ending)] + ending] = table.iloc[top : top + SHEET_ROWS - 1, columns]
    return sheets


def excel_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Write tables as the named sheets of an Excel workbook. A very large table takes several sheets.

    Text is stored as text, so that an ID such as 007 or 1-2 stays as it is.
    """
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F6B4A"})
        for name, table in _within_sheet_limits(sheets).items():
            sheet = book.add_worksheet(NOT_IN_SHEET_NAMES.sub(" ", name)[:SHEET_NAME_LENGTH])
            for position, (column, cells) in enumerate(worded_table(table, "page").items()):
                places = decimals(cells) if cells.dtype.kind == "f" and not _is_by_trait(table) else 0
                longest = 10 if cells.dtype.kind in "fiub" else max(map(len, map(str, cells.tolist())), default=0)
                look = {"num_format": f"0.{'0' * places}" if places else "General", "valign": "top"}
                style = book.add_format(look | {"text_wrap": longest > WIDEST_COLUMN})
                width = max(longest + 2, len(str(column)) + 4)
                sheet.set_column(position, position, min(width, WIDEST_COLUMN))
                sheet.write_string(0, position, column, heading)
                for row, cell in enumerate(cells.tolist(), start=1):
                    if isinstance(cell, str):
                        sheet.write_string(row, position, cell, style)
                    elif not pd.isna(cell):
                        sheet.write(row, position, cell, style)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
            sheet.repeat_rows(0)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
    return content.getvalue()
