"""Workbooks read as their own CSV does, and cells such as 4.512 whose point may group thousands."""

import io
import zipfile

import pytest
import xlsxwriter
import xlwt

from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import read_phenotypes
from gs_core.ingest.tables import formatted_cells
from gs_core.ingest.tables.filters import RowFilter
from gs_core.ingest.tables.table import TableOptions, read_table
from gs_core.migrations.format_1 import converted
from tests.refusals import refused
from tests.support import source

# The text is that of LibreOffice 7.4's CSV: soffice --headless --convert-to csv, with cells saved as shown.
AS_SHOWN = [
    (7, "000", "007"),
    (0, "000", "000"),
    (1234, "000", "1234"),
    (7, '"F"000', "F007"),
    (12, r"\F000", "F012"),
    (7, '"F2-"000', "F2-007"),
    (7, '000"A"', "007A"),
    (102, "00-00", "01-02"),
    (12345, r"00\-00", "123-45"),
    (1203, "##-##", "12-03"),
    (15, '"L"General', "L15"),
    (7, "[Red]000", "007"),
    (7, "000;-000", "007"),
    (12, "[$-416]0000", "0012"),
    (0.07, "0%", "7%"),
    (-0.29, "0%", "-29%"),
    (0.1, "0.0%", "10.0%"),
    (0.1234, "0.00%", "12.34%"),
    (45000, "yyyy-mm-dd", "2023-03-15"),
]
UNROUNDED = [
    (0.12345, "0%", "12.345%"),
    (7.5, "000", "7.5"),
    (4.5678, "0.0", "4.5678"),
    (12, '0"%"', "12"),
    (12, '0 "cm"', "12"),
    (12, '"R$" 0', "12"),
    (4512, "#,##0", "4512"),
    (4512, '0"."000', "4512"),
    (1200, "00E+00", "1200"),
    ("7", "000", "7"),
]


