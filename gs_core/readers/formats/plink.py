"""PLINK's sets of files, bed with bim and fam or ped with map, and its raw table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from gs_core.data.errors import InputError, quoted
from gs_core.data.genotypes import MISSING, Genotypes, as_stored, blocks, transposed
from gs_core.readers.cells import Row, decode
from gs_core.readers.formats.calls import GenotypeReading, marker_names, reading_of
from gs_core.readers.formats.letters import count_alleles, locator
from gs_core.readers.formats.marker_rows import marker_rows, named_width
from gs_core.readers.limits import check_shape
from gs_core.readers.names import clean
from gs_core.readers.numbers import is_missing

BED_START = b"\x6c\x1b\x01"
RAW_START = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
# A byte holds four calls, the first in its lowest bits: two copies of A1, missing, one copy, none.
BED_CALLS = np.array([2, MISSING, 1, 0], np.int8)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]


def _fields(file: str, ending: str, parts: Mapping[str, bytes], widths: Iterable[int] = ()) -> list[list[str]]:
    if ending not in parts:
        raise InputError(f"{file}: its .{ending} file is missing. Give it too, under the same name.")
    rows = [line.split() for line in decode(file, parts[ending])[0].splitlines() if line.strip()]
    for number, cells in enumerate(rows, start=1):
        if widths and len(cells) not in widths:
            raise InputError(
                f"{file}: row {number} of its .{ending} file has {len(cells)} cells, which is not PLINK's layout."
            )
    if not rows:
        raise InputError(f"{file}: its .{ending} file is empty. Export the set again.")
    return rows


def _lines(file: str, samples: list[list[str]], notes: list[str]) -> tuple[str, ...]:
    names = [cells[1] for cells in samples]
    if len(set(names)) < len(names) == len({(cells[0], cells[1]) for cells in samples}):
        notes.append(f"{file}: samples share names across families, so each is named by family and sample.")
        return tuple(f"{cells[0]}_{cells[1]}" for cells in samples)
    return tuple(map(clean, names))


def _markers(
    file: str, rows: list[list[str]], position: int, notes: list[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    places = tuple(f"{cells[0]}:{cells[position]}" for cells in rows)
    return marker_names(file, [cells[1] for cells in rows], places, notes), places


def read_bed(file: str, parts: Mapping[str, bytes]) -> GenotypeReading:
    """Dosages count A1, the fifth column of the bim file."""
    samples, variants, notes = _fields(file, "fam", parts, (5, 6)), _fields(file, "bim", parts, (6,)), list[str]()
    check_shape(file, len(samples), len(variants))
    width = -(-len(samples) // 4)
    if not parts["bed"].startswith(BED_START) or len(parts["bed"]) != 3 + width * len(variants):
        raise InputError(
            f"{file}: the .bed file does not fit {len(samples):,} samples and {len(variants):,} markers. "
            "It is cut short, or from another set than its .bim and .fam files."
        )
    packed = np.frombuffer(parts["bed"], np.uint8, offset=3).reshape(len(variants), width)
    # Turned while still packed, when there is a quarter as much to move.
    packed, dosages = transposed(packed), np.empty((width, 4, len(variants)), np.int8)
    for part in blocks(width, 16 * len(variants)):
        for at, calls in enumerate(BED_CALLS.T):
            dosages[part, at] = calls.take(packed[part])
    dosages = dosages.reshape(4 * width, len(variants))[: len(samples)]
    markers, places = _markers(file, variants, 3, notes)
    counted_alleles, others = (
        tuple("" if cells[at] in ("0", ".") else cells[at] for cells in variants) for at in (4, 5)
    )
    genotypes = Genotypes(_lines(file, samples, notes), markers, dosages, 2, counted_alleles, others, places)
    return reading_of(file, "PLINK bed", genotypes, "rows", notes)


def read_ped(file: str, parts: Mapping[str, bytes]) -> GenotypeReading:
    variants, notes = _fields(file, "map", parts, (3, 4)), list[str]()
    samples = _fields(file, "ped", parts, (6 + 2 * len(variants),))
    paired = (
        (at, [*cells[:6], *map(" ".join, zip(cells[6::2], cells[7::2], strict=True))])
        for at, cells in enumerate(samples, 1)
    )
    rows = marker_rows(file, paired, 6, 6 + len(variants))
    lines, (markers, places) = _lines(file, rows.about, notes), _markers(file, variants, -1, notes)
    calls = [() if {"0", "N"}.intersection(cell.split()) else tuple(cell.upper().split()) for cell in rows.spellings]
    found = count_alleles(
        file, rows.codes.T, lines, calls, locator(file, rows.codes.T, rows.spellings, markers, lines), 2, notes
    )
    genotypes = Genotypes(lines, markers, found.dosages, 2, found.counted_alleles, found.other_alleles, places)
    return reading_of(file, "PLINK ped", genotypes, "rows", notes)


def read_raw(file: str, header: list[str], below: Iterable[Row]) -> GenotypeReading:
    """The counted allele ends each heading. PLINK 1.9 and PLINK 2 count opposite ones."""
    rows, notes = marker_rows(file, below, 6, named_width(header)), list[str]()
    # Dominance columns repeat their marker.
    kept = [at for at, name in enumerate(header[6 : named_width(header)]) if not name.endswith("_HET")]
    if not kept or not all("_" in header[6 + at] for at in kept):
        raise InputError(
            f"{file}: PLINK's headings end in the allele counted, such as {quoted('snp1_A')}, and these do not."
        )
    names, _, alleles = zip(*(clean(header[6 + at]).rpartition("_") for at in kept), strict=True)
    lines, rows = _lines(file, rows.about, notes), replace(rows, codes=rows.codes[:, kept])
    values = np.array([np.nan if is_missing(cell) else _dosage(cell) for cell in rows.spellings])
    if (faulty := (values < 0) & np.isin(range(len(values)), rows.codes)).any():
        raise InputError(
            f"{locator(file, rows.codes.T, rows.spellings, names, lines)(faulty)} is not a dosage from 0 to 2."
        )
    pairs = [allele.removesuffix(")").partition("(/") for allele in alleles]
    counted_alleles, others = (tuple("" if pair[at] in ("0", ".") else pair[at] for pair in pairs) for at in (0, 2))
    genotypes = Genotypes(
        lines, marker_names(file, names, alleles, notes), as_stored(values)[rows.codes], 2, counted_alleles, others
    )
    return reading_of(file, "PLINK raw", genotypes, "rows", notes)


def _dosage(cell: str) -> float:
    whole, _, fraction = cell.strip().partition(".")
    return (
        float(cell)
        if whole in ("0", "1", "2") and fraction.isascii() and (fraction or "0").isdigit() and float(cell) <= 2
        else -1
    )
