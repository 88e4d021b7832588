import io

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from gs_core.features.common import spreadsheets
from gs_core.features.common.spreadsheets import excel_bytes


def sheets_in(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    return {name: pd.DataFrame(own[1:], columns=own[0]) for name, own in rows.items()}


def cells_in(tables):
    return sorted(cell for table in tables for cell in table.melt("line").itertuples(index=False))


@pytest.mark.parametrize(("n_rows", "n_columns", "n_sheets"), [(4, 3, 1), (5, 3, 2), (4, 4, 2), (9, 6, 9), (0, 4, 2)])
def test_a_table_past_a_sheets_limits_goes_on_in_further_sheets(monkeypatch, n_rows, n_columns, n_sheets):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 5)
    monkeypatch.setattr(spreadsheets, "SHEET_COLUMNS", 3)
    table = pd.DataFrame(np.arange(n_rows * (n_columns - 1)).reshape(n_rows, n_columns - 1)).add_prefix("trait")
    table.insert(0, "line", [f"{row:03}" for row in range(n_rows)])
    sheets = sheets_in(excel_bytes({"a name as long as Excel allows.": table}))
    assert len(sheets) == n_sheets
    assert all(len(sheet) < 5 and sheet.shape[1] <= 3 for sheet in sheets.values())
    assert cells_in(sheets.values()) == cells_in([table])


def test_the_column_after_excels_last_is_kept():
    table = pd.DataFrame([range(16_385)]).add_prefix("m")
    sheets = sheets_in(excel_bytes({"calls": table}))
    assert sheets["calls (1 of 2)"].shape == (1, 16_384)
    assert sheets["calls (2 of 2)"].to_dict("records") == [{"m0": 0, "m16384": 16_384}]
