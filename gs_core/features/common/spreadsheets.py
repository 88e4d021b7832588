"""Tables to download, in which no name turns into a formula."""

import io
import re
from collections.abc import Mapping
from itertools import product

import pandas as pd

FORMULA_START = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")
WIDEST_COLUMN = 90
# Excel's limits. The rows include the header.
SHEET_ROWS, SHEET_COLUMNS, SHEET_NAME_LENGTH = 1_048_576, 16_384, 31


def decimals(values: pd.Series) -> int:
    """Enough places to tell the values apart, and to keep a digit or two of the smaller ones."""
    values = values.dropna().astype(float)
    if (values == values.round()).all():
        return 0
    spread = values.std() if values.std() > 1e-9 * values.abs().max() else values.abs().max() / 20
    smallest = values.abs().quantile(0.25, interpolation="higher")
    return next((places for places in range(8) if spread * 10**places >= 10 and not 0 < smallest * 10**places < 5), 8)


def _is_by_trait(table: pd.DataFrame) -> bool:
    return table.columns[0] == "Trait"


def rounded_by_trait(table: pd.DataFrame) -> pd.DataFrame:
    """Where each row is a trait, a column mixes units, so each number keeps its own three or four digits."""
    if not _is_by_trait(table):
        return table
    numbers = table.select_dtypes("float").map(lambda cell: float(f"{cell:.4g}" if abs(cell) >= 1 else f"{cell:.3g}"))
    return table.assign(**numbers)


def number_formats(table: pd.DataFrame) -> dict[str, str]:
    """By column of fractions, as `format` takes them."""
    fractions = table.select_dtypes("float").items()
    return {name: ".10g" if _is_by_trait(table) else f".{decimals(cells)}f" for name, cells in fractions}


def csv_bytes(table: pd.DataFrame, encoding: str = "utf-8-sig") -> bytes:
    """UTF-8 with the mark that Excel needs. Text that a spreadsheet would run gets an apostrophe first."""
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_inert)
    return safe.to_csv(index=False, float_format="%.15g", lineterminator="\r\n").encode(encoding)


def _inert(cell: object) -> object:
    return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _within_sheet_limits(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Split each table that is too large for a sheet into numbered parts, which all start with its first column."""
    sheets = {}
    for name, table in tables.items():
        n_rows, n_columns = table.shape
        if n_rows < SHEET_ROWS and n_columns <= SHEET_COLUMNS:
            sheets[name] = table
            continue
        tops, lefts = range(0, max(n_rows, 1), SHEET_ROWS - 1), range(1, max(n_columns, 2), SHEET_COLUMNS - 1)
        for number, (top, left) in enumerate(product(tops, lefts), start=1):
            columns = [0, *range(left, min(left + SHEET_COLUMNS - 1, n_columns))]
            ending = f" ({number} of {len(tops) * len(lefts)})"
            sheets[name[: SHEET_NAME_LENGTH - len(ending)] + ending] = table.iloc[top : top + SHEET_ROWS - 1, columns]
    return sheets


def excel_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Text is stored as text, so that an ID such as 007 or 1-2 stays as it is. A large table takes several sheets."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F6B4A"})
        for name, table in _within_sheet_limits(sheets).items():
            sheet = book.add_worksheet(name)
            for at, (column, cells) in enumerate(table.items()):
                places = decimals(cells) if cells.dtype.kind == "f" and not _is_by_trait(table) else 0
                longest = 10 if cells.dtype.kind in "fiub" else max(map(len, map(str, cells.tolist())), default=0)
                look = {"num_format": f"0.{'0' * places}" if places else "General", "valign": "top"}
                style = book.add_format(look | {"text_wrap": longest > WIDEST_COLUMN})
                sheet.set_column(at, at, min(max(longest + 2, len(str(column)) + 4), WIDEST_COLUMN))
                sheet.write_string(0, at, column, heading)
                for row, cell in enumerate(cells.tolist(), start=1):
                    if isinstance(cell, str):
                        sheet.write_string(row, at, cell, style)
                    elif not pd.isna(cell):
                        sheet.write(row, at, cell, style)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
            sheet.repeat_rows(0)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
    return content.getvalue()
