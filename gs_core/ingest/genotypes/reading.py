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
    """The file's cells as indexes into their distinct spellings, which are few."""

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

    def counts(self) -> np.ndarray:
        parts = (self.codes[rows].ravel() for rows in blocks(*self.codes.shape))
        return np.sum([np.bincount(part, minlength=len(self.spellings)) for part in parts], axis=0)


@dataclass(frozen=True)
class Known:
    """Names from other files, which tell which way round a table lies."""

    lines: frozenset[str] = frozenset()
    markers: frozenset[str] = frozenset()


def read_genotypes(source: Source, options: GenotypeOptions, known: Known | None = None) -> GenotypeReading:
    if not isinstance(found := recognise(source, options), Cells):
        return found()
    table = table_in(source.name, found, options.table)
    refuse_headerless(table)
    refuse_nameless_rows(table)
    grid = _read_grid(table)
    lines_in = options.lines_in or _orientation(grid, known or Known())
    grid = _without_empty_wells(grid, lines_in)
    lines, markers = (grid.row_names, grid.column_names) if lines_in == "rows" else (grid.column_names, grid.row_names)
    if lines_in == "rows":
        refuse_repeats(source.name, markers, "marker", "columns", grid.column_numbers)
    else:
        refuse_repeats(source.name, markers, "marker", "rows", grid.row_numbers)
    check_shape(source.name, len(lines), len(markers))
    if look_like_letters(grid.spellings):
        return _letter_reading(grid, lines_in, options)
    if any(INDEX_CALL.fullmatch(cell.strip()) for cell in grid.spellings):
        grid, options = _indexes_counted(grid, options)
    values, counts = _values(grid), grid.counts()
    if options.coding is None:
        refuse_bare_scores(source.name, markers, values)
    if grid.table.header[0].casefold() == "<marker>":
        grid.notes.append(f"{source.name}: TASSEL counts the commoner allele of each file, so its files may disagree.")
    coding = find_coding(values, counts, name=options.coding, ploidy=options.ploidy, locate=grid.locate)
    if beyond := int(counts[(values < coding.bounds[0]) | (values > coding.bounds[1])].sum()):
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
    has_marks, kept = any(map(marks_empty_well, grid.spellings)), np.ones(len(samples), bool)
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
    in_rows, file = lines_in == "rows", grid.table.name
    lines, markers = (grid.row_names, grid.column_names) if in_rows else (grid.column_names, grid.row_names)
    calls = alleles_in(grid.spellings, options.table.missing)
    found = count_alleles(
        file, grid.codes.T if in_rows else grid.codes, lines, calls, grid.locate, options.ploidy, grid.notes
    )
    genotypes = Genotypes(
        tuple(lines), tuple(markers), found.dosages, found.ploidy, found.counted_alleles, found.other_alleles
    )
    return replace(
        reading_of(file, "letter table", genotypes, lines_in, grid.notes), families=grid.families if in_rows else {}
    )


def _indexes_counted(grid: _Grid, options: GenotypeOptions) -> tuple[_Grid, GenotypeOptions]:
    """Calls copied out of a VCF, such as 0/1, as the number of alleles that are not the reference."""
    calls = [cell.strip()[::2] if INDEX_CALL.fullmatch(cell.strip()) else "" for cell in grid.spellings]
    lengths = np.array([0 if "." in call else len(call) for call in calls])
    ploidy = options.ploidy or int(np.bincount(lengths, grid.counts() * (lengths > 0)).argmax()) or 2
    absent = [
        is_missing(cell, options.table.missing) or "." in own for cell, own in zip(grid.spellings, calls, strict=True)
    ]
    if (odd := (lengths != ploidy) & ~np.array(absent)).any():
        raise InputError(Message("genotypes.other_ploidy", cell=grid.locate(odd), ploidy=ploidy))
    spellings = ["" if gap else str(ploidy - call.count("0")) for call, gap in zip(calls, absent, strict=True)]
    return replace(grid, spellings=spellings), replace(options, coding="dosage", ploidy=ploidy)


