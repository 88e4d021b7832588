"""DArT reports: rows of stars, a header, and then one or two rows for each marker."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import MISSING, Genotypes, as_stored, transposed
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message, phrase
from gs_core.ingest.genotypes.coding import find_coding
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, GenotypeReading, reading_of, refuse_repeats
from gs_core.ingest.genotypes.formats.letters import locator
from gs_core.ingest.genotypes.formats.marker_rows import MarkerRows, marker_rows, named_width
from gs_core.ingest.tables.cells import Row
from gs_core.ingest.tables.numbers import is_missing

FIRST_COLUMNS = ("alleleid", "cloneid", "markerid")
LAST_COLUMNS = ("repavg", "reproducibility")
# Also as R rewrites it in a heading.
ALLELE_ID = re.compile(r"X?[0-9]+[|.]F[|.]0")
SHARE = re.compile(r"[01](?:[.,][0-9]+)?")
WHICH_CODING = Message("dart.which_coding")


def is_dart(header: list[str], above: list[list[str]]) -> bool:
    """Whether a row is the header of a DArT report. `above` has the rows before it."""
    if keyword(header[0]) not in FIRST_COLUMNS:
        return False
    follows_starred_row = bool(above) and above[-1][0].strip() == "*"
    return follows_starred_row or any(keyword(cell) in LAST_COLUMNS for cell in header[:80])


def refuse_bare_scores(file: str, markers: Sequence[str], values: np.ndarray) -> None:
    """Refuse a plain table of 0, 1 and 2 with DArT's marker names, which may hold scores or dosages."""
    if ALLELE_ID.match(markers[0]) and np.nanmax(values) == 2 and np.isin(values[values > 0], (1, 2)).all():
        raise InputError(Message("dart.bare_scores", file=file, marker=markers[0], cure=WHICH_CODING))


def read_dart(
    file: str, above: list[list[str]], header: list[str], below: Iterable[Row], options: GenotypeOptions
) -> GenotypeReading:
    """Read a DArT report: one-row or two-row SNPs, SilicoDArT, or DArTag doses.

    A first heading of `MarkerID` means DArTag doses. A report without a `SNP` column is SilicoDArT, whose presence and
    absence become 2 and 0. If only every second row has a SNP, each marker has a row for each of its two alleles.
    """
    width = named_width(header)
    first_call = _first_call(header, above)
    rows = marker_rows(file, below, min(first_call, width), width)
    if any(name.endswith(("|Ref", "|Alt")) for name in rows.column(0)):
        raise InputError(Message("dart.read_counts", file=file))
    is_dose = keyword(header[0]) == "markerid"
    # A dose report's header holds DArT's own numbers, and the names stand above it.
    names = above[-1] if is_dose and above else header
    lines = tuple(clean(names[at]) if at < len(names) else "" for at in range(first_call, width))
    words = [keyword(cell) for cell in header[:first_call]]
    locate = locator(file, rows.codes, rows.spellings, rows.column(0), lines)
    values = np.array([np.nan if is_missing(cell, options.table.missing) else _whole(cell) for cell in rows.spellings])
    if (values < 0).any():
        raise InputError(Message("dart.not_a_score", cell=locate(values < 0)))
    if np.isnan(values).all():
        raise InputError(Message("dart.all_missing", file=file))
    scores = as_stored(values)[rows.codes]
    if is_dose:
        counts = np.bincount(rows.codes.ravel(), minlength=len(values))
        ploidy = find_coding(values, counts, name="dosage", ploidy=options.ploidy, locate=locate).ploidy
        genotypes = _genotypes(file, rows, words, lines, scores, ploidy)
        n_markers = len(rows.about)
        genotypes = replace(genotypes, counted_alleles=("Ref",) * n_markers, other_alleles=("Alt",) * n_markers)
        return reading_of(file, phrase("DArTag dose"), genotypes, "columns", [])

    snps = rows.column(words.index("snp")) if "snp" in words else []
    two_rows = len(snps) % 2 == 0 and any(snps[1::2]) and not any(snps[::2])
    if not two_rows and np.nanmax(values) <= 1:
        _refuse_unpaired(file, rows, snps)
    highest_score = 2 if snps and not two_rows else 1
    beyond = values > highest_score
    if beyond.any():
        raise InputError(Message("dart.score_out_of_range", cell=locate(beyond)))
    if two_rows:
        kind = phrase("DArT two-row")
        dosages = _dosages_of_pairs(reference=scores[::2], other=scores[1::2])
        rows = replace(rows, about=rows.about[1::2], numbers=rows.numbers[1::2])
    elif snps:
        kind = phrase("DArT one-row")
        if options.coding is None and "freqhets" in words:
            _refuse_recoded(file, scores, rows.column(words.index("freqhets")))
        # 0 is the reference homozygote, 1 the other, and 2 the heterozygote.
        dosages = scores if options.coding == "dosage" else np.where(scores > 0, 3 - scores, scores)
    else:
        kind = "SilicoDArT"
        dosages = np.where(scores > 0, 2, scores)
    return reading_of(file, kind, _genotypes(file, rows, words, lines, dosages, ploidy=2), "columns", [])


