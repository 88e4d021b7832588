"""Genotypes of any format, and plain tables of numbers or letters with lines in rows or in columns."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import compress, count, islice

import numpy as np

from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.genotypes import Genotypes, as_floats, as_stored, blocks, transposed
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.genotypes.coding import Coding, find_coding
from gs_core.ingest.genotypes.formats.calls import (
    GenotypeOptions,
    GenotypeReading,
    Orientation,
    mixed_ploidy,
    reading_of,
    refuse_repeats,
)
from gs_core.ingest.genotypes.formats.dart import refuse_bare_scores
from gs_core.ingest.genotypes.formats.letters import alleles_in, count_alleles, look_like_letters
from gs_core.ingest.genotypes.formats.recognition import recognise
from gs_core.ingest.genotypes.formats.unlabelled import refuse_headerless, refuse_nameless_rows
from gs_core.ingest.genotypes.formats.wells import (
    is_empty_well,
    is_named_as_well,
    is_no_call,
    marks_empty_well,
    wells_note,
)
from gs_core.ingest.genotypes.limits import check_shape, check_sides
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells
from gs_core.ingest.tables.numbers import MISSING_CODES, is_missing, is_unknown, read_numbers
from gs_core.ingest.tables.table import ID_WORDS, Table, table_in

ANNOTATIONS = ID_WORDS | {
    *names.MAP,
    *names.FAMILY,
    *names.ENTRY_TYPE,
    "fid",
    "sex",
    "ploidy",
    *names.REMARKS,
    *names.QUALITY,
}
MARKER_NAME = re.compile(r"(snp|rs|ss|ax|mk|marker|chr|wpt|m)[-_.]?[0-9]|.*snp|s[0-9]+[abd]?_[0-9]{3}", re.IGNORECASE)
INDEX_CALL = re.compile(r"[0-9.](?:[/|][0-9.])+")


@dataclass(frozen=True)
class _Grid:
    """A table's calls, as `codes` that index its distinct `spellings`, which are few.

    `corner` is the keyword of the heading above the rows' names. `families` is by row name.
    """

    table: Table
    corner: str
    row_names: list[str]
    row_numbers: list[int]
    column_names: list[str]
    column_numbers: list[int]
    codes: np.ndarray
    spellings: list[str]
    notes: list[str]
    families: dict[str, str]

    def locate(self, marked: np.ndarray) -> Message:
        """Name the first cell whose spelling is marked in a mask over `spellings`."""
        for row, codes in enumerate(self.codes):
            columns = np.flatnonzero(marked[codes])
            if len(columns):
                column = columns[0]
                return Message(
                    "calls.at_cell",
                    file=self.table.name,
                    row=self.row_numbers[row],
                    column=self.column_names[column],
                    call=self.spellings[codes[column]],
                )
        raise ValueError("no cell is marked")

    def lines_and_markers(self, lines_in: Orientation) -> tuple[list[str], list[str]]:
        """Give the names of the lines and of the markers, for a table that lies this way round."""
        if lines_in == "rows":
            return self.row_names, self.column_names
        return self.column_names, self.row_names

    def counts(self) -> np.ndarray:
        """Count the cells that have each spelling."""
        parts = (self.codes[rows].ravel() for rows in blocks(*self.codes.shape))
        return np.sum([np.bincount(part, minlength=len(self.spellings)) for part in parts], axis=0)


@dataclass(frozen=True)
class Known:
    """The names of lines and markers in other files, which tell which way round a table lies."""

    lines: frozenset[str] = frozenset()
    markers: frozenset[str] = frozenset()


def read_genotypes(source: Source, options: GenotypeOptions, known: Known | None = None) -> GenotypeReading:
    """Read a genotype file of any format."""
    found = recognise(source, options)
    if not isinstance(found, Cells):
        return found()
    table = table_in(source.name, found, options.table)
    refuse_headerless(table)
    refuse_nameless_rows(table)
    grid = _read_grid(table)
    lines_in = options.lines_in or _orientation(grid, known or Known())
    grid = _without_empty_wells(grid, lines_in)
    lines, markers = grid.lines_and_markers(lines_in)
    if lines_in == "rows":
        refuse_repeats(source.name, markers, "marker", "columns", grid.column_numbers)
    else:
        refuse_repeats(source.name, markers, "marker", "rows", grid.row_numbers)
    check_shape(source.name, len(lines), len(markers))
    if look_like_letters(grid.spellings):
        return _letter_reading(grid, lines_in, options)
    if any(INDEX_CALL.fullmatch(cell.strip()) for cell in grid.spellings):
        grid, options = _indexes_counted(grid, options)
    values = _values(grid)
    counts = grid.counts()
    if options.coding is None:
        refuse_bare_scores(source.name, markers, values)
    if grid.table.header[0].casefold() == "<marker>":
        grid.notes.append(f"{source.name}: TASSEL counts the commoner allele of each file, so its files may disagree.")
    coding = find_coding(values, counts, name=options.coding, ploidy=options.ploidy, locate=grid.locate)
    beyond = int(counts[(values < coding.bounds[0]) | (values > coding.bounds[1])].sum())
    if beyond:
        grid.notes.append(f"{source.name}: {counted(beyond, 'dosage')} just outside the range set to its edge.")
    dosages = as_stored(coding.dosages(values))[grid.codes]
    if lines_in == "columns":
        dosages = transposed(dosages)
    if coding.name == "centred" and options.coding is None:
        _refuse_doubtful_centring(source.name, dosages, coding)
    genotypes = Genotypes(tuple(lines), tuple(markers), dosages, coding.ploidy)
    families = grid.families if lines_in == "rows" else {}
    return GenotypeReading(genotypes, lines_in, str(coding), tuple(grid.notes), families, options.coding is not None)


def _without_empty_wells(grid: _Grid, lines_in: Orientation) -> _Grid:
    """Leave out the samples that are wells without DNA, and the spellings that only they have."""
    samples, codes = (grid.row_names, grid.codes) if lines_in == "rows" else (grid.column_names, grid.codes.T)
    has_marks = any(map(marks_empty_well, grid.spellings))
    kept = np.ones(len(samples), bool)
    for at, name in enumerate(samples):
        if has_marks or is_named_as_well(name):
            calls = {grid.spellings[code]: n for code, n in enumerate(np.bincount(codes[at])) if n}
            kept[at] = not is_empty_well(name, calls, grid.table.options.missing)
    if kept.all():
        return grid
    if not kept.any():
        raise InputError(Message("genotypes.only_wells", file=grid.table.name))
    grid.notes.append(wells_note(grid.table.name, compress(samples, ~kept)))
    lines = list(compress(samples, kept))
    if lines_in == "rows":
        numbers = list(compress(grid.row_numbers, kept))
        families = {line: grid.families[line] for line in lines if line in grid.families}
        grid = replace(grid, row_names=lines, row_numbers=numbers, codes=grid.codes[kept], families=families)
    else:
        numbers = list(compress(grid.column_numbers, kept))
        grid = replace(grid, column_names=lines, column_numbers=numbers, codes=grid.codes[:, kept])
    return replace(grid, spellings=[cell if n else "" for cell, n in zip(grid.spellings, grid.counts(), strict=True)])


def _letter_reading(grid: _Grid, lines_in: Orientation, options: GenotypeOptions) -> GenotypeReading:
    """Read a table of calls in letters."""
    file = grid.table.name
    lines, markers = grid.lines_and_markers(lines_in)
    codes = grid.codes.T if lines_in == "rows" else grid.codes
    calls = alleles_in(grid.spellings, options.table.missing)
    found = count_alleles(file, codes, lines, calls, grid.locate, options.ploidy, grid.notes)
    reading = reading_of(file, "letter table", found.labelled(lines, markers), lines_in, grid.notes)
    return replace(reading, families=grid.families if lines_in == "rows" else {})


def _indexes_counted(grid: _Grid, options: GenotypeOptions) -> tuple[_Grid, GenotypeOptions]:
    """Respell calls that were copied out of a VCF, such as 0/1, as their number of alleles other than REF."""
    calls = [cell.strip()[::2] if INDEX_CALL.fullmatch(cell.strip()) else "" for cell in grid.spellings]
    lengths = np.array([0 if "." in call else len(call) for call in calls])
    ploidy = options.ploidy or int(np.bincount(lengths, grid.counts() * (lengths > 0)).argmax()) or 2
    absent = [
        is_missing(cell, options.table.missing) or "." in call for cell, call in zip(grid.spellings, calls, strict=True)
    ]
    odd = (lengths != ploidy) & ~np.array(absent)
    if (odd).any():
        raise InputError(Message("genotypes.other_ploidy", cell=grid.locate(odd), ploidy=ploidy))
    spellings = ["" if gap else str(ploidy - call.count("0")) for call, gap in zip(calls, absent, strict=True)]
    return replace(grid, spellings=spellings), replace(options, coding="dosage", ploidy=ploidy)


def _read_grid(table: Table) -> _Grid:
    """Read the rows of a table, and set aside the rows and columns that hold no calls."""
    id_column, call_columns, skipped = _columns(table)
    notes = list(table.notes)
    family_columns = [table.header.index(name) for name in skipped if keyword(name) in names.FAMILY][:1]
    skipped = [name for name in skipped if table.header.index(name) not in family_columns]
    if skipped:
        notes.append(f"{table.name}: columns that hold no calls were left out: {listed(skipped)}.")
    first = call_columns[0]
    last = call_columns[-1]
    ploidy_columns = [at for at, name in enumerate(table.header) if keyword(name) == "ploidy"]
    ploidies: set[str] = set()
    unbroken = last - first + 1 == len(call_columns)
    code_of: dict[str, int] = defaultdict(count().__next__)
    row_names = []
    row_numbers = []
    code_rows: list[np.ndarray] = []
    families = {}
    for number, cells in table.rows():
        check_sides(table.name, len(code_rows), len(call_columns))
        if len(cells) <= max(last, id_column):
            if len(cells) == 1:
                notes.append(f"{table.name}, row {number}: {quoted(cells[0])} stands alone and was skipped.")
                continue
            raise InputError(
                Message("genotypes.short_row", file=table.name, row=number, n_cells=len(cells), width=len(table.header))
            )
        name = clean(cells[id_column])
        if not name and (all(map(is_missing, cells)) or all(is_no_call(cells[column]) for column in call_columns)):
            continue
        if not name:
            raise InputError(Message("genotypes.unnamed_row", file=table.name, row=number))
        if keyword(name) in (*names.SUMMARY_ROW, "maf", "callrate") or (not code_rows and keyword(name) in names.MAP):
            notes.append(f"{table.name}, row {number}: {quoted(name)} holds no calls and was skipped.")
            continue
        calls = cells[first : last + 1] if unbroken else [cells[column] for column in call_columns]
        codes = np.fromiter(map(code_of.__getitem__, calls), np.uint32, len(calls))
        code_rows.append(codes.astype(np.min_scalar_type(len(code_of))))
        for family in _known_cells(cells, family_columns):
            families[name] = clean(family)
        ploidies.update(cell.strip() for cell in _known_cells(cells, ploidy_columns))
        if len(ploidies) > 1:
            raise mixed_ploidy(table.name, [name])
        row_names.append(name)
        row_numbers.append(number)
    if not code_rows:
        raise InputError(Message("genotypes.no_rows", file=table.name))
    return _Grid(
        table=table,
        corner=keyword(table.header[id_column]),
        row_names=row_names,
        row_numbers=row_numbers,
        column_names=[table.header[column] for column in call_columns],
        column_numbers=[column + 1 for column in call_columns],
        codes=np.vstack(code_rows),
        spellings=list(code_of),
        notes=notes,
        families=families,
    )


def _known_cells(cells: list[str], columns: list[int]) -> list[str]:
    """Take a row's cells in these columns, where it has them and they are not blank or missing."""
    return [cells[at] for at in columns if at < len(cells) and not is_unknown(cells[at])]


