"""Genotypes of any format, and plain tables of numbers or letters with lines in rows or in columns."""

import re
from dataclasses import dataclass, replace

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats, as_stored, transposed
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message, phrase
from gs_core.ingest import names
from gs_core.ingest.genotypes.coding import Coding, find_coding
from gs_core.ingest.genotypes.formats.calls import (
    GenotypeOptions,
    GenotypeReading,
    Orientation,
    reading_of,
    refuse_repeats,
)
from gs_core.ingest.genotypes.formats.dart import refuse_bare_scores
from gs_core.ingest.genotypes.formats.letters import alleles_in, count_alleles, look_like_letters
from gs_core.ingest.genotypes.formats.recognition import recognise
from gs_core.ingest.genotypes.formats.unlabelled import refuse_headerless, refuse_nameless_rows
from gs_core.ingest.genotypes.grid import Grid, read_grid, without_empty_wells
from gs_core.ingest.genotypes.limits import check_shape
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells
from gs_core.ingest.tables.numbers import MISSING_CODES, is_missing, read_numbers
from gs_core.ingest.tables.table import table_in

MARKER_NAME = re.compile(r"(snp|rs|ss|ax|mk|marker|chr|wpt|m)[-_.]?[0-9]|.*snp|s[0-9]+[abd]?_[0-9]{3}", re.IGNORECASE)
INDEX_CALL = re.compile(r"[0-9.](?:[/|][0-9.])+")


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
    grid = read_grid(table)
    lines_in = options.lines_in or _orientation(grid, known or Known())
    grid = without_empty_wells(grid, lines_in)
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
        grid.notes.append(Message("tassel.counts_commoner_allele", file=source.name))
    coding = find_coding(values, counts, name=options.coding, ploidy=options.ploidy, locate=grid.locate)
    beyond = int(counts[(values < coding.bounds[0]) | (values > coding.bounds[1])].sum())
    if beyond:
        grid.notes.append(Message("coding.set_to_edge", file=source.name, count=beyond))
    dosages = as_stored(coding.dosages(values))[grid.codes]
    if lines_in == "columns":
        dosages = transposed(dosages)
    if coding.name == "centred" and options.coding is None:
        _refuse_doubtful_centring(source.name, dosages, coding)
    genotypes = Genotypes(tuple(lines), tuple(markers), dosages, coding.ploidy)
    families = grid.families if lines_in == "rows" else {}
    return GenotypeReading(genotypes, lines_in, str(coding), tuple(grid.notes), families, options.coding is not None)


def _letter_reading(grid: Grid, lines_in: Orientation, options: GenotypeOptions) -> GenotypeReading:
    """Read a table of calls in letters."""
    file = grid.table.name
    lines, markers = grid.lines_and_markers(lines_in)
    codes = grid.codes.T if lines_in == "rows" else grid.codes
    calls = alleles_in(grid.spellings, options.table.missing)
    found = count_alleles(file, codes, lines, calls, grid.locate, options.ploidy, grid.notes)
    reading = reading_of(file, phrase("letter table"), found.labelled(lines, markers), lines_in, grid.notes)
    return replace(reading, families=grid.families if lines_in == "rows" else {})


def _indexes_counted(grid: Grid, options: GenotypeOptions) -> tuple[Grid, GenotypeOptions]:
    """Respell calls that were copied out of a VCF, such as 0/1, as their number of alleles other than REF."""
    calls = [cell.strip()[::2] if INDEX_CALL.fullmatch(cell.strip()) else "" for cell in grid.spellings]
    lengths = np.array([0 if "." in call else len(call) for call in calls])
    ploidy = options.ploidy or int(np.bincount(lengths, grid.counts() * (lengths > 0)).argmax()) or 2
    absent = [
        is_missing(cell, options.table.missing) or "." in call for cell, call in zip(grid.spellings, calls, strict=True)
    ]
    odd = (lengths != ploidy) & ~np.array(absent)
    if odd.any():
        raise InputError(Message("genotypes.other_ploidy", cell=grid.locate(odd), ploidy=ploidy))
    spellings = ["" if gap else str(ploidy - call.count("0")) for call, gap in zip(calls, absent, strict=True)]
    return replace(grid, spellings=spellings), replace(options, coding="dosage", ploidy=ploidy)


def _orientation(grid: Grid, known: Known) -> Orientation:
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
        grid.notes.append(Message("genotypes.rows_taken_as_lines", file=grid.table.name))
        return "rows"
    raise InputError(
        Message("genotypes.orientation_unclear", file=grid.table.name, rows=grid.row_names, columns=grid.column_names)
    )


def _share_like_markers(labels: list[str]) -> float:
    """Give the share of the first labels that look like the names of markers."""
    return float(np.mean([bool(MARKER_NAME.match(label)) for label in labels[:500]]))


def _values(grid: Grid) -> np.ndarray:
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
            grid.notes.append(Message("calls.code_missing", file=grid.table.name, code=code))
    if np.isnan(values).all():
        raise InputError(Message("calls.all_missing", file=grid.table.name))
    return values


def _refuse_doubtful_centring(file: str, dosages: np.ndarray, coding: Coding) -> None:
    """Refuse -1/0/1 calls that would make most lines heterozygous: they may be 0/1, with -1 for missing."""
    middle = (as_floats(dosages[:, :2000]) == coding.ploidy / 2).mean(axis=0)
    if len(dosages) >= 20 and (middle > 0.75).mean() > 0.1:
        raise InputError(Message("coding.doubtful_centring", file=file))
