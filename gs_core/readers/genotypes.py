"""Tables of numeric genotypes, with lines in rows or in columns."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, count, islice
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.genotypes import MISSING, Genotypes, as_floats, as_stored, blocks
from gs_core.readers import names
from gs_core.readers.coding import Coding, CodingName, find_coding
from gs_core.readers.names import clean, keyword
from gs_core.readers.numbers import MISSING_CODES, is_missing, is_unknown, read_numbers
from gs_core.readers.source import Source
from gs_core.readers.table import ID_WORDS, Table, TableOptions, read_table

Orientation = Literal["rows", "columns"]
ANNOTATIONS = ID_WORDS | {*names.MAP, *names.FAMILY, *names.ENTRY_TYPE, "fid", "sex", *names.REMARKS, *names.QUALITY}
MARKER_NAME = re.compile(r"(snp|rs|ss|ax|mk|marker|chr|wpt|m)[-_.]?[0-9]|.*snp|s[0-9]+[abd]?_[0-9]{3}", re.IGNORECASE)
LETTER_CALL = re.compile(r"[ACGTBHN]([/:|]?[ACGTBN])*|[0-9.][/|][0-9.].*")


@dataclass(frozen=True)
class GenotypeOptions:
    table: TableOptions = field(default_factory=TableOptions)
    lines_in: Orientation | None = None
    coding: CodingName | None = None
    ploidy: int | None = None


@dataclass(frozen=True)
class GenotypeReading:
    """`families` is by line, from a family column beside the calls. `stated` is whether the user gave the coding."""

    genotypes: Genotypes
    lines_in: Orientation
    coding: str
    notes: tuple[str, ...]
    families: dict[str, str]
    stated: bool = False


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

    def locate(self, marked: np.ndarray) -> str:
        for row, codes in enumerate(self.codes):
            for column in np.flatnonzero(marked[codes]):
                place = self.table.place(self.row_numbers[row], self.column_names[column])
                return f"{place}: {quoted(self.spellings[codes[column]])}"
        raise ValueError("no cell is marked")

    def counts(self) -> np.ndarray:
        parts = (self.codes[rows].ravel() for rows in blocks(*self.codes.shape))
        return np.sum([np.bincount(part, minlength=len(self.spellings)) for part in parts], axis=0)


def read_genotypes(source: Source, options: GenotypeOptions, known_lines: Collection[str] = ()) -> GenotypeReading:
    """`known_lines`, the IDs of the phenotypes, help to tell which way round the table lies."""
    grid = _read_grid(read_table(source, options.table))
    lines_in = options.lines_in or _orientation(grid, known_lines)
    row_kind, column_kind = ("line", "marker") if lines_in == "rows" else ("marker", "line")
    _refuse_repeats(source.name, grid.row_names, row_kind, "rows", grid.row_numbers)
    _refuse_repeats(source.name, grid.column_names, column_kind, "columns", grid.column_numbers)
    values = _values(grid)
    counts = grid.counts()
    coding = find_coding(values, counts, name=options.coding, ploidy=options.ploidy, locate=grid.locate)
    if beyond := int(counts[(values < coding.bounds[0]) | (values > coding.bounds[1])].sum()):
        grid.notes.append(f"{source.name}: {counted(beyond, 'dosage')} just outside the range set to its edge.")
    dosages = as_stored(coding.dosages(values))[grid.codes]
    lines, markers = grid.row_names, grid.column_names
    if lines_in == "columns":
        lines, markers, dosages = markers, lines, np.ascontiguousarray(dosages.T)
    if coding.name == "centred" and options.coding is None:
        _refuse_doubtful_centring(source.name, dosages, coding)
    genotypes = Genotypes(tuple(lines), tuple(markers), dosages, coding.ploidy)
    families = grid.families if lines_in == "rows" else {}
    return GenotypeReading(genotypes, lines_in, str(coding), tuple(grid.notes), families, options.coding is not None)


def _read_grid(table: Table) -> _Grid:
    id_column, call_columns, skipped = _columns(table)
    notes = list(table.notes)
    family_columns = [table.header.index(name) for name in skipped if keyword(name) in names.FAMILY][:1]
    if skipped := [name for name in skipped if table.header.index(name) not in family_columns]:
        notes.append(f"{table.name}: columns that hold no calls were left out: {listed(skipped)}.")
    first, last = call_columns[0], call_columns[-1]
    unbroken = last - first + 1 == len(call_columns)
    code_of: dict[str, int] = defaultdict(count().__next__)
    row_names, row_numbers, code_rows, families = [], [], [], {}
    for number, cells in table.rows():
        if len(cells) <= max(last, id_column):
            if len(cells) == 1:
                notes.append(f"{table.name}, row {number}: {quoted(cells[0])} stands alone and was skipped.")
                continue
            raise InputError(
                f"{table.name}, row {number}: the row has {len(cells)} cells, but the header has "
                f"{len(table.header)}. The file may be cut short: export it again."
            )
        name = clean(cells[id_column])
        if not name:
            raise InputError(f"{table.name}, row {number}: the row has no name. Give it one, or delete it.")
        if keyword(name) in (*names.SUMMARY_ROW, "maf", "callrate"):
            notes.append(f"{table.name}, row {number}: {quoted(name)} is a summary and was skipped.")
            continue
        calls = cells[first : last + 1] if unbroken else [cells[column] for column in call_columns]
        codes = np.fromiter(map(code_of.__getitem__, calls), np.uint32, len(calls))
        code_rows.append(codes.astype(np.min_scalar_type(len(code_of))))
        for cell in (cells[at] for at in family_columns if at < len(cells) and not is_unknown(cells[at])):
            families[name] = clean(cell)
        row_names.append(name)
        row_numbers.append(number)
    if not code_rows:
        raise InputError(f"{table.name}: there are no genotypes below the header. Add the data.")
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
        elif any(cells[column].strip() for cells in sample if column < len(cells)):
            raise InputError(f"{table.name}, row {table.header_row}: column {column + 1} has no name. Give it one.")
    if not calls:
        raise InputError(f"{table.name}: no columns of calls were found. Check that this is the genotype file.")
    return id_column, calls, skipped


def _orientation(grid: _Grid, known_lines: Collection[str]) -> Orientation:
    known = set(known_lines)
    in_rows, in_columns = (len(known.intersection(side)) for side in (grid.row_names, grid.column_names))
    if max(in_rows, in_columns) > 10 * min(in_rows, in_columns):
        return "rows" if in_rows > in_columns else "columns"
    if grid.corner in names.MARKER or any(keyword(name) in names.MAP for name in grid.table.header[:12]):
        return "columns"
    like_rows, like_columns = (
        np.mean([bool(MARKER_NAME.match(name)) for name in side[:500]]) for side in (grid.row_names, grid.column_names)
    )
    if grid.corner in names.LINE and grid.corner not in ("id", "name"):
        return "rows"
    if abs(like_rows - like_columns) > 0.5:
        return "columns" if like_rows > like_columns else "rows"
    if grid.corner in ("id", "name") and len(grid.column_names) > len(grid.row_names):
        grid.notes.append(f"{grid.table.name}: the rows were taken as lines. If they are markers, say so (--lines-in).")
        return "rows"
    raise InputError(
        f"{grid.table.name}: it is not plain whether the lines are the rows ({listed(grid.row_names, 2)}) or the "
        f"columns ({listed(grid.column_names, 2)}). Say which (--lines-in rows or --lines-in columns)."
    )


def _refuse_repeats(file: str, labels: list[str], kind: str, axis: str, numbers: Sequence[int]) -> None:
    repeated = pd.Index(labels).duplicated()
    if repeated.any():
        again = int(repeated.argmax())
        first = labels.index(labels[again])
        others = f" ({repeated.sum():,} duplicates in all)" if repeated.sum() > 1 else ""
        raise InputError(
            f"{file}: duplicate {kind} {quoted(labels[again])} in {axis} {numbers[first]} and {numbers[again]}"
            f"{others}. Keep one of them, or give each its own name."
        )


def _values(grid: _Grid) -> np.ndarray:
    """The number behind each spelling, NaN for a missing call."""
    # No dosage reaches a thousand, so a comma in one is always its decimal mark.
    spellings = [cell.replace(",", ".") for cell in grid.spellings]
    numbers = read_numbers(spellings, replace(grid.table, options=replace(grid.table.options, decimal="point")))
    faulty = np.array([cell in numbers.faults for cell in spellings])
    if faulty.any():
        present = [cell.strip() for cell in grid.spellings if not is_missing(cell)]
        if sum(bool(LETTER_CALL.fullmatch(cell)) for cell in present) > len(present) / 2:
            raise InputError(
                f"{grid.locate(faulty)} is a call in letters or VCF notation, and Winnow reads numeric dosages. "
                "Export the genotypes as counts of one allele, such as 0/1/2."
            )
        raise InputError(f"{grid.locate(faulty)} {numbers.faults[spellings[int(faulty.argmax())]]}")
    values = np.array([numbers.values[cell] for cell in spellings])
    for code in MISSING_CODES:
        if (values == code).any():
            values[values == code] = np.nan
            grid.notes.append(f"{grid.table.name}: {code} was read as a missing call.")
    if np.isnan(values).all():
        raise InputError(f"{grid.table.name}: every call is missing. Check the export.")
    return values


def _refuse_doubtful_centring(file: str, dosages: np.ndarray, coding: Coding) -> None:
    """0/1 calls with -1 for missing look like -1/0/1, but would make most lines heterozygous."""
    middle = (as_floats(dosages[:, :2000]) == coding.ploidy / 2).mean(axis=0)
    if len(dosages) >= 20 and (middle > 0.75).mean() > 0.1:
        raise InputError(
            f"{file}: the calls are -1, 0 and 1, but so many are 0 that -1 may mark a missing call. Either list -1 "
            "as a missing value (--missing -1), or confirm the coding -1/0/1 (--coding centred)."
        )


def join_genotypes(parts: Sequence[Genotypes], files: Sequence[str]) -> Genotypes:
    """Files of further lines or further markers as one table. No call may be given twice."""
    if len(parts) == 1:
        return parts[0]
    if len({part.ploidy for part in parts}) > 1:
        raise InputError(f"{listed(files)} differ in ploidy. If they should not, give it (--ploidy).")
    lines = pd.Index([line for part in parts for line in part.lines]).unique()
    markers = pd.Index([marker for part in parts for marker in part.markers]).unique()
    for part, file in zip(parts, files, strict=True):
        others = [other for other in parts if other is not part]
        if others and all(set(part.lines + part.markers).isdisjoint(other.lines + other.markers) for other in others):
            raise InputError(
                f"{file} shares neither lines nor markers with the other genotypes, so its lines cannot be compared "
                f"with theirs. It names {listed(part.markers, 3)}: spell the markers alike in all files."
            )
    whole = all(part.dosages.dtype == np.int8 for part in parts)
    dosages = np.full((len(lines), len(markers)), np.int8(MISSING) if whole else np.float32(np.nan))
    for at, part in enumerate(parts):
        for file, earlier in zip(files, parts[:at], strict=False):
            shared = sorted(set(part.lines) & set(earlier.lines))
            if shared and not set(part.markers).isdisjoint(earlier.markers):
                raise InputError(
                    f"{file} and {files[at]} both give calls for {listed(shared)}. Keep each duplicate in one file."
                )
        cells = np.ix_(lines.get_indexer(part.lines), markers.get_indexer(part.markers))
        dosages[cells] = part.dosages if whole else as_floats(part.dosages)
    return Genotypes(tuple(lines), tuple(markers), dosages, parts[0].ploidy)


def join_readings(readings: Sequence[GenotypeReading], files: Sequence[str]) -> Genotypes:
    """A small file of 0/1/2 calls may happen to hold no 2, and would be read as another coding."""
    for (first, file), (second, other) in combinations(zip(readings, files, strict=True), 2):
        same_markers = not set(first.genotypes.markers).isdisjoint(second.genotypes.markers)
        if same_markers and first.coding != second.coding and not (first.stated and second.stated):
            raise InputError(
                f"{file} looks coded {first.coding}, but {other}, with the same markers, {second.coding}. "
                "State the coding of both (--coding, --ploidy)."
            )
    return join_genotypes([reading.genotypes for reading in readings], files)
