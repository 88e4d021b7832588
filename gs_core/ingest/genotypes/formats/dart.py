"""DArT reports: rows of stars, a header, and then one or two rows for each marker."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import MISSING, Genotypes, as_stored, transposed
from gs_core.domain.labels import clean, keyword
from gs_core.domain.messages import Message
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
    starred = bool(above) and above[-1][0].strip() == "*"
    return keyword(header[0]) in FIRST_COLUMNS and (
        starred or any(keyword(cell) in LAST_COLUMNS for cell in header[:80])
    )


def refuse_bare_scores(file: str, markers: Sequence[str], values: np.ndarray) -> None:
    """A plain table may be a report without its other columns, or its scores turned into dosages."""
    if ALLELE_ID.match(markers[0]) and np.nanmax(values) == 2 and np.isin(values[values > 0], (1, 2)).all():
        raise InputError(Message("dart.bare_scores", file=file, marker=markers[0], cure=WHICH_CODING))


def read_dart(
    file: str, above: list[list[str]], header: list[str], below: Iterable[Row], options: GenotypeOptions
) -> GenotypeReading:
    words, width = [keyword(cell) for cell in header], named_width(header)
    if above and above[-1][0].strip() == "*":
        first_call = max(at for at, cell in enumerate(above[-1]) if cell.strip() == "*") + 1
    else:
        first_call = max(at for at, word in enumerate(words[:80]) if word in LAST_COLUMNS) + 1
    rows, is_dose = marker_rows(file, below, min(first_call, width), width), words[0] == "markerid"
    if any(name.endswith(("|Ref", "|Alt")) for name in rows.column(0)):
        raise InputError(Message("dart.read_counts", file=file))
    # A dose report's header holds DArT's own numbers, and the names stand above it.
    names = above[-1] if is_dose and above else header
    lines, words = tuple(map(clean, [*names, *[""] * width][first_call:width])), words[:first_call]
    locate = locator(file, rows.codes, rows.spellings, rows.column(0), lines)
    values = np.array([np.nan if is_missing(cell, options.table.missing) else _whole(cell) for cell in rows.spellings])
    if (values < 0).any():
        raise InputError(Message("dart.not_a_score", cell=locate(values < 0)))
    if np.isnan(values).all():
        raise InputError(Message("dart.all_missing", file=file))
    if is_dose:
        counts = np.bincount(rows.codes.ravel(), minlength=len(values))
        ploidy = find_coding(values, counts, name="dosage", ploidy=options.ploidy, locate=locate).ploidy
        genotypes = _genotypes(file, rows, words, lines, as_stored(values)[rows.codes], ploidy)
        alleles = {"counted_alleles": ("Ref",) * len(rows.about), "other_alleles": ("Alt",) * len(rows.about)}
        return reading_of(file, "DArTag dose", replace(genotypes, **alleles), "columns", [])  # type: ignore[arg-type]
    snps = rows.column(words.index("snp")) if "snp" in words else []
    two_rows = len(snps) % 2 == 0 and any(snps[1::2]) and not any(snps[::2])
    if not two_rows and np.nanmax(values) <= 1:
        _refuse_unpaired(file, rows, snps)
    if (beyond := values > (2 if snps and not two_rows else 1)).any():
        raise InputError(Message("dart.score_out_of_range", cell=locate(beyond)))
    scores = as_stored(values)[rows.codes]
    if two_rows:
        # Each row says whether its allele was seen.
        reference, other = scores[::2], scores[1::2]
        dosages = np.where(
            (reference < 0) | (other < 0) | ((reference == 0) & (other == 0)), MISSING, 1 + other - reference
        )
        rows, kind = replace(rows, about=rows.about[1::2], numbers=rows.numbers[1::2]), "DArT two-row"
    elif snps:
        if options.coding is None and "freqhets" in words:
            _refuse_recoded(file, scores, rows.column(words.index("freqhets")))
        # 0 is the reference homozygote, 1 the other, and 2 the heterozygote.
        dosages, kind = np.where((scores > 0) & (options.coding != "dosage"), 3 - scores, scores), "DArT one-row"
    else:
        dosages, kind = np.where(scores > 0, 2, scores), "SilicoDArT"
    return reading_of(file, kind, _genotypes(file, rows, words, lines, dosages, 2), "columns", [])


def _refuse_unpaired(file: str, rows: MarkerRows, snps: list[str]) -> None:
    """Read singly, the rows of a two-row report would lose their heterozygotes. A reference row's ID has two dashes."""
    for at, name in enumerate(rows.column(0)):
        if re.search(r"\|F\|0--.*>", name) or (snps and not snps[at] and any(snps[at : at + 2])):
            raise InputError(Message("dart.unpaired", file=file, row=rows.numbers[at]))


def _refuse_recoded(file: str, scores: np.ndarray, cells: list[str]) -> None:
    """The report states each marker's share of heterozygotes, which should be its share of 2s."""
    stated = np.array([float(cell.replace(",", ".")) if SHARE.fullmatch(cell) else np.nan for cell in cells])
    called = (scores >= 0).sum(axis=1).clip(1)
    off_ones, off_twos = (np.nansum(np.abs((scores == score).sum(axis=1) / called - stated)) for score in (1, 2))
    if off_twos > 5 * off_ones and (scores == 2).any():
        raise InputError(Message("dart.recoded", file=file, cure=WHICH_CODING))


def _whole(cell: str) -> float:
    return float(cell) if re.fullmatch(r"\s*[0-9]{1,2}(\.0+)?\s*", cell) else -1


def _genotypes(
    file: str, rows: MarkerRows, words: list[str], lines: tuple[str, ...], dosages: np.ndarray, ploidy: int
) -> Genotypes:
    """A DArT SNP's letters are those of its tag, which may lie on either strand, so its place is not kept."""
    markers = rows.column(0)
    refuse_repeats(file, markers, "marker", "rows", rows.numbers)
    pairs = [("absent", "present")] * len(markers)
    if "snp" in words:
        matches = (re.search("([ACGT])>([ACGT])", cell) for cell in rows.column(words.index("snp")))
        pairs = [(match[1], match[2]) if match else ("Ref", "Alt") for match in matches]
    others, counted_alleles = zip(*pairs, strict=True)
    return Genotypes(lines, tuple(markers), transposed(dosages.astype(np.int8)), ploidy, counted_alleles, others)