def _read_grid(table: Table) -> _Grid:
    id_column, call_columns, skipped = _columns(table)
    notes = list(table.notes)
    family_columns = [table.header.index(name) for name in skipped if keyword(name) in names.FAMILY][:1]
    if skipped := [name for name in skipped if table.header.index(name) not in family_columns]:
        notes.append(f"{table.name}: columns that hold no calls were left out: {listed(skipped)}.")
    first, last = call_columns[0], call_columns[-1]
    ploidy_columns, ploidies = (
        [at for at, name in enumerate(table.header) if keyword(name) == "ploidy"],
        dict[str, str](),
    )
    unbroken = last - first + 1 == len(call_columns)
    code_of: dict[str, int] = defaultdict(count().__next__)
    row_names, row_numbers, code_rows, families = [], [], list[np.ndarray](), {}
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
        for cell in (cells[at] for at in family_columns if at < len(cells) and not is_unknown(cells[at])):
            families[name] = clean(cell)
        for cell in (cells[at] for at in ploidy_columns if at < len(cells) and not is_unknown(cells[at])):
            if ploidies.setdefault(cell.strip(), name) and len(ploidies) > 1:
                raise mixed_ploidy(table.name, [name])
        row_names.append(name)
        row_numbers.append(number)
    if not code_rows:
        raise InputError(Message("genotypes.no_rows", file=table.name))
    columns = [table.header[column] for column in call_columns]
    corner = keyword(table.header[id_column])
    positions = [column + 1 for column in call_columns]
    codes = np.vstack(code_rows)
    return _Grid(table, corner, row_names, row_numbers, columns, positions, codes, list(code_of), notes, families)


def _columns(table: Table) -> tuple[int, list[int], list[str]]:
    """The column of names, the columns of calls, and the headings of annotation columns."""
    words = [keyword(name) for name in table.header]
    ids = [column for column, word in enumerate(words) if word in ID_WORDS]
    sample = [cells for _, cells in islice(table.rows(), 200)]
    # Row numbers, or an annotation, may stand before the names.
    numbered = [cells[0].strip() for cells in sample] in (
        [str(i + start) for i in range(len(sample))] for start in (0, 1)
    )
    numbered = numbered or (not words[0] and ids[:1] == [1])
    displaced = words[0] not in ID_WORDS and (numbered or words[0] in ANNOTATIONS or ids == [len(words) - 1])
    id_column = ids[0] if ids and displaced else 0
    calls, skipped = [], []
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
    sides = grid.row_names, grid.column_names
    in_rows, in_columns = (
        len(known.lines.intersection(a)) + len(known.markers.intersection(b)) for a, b in (sides, sides[::-1])
    )
    if max(in_rows, in_columns) > 10 * min(in_rows, in_columns):
        return "rows" if in_rows > in_columns else "columns"
    if grid.table.header[0] == "<Marker>" or grid.corner.startswith(("samplename", "accession", "subjectid", "dna")):
        return "rows"
    if grid.corner in names.MARKER or any(keyword(name) in names.MAP for name in grid.table.header[:12]):
        return "columns"
    like_rows, like_columns = (
        np.mean([bool(MARKER_NAME.match(name)) for name in side[:500]]) for side in (grid.row_names, grid.column_names)
    )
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


def _values(grid: _Grid) -> np.ndarray:
    """The number behind each spelling, NaN for a missing call."""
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
    """0/1 calls with -1 for missing look like -1/0/1, but would make most lines heterozygous."""
    middle = (as_floats(dosages[:, :2000]) == coding.ploidy / 2).mean(axis=0)
    if len(dosages) >= 20 and (middle > 0.75).mean() > 0.1:
        raise InputError(Message("coding.doubtful_centring", file=file))
