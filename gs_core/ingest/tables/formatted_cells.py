"""Finds the cells of a sheet that are shown as percentages or IDs, since calamine gives only their values.

A workbook lists its formats ahead of its cells, so the cells are searched only if it has such a format.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element, fromstring, iterparse

from gs_core.ingest.source import ZIP_START
from gs_core.ingest.tables.number_formats import Format, Percentage, SavedText, telling_format

# The row and the column count from 0.
FormattedCell = tuple[int, int, Format]
BUILT_IN_PERCENTAGES = {"9": "0%", "10": "0.00%"}
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
ODS_TELLING_STYLE = re.compile(rb'percentage|min-integer-digits="(?![01]")|embedded-text|<number:text>\w')
ODS_STYLES_WITHIN_BYTES = 2**22
SHOWN_AS_ID = re.compile(r"0[0-9]|[^\W\d][^$€£¥]*$|[0-9]+[-/][0-9]")


def formatted_cells(content: bytes, sheet: str) -> Iterator[FormattedCell]:
    """Yield the row, column and format of each cell of a sheet that is shown as a percentage or an ID.

    The cells may be empty, or hold text. An .xlsb workbook gives none.
    """
    if not content.startswith(ZIP_START):
        return _in_xls(content, sheet)
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/styles.xml" in archive.namelist():
        return _in_xlsx(archive, sheet)
    if "content.xml" in archive.namelist():
        return _in_ods(archive, sheet)
    return iter(())


def _in_xls(content: bytes, sheet: str) -> Iterator[FormattedCell]:
    """Yield the formatted cells of an .xls sheet, by looking up each cell's style among the workbook's formats."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    codes = {xf.xf_index: book.format_map[xf.format_key].format_str for xf in book.xf_list if not xf.is_style}
    formats = {style: found for style, code in codes.items() if (found := telling_format(code or ""))}
    if not formats:
        return
    cells = book.sheet_by_name(sheet)
    for row in range(cells.nrows):
        for column in range(cells.row_len(row)):
            found = formats.get(cells.cell_xf_index(row, column))
            if found:
                yield row, column, found


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[FormattedCell]:
    """Yield the formatted cells of an .xlsx sheet. Its XML is streamed, and only if some style has such a format."""
    styles = fromstring(archive.read("xl/styles.xml"))
    custom_codes = {code.get("numFmtId"): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/*")}
    codes = BUILT_IN_PERCENTAGES | custom_codes
    formats = {
        str(style): found
        for style, xf in enumerate(styles.iterfind("{*}cellXfs/*"))
        if (found := telling_format(codes.get(xf.get("numFmtId"), "")))
    }
    if not formats:
        return
    row = -1
    with archive.open(_sheet_part(archive, sheet)) as part:
        for _, element in iterparse(part):
            if element.tag.rpartition("}")[2] != "row":
                continue
            # A row or a cell may omit its address, and then follows the one before it.
            row = int(element.get("r", row + 2)) - 1
            column = -1
            for cell in element:
                column = _column_index(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                found = formats.get(cell.get("s", "0"))
                if found:
                    yield row, column, found
            element.clear()


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    """The path of a sheet's XML within the workbook."""
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    attributes = {entry.get("name"): entry.attrib for entry in sheets}[sheet]
    (link,) = (value for name, value in attributes.items() if name.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {entry.get("Id"): entry.attrib["Target"] for entry in links}
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def _column_index(address: str) -> int:
    """Give the column of a cell's address, from 0: 0 for A7, and 26 for AA7."""
    number = 0
    for letter in address.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _in_ods(archive: zipfile.ZipFile, sheet: str) -> Iterator[FormattedCell]:
    """Yield the formatted cells of an .ods sheet. Its XML is streamed, and only if some style has such a format."""
    parts = {"styles.xml", "content.xml"}.intersection(archive.namelist())
    if not any(ODS_TELLING_STYLE.search(archive.open(part).read(ODS_STYLES_WITHIN_BYTES)) for part in parts):
        return
    table = None
    row = 0
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{ODS_TABLE}table":
            table = element.get(f"{ODS_TABLE}name")
        elif event == "end" and element.tag == f"{ODS_TABLE}table-row":
            if table == sheet:
                # Equal rows, and equal cells, are saved once with their count.
                n_rows = int(element.get(f"{ODS_TABLE}number-rows-repeated", 1))
                column = 0
                for cell in element:
                    n_columns = int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1))
                    found = _ods_format(cell)
                    if found:
                        yield from product(range(row, row + n_rows), range(column, column + n_columns), [found])
                    column += n_columns
                row += n_rows
            element.clear()


def _ods_format(cell: Element) -> Format | None:
    if cell.get(ODS_VALUE_TYPE) == "percentage":
        return Percentage(places=0)
    shown = cell.findtext("{*}p", "")
    return SavedText(shown) if cell.get(ODS_VALUE_TYPE) == "float" and SHOWN_AS_ID.match(shown) else None