def _columns(table: Table) -> tuple[int, list[int], list[str]]:
    """Find the column of names, the columns of calls, and the headings of annotation columns."""
    words = [keyword(name) for name in table.header]
    ids = [column for column, word in enumerate(words) if word in ID_WORDS]
    sample = [cells for _, cells in islice(table.rows(), 200)]
    # Row numbers, or an annotation, may stand before the names.
    firsts = [cells[0].strip() for cells in sample]
    counts_rows = any(firsts == [str(start + at) for at in range(len(firsts))] for start in (0, 1))
    numbered = counts_rows or (not words[0] and ids[:1] == [1])
    displaced = words[0] not in ID_WORDS and (numbered or words[0] in ANNOTATIONS or ids == [len(words) - 1])
    id_column = ids[0] if ids and displaced else 0
    calls = []
    skipped = []
    for column, name in enumerate(table.header):
        if column == id_column or (column == 0 and numbered):
            continue
        if words[column] in ANNOTATIONS:
            skipped.append(name)
        elif name:
            calls.append(column)
        elif not all(is_no_call(cells[column]) for cells in sample if column < len(cells)):
            raise InputError(
                Message("genotypes.unnamed_column", file=table.name, row=table.header_row, column=column + 1)
            )
    if not calls:
        raise InputError(Message("genotypes.no_call_columns", file=table.name))
    return id_column, calls, skipped


