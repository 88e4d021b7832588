"""Delimited text and workbooks as numbered rows of text cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.source import ZIP_START, Source
from gs_core.ingest.tables.workbooks import as_text, marked_texts, spell_numbers
from gs_core.ingest.text import decode

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

Row = tuple[int, list[str]]
SAMPLE_ROWS = 60
WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")
# The encoding and the separator are told from this much of a file.
SAMPLE_BYTES = 2**24
BMS_SHEETS = {"Description", "Observation"}
# By language, the sheet of a field book that is filled in, and the one that explains it.
BOOK_SHEETS = {
    "en": ("Field book", "About this book"),
    "pt_BR": ("Caderneta de campo", "Sobre esta caderneta"),
    "es": ("Libro de campo", "Acerca de este libro"),
}
TEXT_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Cells:
    """A file as numbered rows of text.

    `rows()` starts afresh at each call, and skips empty rows. A workbook has no `separator`.

    `preface` has rows that a format's reader took out of the way of the table. `marked_texts` has a workbook's cells
    that hold a point or a comma and are stored as text, not as numbers.
    """

    rows: Callable[[], Iterator[Row]]
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    encoding: str | None = None
    preface: tuple[list[str], ...] = ()
    marked_texts: frozenset[str] = frozenset()


def read_cells(source: Source, *, sheet: str | None, encoding: str | None, raw_numbers: bool = False) -> Cells:
    """Read delimited text, or one sheet of a workbook.

    With `raw_numbers`, a workbook's formats are not read, nor which of its cells are stored as text.
    """
    start = source.start(SAMPLE_BYTES)
    if start.startswith(WORKBOOK_STARTS):
        return _workbook_cells(source, source.whole(), sheet, raw_numbers=raw_numbers)
    whole_rows = start if len(start) < SAMPLE_BYTES else start.rpartition(b"\n")[0] or start
    text, encoding = decode(source.name, whole_rows, encoding)
    separator = _separator(source.name, text)
    codec = "utf_8_sig" if encoding == "utf_8" else encoding
    return Cells(lambda: _text_rows(source.name, source.lines(codec), separator), separator, encoding=encoding)


def sheet_names(source: Source) -> tuple[str, ...]:
    """List a workbook's sheets. The list is empty for a file that is no readable workbook."""
    if not source.start().startswith(WORKBOOK_STARTS):
        return ()
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        return tuple(CalamineWorkbook.from_filelike(io.BytesIO(source.whole())).sheet_names)
    except CalamineError:
        return ()


def _text_rows(name: str, lines: Iterable[str], separator: str, *, strict: bool = True) -> Iterator[Row]:
    """Split lines of text into cells. Unless it is `strict`, it stops in silence at a fault of quoting."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first_line = 1
    try:
        for cells in reader:
            # An unclosed quotation mark would silently take the rows after it into one cell.
            if strict and reader.line_num > first_line and any(_holds_rows(c, separator, cells) for c in cells):
                raise csv.Error
            if any(map(str.strip, cells)):
                yield first_line, cells
            first_line = reader.line_num + 1
    except UnicodeError as error:
        raise InputError(Message("table.encoding_changes", file=name, row=first_line)) from error
    except csv.Error as error:
        if strict:
            raise InputError(Message("table.open_quote", file=name, row=first_line)) from error


def _holds_rows(cell: str, separator: str, row: list[str]) -> bool:
    """Whether a cell's later lines have as many separators as a row, and so seem to be rows themselves."""
    return any(line.count(separator) >= max(1, len(row) - 1) for line in cell.splitlines()[1:])


def _separator(name: str, text: str) -> str:
    """Find the separator: the one that the file declares, or else the one that fits best, or else a space."""
    declared = re.match(r'"?sep=([,;\t|])', text, flags=re.IGNORECASE)
    if declared:
        return declared.group(1)
    scores = {separator: _fit(name, text, separator) for separator in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else " "


def _fit(name: str, text: str, separator: str) -> float:
    """Score how well a separator explains the first rows: equal widths, and no other separator left in cells."""
    lines = (match.group() for match in TEXT_LINE.finditer(text))
    rows = [cells for _, cells in islice(_text_rows(name, lines, separator, strict=False), SAMPLE_ROWS)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    cells = [cell for row in rows for cell in row[:50]]
    whole = sum(not re.search(r"[\t;|]|,(?![0-9]+(?:[eE][-+]?[0-9]+)?\s*$)", cell) for cell in cells)
    return max(widths.values()) / len(rows) + whole / len(cells)


def sheet_of_records(sheets: Collection[str]) -> str | None:
    """Name the sheet that holds the records in a workbook of BMS or in Winnow's field book. None for any other."""
    if BMS_SHEETS.issubset(sheets):
        return "Observation"
    return next((book for book, about in BOOK_SHEETS.values() if book in sheets and about in sheets), None)


def _sole_sheet(source: Source, workbook: "CalamineWorkbook") -> str:
    """Find the one sheet that holds data, or else the `sheet_of_records`."""
    names = workbook.sheet_names
    # Looking at a sheet parses it, which a lone one is spared.
    if len(names) == 1:
        return names[0]
    filled = [name for name in names if workbook.get_sheet_by_name(name).height]
    if known := sheet_of_records(filled):
        return known
    if len(filled) > 1:
        raise InputError(Message("workbook.several_sheets", file=source.name, sheets=filled))
    return filled[0] if filled else names[0]


def _workbook_cells(source: Source, content: bytes, sheet: str | None, *, raw_numbers: bool) -> Cells:
    """Read the rows of one sheet of a workbook as text, skipping blank rows.

    If no `sheet` is named, `_sole_sheet` chooses it. Unless `raw_numbers` is set, numbers are spelt as their cell
    formats show them, as percentages or IDs.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(ZIP_START):
            source.check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = tuple(workbook.sheet_names)
        if sheet is None:
            sheet = _sole_sheet(source, workbook)
        elif sheet not in names:
            raise InputError(Message("workbook.no_such_sheet", file=source.name, sheet=sheet, sheets=names))
        values = workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(Message("workbook.cannot_open", file=source.name)) from error
    texts = frozenset[str]()
    if not raw_numbers:
        texts = marked_texts(values)
        spell_numbers(values, texts, source.name, content, sheet)

    def rows() -> Iterator[Row]:
        for number, row in enumerate(values, start=1):
            cells = [as_text(value) for value in row]
            if any(map(str.strip, cells)):
                yield number, cells

    return Cells(rows, sheet=sheet, sheets=names, marked_texts=texts)
