"""PLINK's tables of dosages: .raw with a row for each sample, and .traw with a row for each marker."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_stored, transposed
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.calls import GenotypeReading, marker_names, reading_of
from gs_core.ingest.genotypes.formats.letters import locator
from gs_core.ingest.genotypes.formats.marker_rows import MarkerRows, marker_rows, named_width
from gs_core.ingest.genotypes.formats.plink import line_names, named_allele
from gs_core.ingest.genotypes.formats.positions import place_of
from gs_core.ingest.tables.cells import Row

RAW_START = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
# Either table has so many columns before its calls. Those of .traw are CHR, SNP, (C)M, POS, COUNTED and ALT.
FIXED_COLUMNS = 6


def read_raw(file: str, header: list[str], below: Iterable[Row], also_missing: Collection[str]) -> GenotypeReading:
    """Read a .raw table. The counted allele ends each heading: PLINK 1.9 and PLINK 2 count opposite ones."""
    rows = marker_rows(file, below, FIXED_COLUMNS, named_width(header))
    notes: list[Message] = []
    headings = header[FIXED_COLUMNS : named_width(header)]
    # Dominance columns repeat their marker.
    kept = [at for at, name in enumerate(headings) if not name.endswith("_HET")]
    if not kept or not all("_" in headings[at] for at in kept):
        raise InputError(Message("plink.no_counted_allele", file=file))
    names, _, alleles = zip(*(clean(headings[at]).rpartition("_") for at in kept), strict=True)
    lines = line_names(file, rows.about, notes)
    dosages = _dosages(file, replace(rows, codes=rows.codes[:, kept].T), names, lines, also_missing)
    pairs = [allele.removesuffix(")").partition("(/") for allele in alleles]
    counted_alleles = tuple(named_allele(allele) for allele, _, _ in pairs)
    others = tuple(named_allele(other) for _, _, other in pairs)
    genotypes = Genotypes(lines, marker_names(file, names, alleles, notes), dosages, 2, counted_alleles, others)
    return reading_of(file, "PLINK raw", genotypes, "rows", notes)


def is_traw(header: list[str]) -> bool:
    """Whether a row is the header of a .traw table."""
    words = [keyword(cell) for cell in header[:FIXED_COLUMNS]]
    return words[:2] == ["chr", "snp"] and words[3:] == ["pos", "counted", "alt"]


def read_traw(file: str, header: list[str], below: Iterable[Row], also_missing: Collection[str]) -> GenotypeReading:
    """Read a .traw table. Dosages count the allele in the column COUNTED."""
    rows = marker_rows(file, below, FIXED_COLUMNS, named_width(header))
    notes: list[Message] = []
    lines = _traw_lines(file, [clean(cell) for cell in header[FIXED_COLUMNS : named_width(header)]], notes)
    places = tuple(map(place_of, rows.column(0), rows.column(3)))
    markers = marker_names(file, rows.column(1), places, notes)
    counted_alleles = tuple(map(named_allele, rows.column(4)))
    others = tuple(map(named_allele, rows.column(5)))
    dosages = _dosages(file, rows, markers, lines, also_missing)
    genotypes = Genotypes(lines, markers, dosages, 2, counted_alleles, others, places)
    return reading_of(file, "PLINK traw", genotypes, "columns", notes)


def _traw_lines(file: str, headings: list[str], notes: list[Message]) -> tuple[str, ...]:
    """Name the samples as in PLINK's other files, although each heading joins two IDs as FID_IID."""
    samples = []
    for heading in headings:
        half = heading[: len(heading) // 2]
        if heading == f"{half}_{half}":
            samples.append([half, half])
        elif heading.startswith("0_") or heading.count("_") == 1:
            samples.append(heading.split("_", 1))
        else:
            notes.append(Message("plink.named_by_headings", file=file, heading=heading))
            return tuple(headings)
    return line_names(file, samples, notes)


def _dosages(
    file: str, rows: MarkerRows, markers: Sequence[str], lines: Sequence[str], also_missing: Collection[str]
) -> np.ndarray:
    """Convert the calls to dosages, as lines × markers."""
    values = rows.numbers_spelled(also_missing)
    outside = (values < 0) | (values > 2)
    # A spelling may be left over from a column that was dropped.
    if outside.any() and outside[rows.codes].any():
        locate = locator(file, rows.codes, rows.spellings, markers, lines)
        raise InputError(Message("plink.not_a_dosage", cell=locate(outside)))
    return transposed(as_stored(values)[rows.codes])