def _first_call(header: list[str], above: list[list[str]]) -> int:
    """Find the first column of calls: after the stars above the header or, with none, after the last statistic."""
    if above and above[-1][0].strip() == "*":
        return max(at for at, cell in enumerate(above[-1]) if cell.strip() == "*") + 1
    return max(at for at, cell in enumerate(header[:80]) if keyword(cell) in LAST_COLUMNS) + 1


def _dosages_of_pairs(reference: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Combine the rows that say whether each allele was seen. A call with neither allele is missing."""
    not_called = (reference < 0) | (other < 0) | ((reference == 0) & (other == 0))
    return np.where(not_called, MISSING, 1 + other - reference)


def _refuse_unpaired(file: str, rows: MarkerRows, snps: list[str]) -> None:
    """Refuse a two-row report whose rows are out of their pairs, since it would lose its heterozygotes.

    A reference row is known by the two dashes in its ID, or by its blank SNP.
    """
    for at, name in enumerate(rows.column(0)):
        has_reference_id = re.search(r"\|F\|0--.*>", name)
        is_blank_above_a_snp = snps and not snps[at] and any(snps[at : at + 2])
        if has_reference_id or is_blank_above_a_snp:
            raise InputError(Message("dart.unpaired", file=file, row=rows.numbers[at]))


def _refuse_recoded(file: str, scores: np.ndarray, cells: list[str]) -> None:
    """Refuse scores if the shares of heterozygotes that the report states, in `cells`, fit the 1s and not the 2s."""
    stated = np.array([float(cell.replace(",", ".")) if SHARE.fullmatch(cell) else np.nan for cell in cells])
    called = (scores >= 0).sum(axis=1).clip(1)
    off_ones, off_twos = (np.nansum(np.abs((scores == score).sum(axis=1) / called - stated)) for score in (1, 2))
    if off_twos > 5 * off_ones and (scores == 2).any():
        raise InputError(Message("dart.recoded", file=file, cure=WHICH_CODING))


def _whole(cell: str) -> float:
    """Read a score as a whole number. What is none gives -1."""
    return float(cell) if re.fullmatch(r"\s*[0-9]{1,2}(\.0+)?\s*", cell) else -1


def _genotypes(
    file: str, rows: MarkerRows, words: list[str], lines: tuple[str, ...], dosages: np.ndarray, ploidy: int
) -> Genotypes:
    """Label dosages, given as markers × lines, with the report's markers and alleles.

    A DArT SNP's letters are those of its tag, which may lie on either strand, so its place is not kept.
    """
    markers = rows.column(0)
    refuse_repeats(file, markers, "marker", "rows", rows.numbers)
    pairs = [("absent", "present")] * len(markers)
    if "snp" in words:
        matches = (re.search("([ACGT])>([ACGT])", cell) for cell in rows.column(words.index("snp")))
        pairs = [(match[1], match[2]) if match else ("Ref", "Alt") for match in matches]
    others, counted_alleles = zip(*pairs, strict=True)
    return Genotypes(lines, tuple(markers), transposed(dosages.astype(np.int8)), ploidy, counted_alleles, others)
