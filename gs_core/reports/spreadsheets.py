"""Tables to download, in which no name turns into a formula."""

import io
import re
from collections.abc import Mapping

import pandas as pd

FORMULA_START = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that a spreadsheet would run gets an apostrophe first."""
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_inert)
    return safe.to_csv(index=False, float_format="%.15g", lineterminator="\r\n").encode("utf-8-sig")


def _inert(cell: object) -> object:
    return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def excel_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Text is stored as text, so that an ID such as 007 or 1-2 stays as it is."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for at, column in enumerate(table.columns):
                sheet.write_string(0, at, column, heading)
                for row, cell in enumerate(table[column].tolist(), start=1):
                    if isinstance(cell, str):
                        sheet.write_string(row, at, cell)
                    elif not pd.isna(cell):
                        sheet.write(row, at, cell)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
            sheet.autofit()
    return content.getvalue()