def _orientation(grid: _Grid, known: Known) -> Orientation:
    """Tell whether the lines are the rows or the columns: by known names, by the headings, or by the shape."""
    in_rows = len(known.lines.intersection(grid.row_names)) + len(known.markers.intersection(grid.column_names))
    in_columns = len(known.lines.intersection(grid.column_names)) + len(known.markers.intersection(grid.row_names))
    if max(in_rows, in_columns) > 10 * min(in_rows, in_columns):
        return "rows" if in_rows > in_columns else "columns"
    if grid.table.header[0] == "<Marker>" or grid.corner.startswith(("samplename", "accession", "subjectid", "dna")):
        return "rows"
    if grid.corner in names.MARKER or any(keyword(name) in names.MAP for name in grid.table.header[:12]):
        return "columns"
    like_rows = _share_like_markers(grid.row_names)
    like_columns = _share_like_markers(grid.column_names)
    if grid.corner in names.LINE and grid.corner not in ("id", "name"):
        return "rows"
    if abs(like_rows - like_columns) > 0.5:
        return "columns" if like_rows > like_columns else "rows"
    far_wider = not grid.corner and len(grid.column_names) > max(1000, 10 * len(grid.row_names))
    if far_wider or (grid.corner in ("id", "name") and len(grid.column_names) > len(grid.row_names)):
        grid.notes.append(f"{grid.table.name}: the rows were taken as lines. If they are markers, say so (--lines-in).")
        return "rows"
    raise InputError(
        Message("genotypes.orientation_unclear", file=grid.table.name, rows=grid.row_names, columns=grid.column_names)
    )