def xlsx(rows):
    """A cell is a value, or a value and its format. The table is on a second sheet, and does not start at A1."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet("empty")
        sheet = book.add_worksheet("trial")
        for row, cells in enumerate(rows, start=2):
            for column, cell in enumerate(cells, start=25):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(row, column, value, book.add_format({"num_format": code}))
    return content.getvalue()


def xls(rows):
    book, content = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("empty")
    sheet = book.add_sheet("trial")
    for row, cells in enumerate(rows, start=2):
        for column, cell in enumerate(cells, start=25):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    book.save(content)
    return content.getvalue()


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def rows_of(content, **options):
    return [[cell for cell in row if cell] for _, row in read_table(source(content), TableOptions(**options)).rows()]


def first_fault(problem):
    fault = problem.arguments["fault"]
    return fault.arguments["fault"] if fault.id == "number.more_faults" else fault


def read(content, filters=(), **options):
    return read_phenotypes(source(content), PhenotypeOptions(TableOptions(**options), filters=filters))


@pytest.mark.parametrize("save", [xlsx, xls])
def test_cells_read_as_shown_but_are_not_rounded(save):
    cases = AS_SHOWN + UNROUNDED
    rows = rows_of(save([["line", "cell"], *(["a", (value, code)] for value, code, _ in cases)]))
    assert [cell for _, cell in rows] == [text for _, _, text in cases]


def test_an_ods_sheet_with_repeated_rows_and_cells():
    def cell(kind, value, shown, times=1):
        attributes = f'table:number-columns-repeated="{times}" office:value-type="{kind}" office:value="{value}"'
        return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"

    def row(cells, times=1):
        return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'

    header = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'
        for name in ("line", "a", "b", "c")
    )
    body = row(cell("float", 7, "007") + cell("percentage", 0.1, "10%", 2) + cell("float", 4512, "4.512"), times=2)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = f'<table:table table:name="trial">{row(header)}{body}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}>{table}</office:document-content>",
    }
    assert rows_of(zipped(parts)) == [["007", "10%", "10%", "4512"]] * 2


def test_a_workbook_gives_the_lines_and_values_of_its_csv():
    found = read(
        xlsx([["line", "lodging"], [(1, "000"), (0.1, "0%")], [(10, "000"), (0.04512, "0%")]]), decimal="comma"
    )
    assert (found.rows["line"].tolist(), found.values["lodging"].tolist()) == (["001", "010"], [10, 4.512])


def test_cells_are_not_searched_for_formats_that_only_round(monkeypatch):
    monkeypatch.delattr(formatted_cells, "iterparse")
    assert rows_of(xlsx([["line", "yield"], ["a", (4.567, "0.0")]])) == [["a", "4.567"]]


def test_damaged_formats_are_refused():
    archive = zipfile.ZipFile(io.BytesIO(xlsx([["line", "yield"], [(7, "000"), 1]])))
    parts = {name: archive.read(name) for name in archive.namelist()}
    with refused("workbook.formats_unreadable"):
        rows_of(zipped(parts | {"xl/styles.xml": parts["xl/styles.xml"] + b"<"}))


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["4.512", "3.880", "987"], "comma", [4512, 3880, 987]),
        (["4.512", 4.512, 3.881], "comma", [4512, 4.512, 3.881]),
        (["4.512", "1.204,5", 3.881], None, [4512, 1204.5, 3.881]),
        (["4.512", 4.3, 3.881], None, [4.512, 4.3, 3.881]),
        ([4.512, 3.881, 987], None, [4.512, 3.881, 987]),
        ([4.512, "3,5", 3.881], None, [4.512, 3.5, 3.881]),
        (["4.512", 987, 3880.5], None, None),
    ],
)
def test_text_follows_the_decimal_mark_and_a_number_never_does(cells, decimal, expected):
    found = read(xlsx([["line", "yield"], *zip("abc", cells, strict=True)]), decimal=decimal)
    if expected:
        assert found.values["yield"].tolist() == expected
    else:
        assert first_fault(found.problems["yield"]) == Message(
            "number.decimal_unclear", with_point=4.512, with_comma=4512
        )


@pytest.mark.parametrize(
    ("separator", "heading", "last", "height", "is_asked"),
    [
        (";", "Prod (kg/ha)", "4.172", "80", True),
        (";", "Prod", "4.172", "80", True),
        (";", "Prod", "3980", "80", True),
        (";", "Prod (t/ha)", "4.172", "80", False),
        (";", "Prod (sc/ha)", "4.172", "80", False),
        (";", "Prod", "4", "80", False),
        (";", "Prod", "0.987", "80", False),
        (";", "Prod (kg/ha)", "4.172", "80.5", False),
        ("\t", "prod_kg_ha", "4.172", "80", True),
        ("\t", "Prod", "985", "80", True),
        ("\t", "Prod", "999", "80", False),
        ("\t", "Prod", "4.172", "80", False),
        (",", "Prod (kg/ha)", "4.172", "80", False),
    ],
)
def test_a_point_that_may_group_thousands_is_questioned(separator, heading, last, height, is_asked):
    text = f"line|{heading}|height\na|3.101|{height}\nb|{last}|81\n".replace("|", separator)
    found = read(text)
    if is_asked:
        assert first_fault(found.problems[heading]) == Message(
            "number.decimal_unclear", with_point=3.101, with_comma=3101
        )
        assert read(text, decimal="comma").values[heading].iloc[0] == 3101
    else:
        assert found.values[heading].iloc[0] == 3.101


def test_a_filter_takes_the_decimal_mark_from_other_columns():
    found = read("line;yield;height\na;3.101;80.5\nb;4.172;81\n", filters=(RowFilter("yield", ">=", ("4",)),))
    assert found.rows["line"].tolist() == ["b"]


def test_raw_numbers_keep_the_reading_that_was_confirmed():
    workbook = xlsx([["line", "lodging", "yield"], [(7, "000"), (0.1, "0%"), "4.512"]])
    found = read(workbook, decimal="comma", raw_numbers=True)
    assert (found.rows["line"].tolist(), found.values.to_numpy().tolist()) == (["7"], [[0.1, 4.512]])
    assert read("line;yield\na;3.101\nb;4.172\n", raw_numbers=True).values["yield"].tolist() == [3.101, 4.172]


def test_only_options_stored_by_an_earlier_release_have_raw_numbers():
    stored = '{"decimal": null, "encoding": null, "header_row": null, "missing": [], "sheet": null}'
    assert from_json(TableOptions, converted(stored)).raw_numbers
    assert not from_json(TableOptions, to_json(TableOptions())).raw_numbers
