import csv
import io

import pandas as pd
from python_calamine import CalamineWorkbook

from gs_core.domain.traits import Target
from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes
from gs_core.features.prediction.figures import gebv_by_family

NAMES = ["=1+1", "+x", "-A", "@b", " =2", "007", "B73*Mo17*x", "{=1+1}", "<b>"]
TABLE = pd.DataFrame({"line": NAMES, "=gebv": -1.5})


def test_no_cell_of_a_csv_starts_a_formula_and_numbers_stay_numbers():
    header, *rows = csv.reader(io.StringIO(csv_bytes(TABLE).decode("utf-8-sig")))
    assert header == ["line", "'=gebv"]
    assert [name for name, _ in rows] == ["'" + name for name in NAMES[:5]] + NAMES[5:]
    assert {value for _, value in rows} == {"-1.5"}


def test_a_workbook_holds_names_as_they_are():
    rows = CalamineWorkbook.from_filelike(io.BytesIO(excel_bytes({"s": TABLE}))).get_sheet_by_index(0).to_python()
    assert rows == [["line", "=gebv"], *([name, -1.5] for name in NAMES)]


def test_tags_in_names_are_escaped_in_plots():
    ranking = pd.DataFrame({"line": ["<b>"], "family": ["<i>"], "entry_type": "candidate", "gebv": [1.0]})
    figure = gebv_by_family(ranking, "<u>", Target())
    shown = figure.data[0].x[0], figure.data[0].text[0], figure.layout.yaxis.title.text
    assert shown == ("&lt;i&gt;", "&lt;b&gt;", "&lt;u&gt;")