def _share_like_markers(labels: list[str]) -> float:
    """Give the share of the first labels that look like the names of markers."""
    return float(np.mean([bool(MARKER_NAME.match(label)) for label in labels[:500]]))


def _values(grid: _Grid) -> np.ndarray:
    """Read the number behind each spelling, with NaN for a missing call."""
    # No dosage reaches a thousand, so a comma in one is always its decimal mark.
    spellings = [cell.replace(",", ".") for cell in grid.spellings]
    numbers = read_numbers(spellings, replace(grid.table, options=replace(grid.table.options, decimal="point")))
    faulty = np.array([cell in numbers.faults for cell in spellings])
    if faulty.any():
        raise InputError(
            Message(
                "genotypes.faulty_call", cell=grid.locate(faulty), fault=numbers.faults[spellings[int(faulty.argmax())]]
            )
        )
    values = np.array([numbers.values[cell] for cell in spellings])
    for code in MISSING_CODES:
        if (values == code).any():
            values[values == code] = np.nan
            grid.notes.append(f"{grid.table.name}: {code} was read as a missing call.")
    if np.isnan(values).all():
        raise InputError(Message("calls.all_missing", file=grid.table.name))
    return values


def _refuse_doubtful_centring(file: str, dosages: np.ndarray, coding: Coding) -> None:
    """Refuse -1/0/1 calls that would make most lines heterozygous: they may be 0/1, with -1 for missing."""
    middle = (as_floats(dosages[:, :2000]) == coding.ploidy / 2).mean(axis=0)
    if len(dosages) >= 20 and (middle > 0.75).mean() > 0.1:
        raise InputError(Message("coding.doubtful_centring", file=file))
