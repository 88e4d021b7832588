"""Calls in letters (AA, A/G, A:G, R, AB, ACCC) as dosages, which count the copies that are not the reference allele."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import MISSING, Genotypes, blocks
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.coding import MAX_PLOIDY
from gs_core.ingest.genotypes.formats.calls import refuse_mixed_ploidy
from gs_core.ingest.tables.numbers import MISSING_CODES, is_missing

HETEROZYGOTES = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
# What KASP's software writes in place of a call: for a well without DNA, and for an assay that gave no result.
EMPTY_WELL_CALLS = ("ntc", "unused", "empty", "blank")
FAILED_CALLS = ("uncallable", "bad", "dupe", "short", "over", "nc", "nocall", "failed", "fail")
NO_CALL = frozenset([*EMPTY_WELL_CALLS, *FAILED_CALLS, *map(str, MISSING_CODES)])
UNKNOWN_ALLELES = frozenset("N?.XU0")
SEPARATED = re.compile(r"[A-Z+.?0-]+(?:[/:| ][A-Z+.?0-]+)+")
LIKE_A_CALL = re.compile(r"[A-Z]|[ACGTBN]+|[XY]+|[A-Z+-]+([/:|][A-Z+-]+)+|[ACGTB]( [ACGTB])+")
# The call H: a copy of each of the marker's two alleles, whichever they are.
ONE_OF_EACH = ("the one", "the other")
MAX_SPELLINGS = 2000


@dataclass(frozen=True, eq=False)
class Counted:
    """The dosages that were counted from calls in letters, and the alleles that they count.

    `dosages` is lines × markers. A marker at which one allele was seen has "" as its counted allele.
    """

    dosages: np.ndarray
    ploidy: int
    counted_alleles: tuple[str, ...]
    other_alleles: tuple[str, ...]

    def labelled(self, lines: Iterable[str], markers: Iterable[str], places: tuple[str, ...] = ()) -> Genotypes:
        """Make genotypes of the dosages, with these names."""
        return Genotypes(
            tuple(lines), tuple(markers), self.dosages, self.ploidy, self.counted_alleles, self.other_alleles, places
        )


def look_like_letters(spellings: Collection[str]) -> bool:
    """Whether most of the spellings that are not missing look like calls in letters."""
    present = [
        cell.strip().upper() for cell in spellings if not is_missing(cell) and cell.strip().casefold() not in NO_CALL
    ]
    return 2 * sum(bool(LIKE_A_CALL.fullmatch(cell)) for cell in present) > len(present)


def alleles_in(
    spellings: Sequence[str], also_missing: Collection[str], *, hapmap: bool = False
) -> list[tuple[str, ...] | None]:
    """Split each spelling into its alleles. A missing call gives (), and a spelling that is not a call gives None.

    A dash is a deletion in HapMap, in KASP's `-:-`, and wherever some call pairs it with another allele.
    """
    called = (cell for cell in spellings if not is_missing(cell, also_missing) and cell.strip().lower() not in NO_CALL)
    typed_letters = set(filter(str.isalpha, "".join(called))) - UNKNOWN_ALLELES
    # In AA, Aa and aa, the letter's case is the allele.
    cells = [(cell.replace("a", "B") if typed_letters == {"A", "a"} else cell).strip().upper() for cell in spellings]
    letters = set(map(str.upper, typed_letters)) - UNKNOWN_ALLELES
    pairs: dict[str, Sequence[str]] = {**HETEROZYGOTES, "H": ONE_OF_EACH}
    # Beside A, B and H, mapping programs write C for "not A" and D for "not B", which give no dosage.
    dominant = ("C", "D") if set("BH") <= letters <= set("ABHCD") else ()
    # KASP's software names the alleles X and Y unless it is told their bases.
    unknown = UNKNOWN_ALLELES - {"X"} if {"X:Y", "Y:X", "Y:Y", "X/Y", "XY"}.intersection(cells) else UNKNOWN_ALLELES
    deletions = any(re.fullmatch(r"-[/|]?[ACGT+]+|[ACGT+]+[/|]?-", cell) for cell in cells)

    def alleles(cell: str, typed: str) -> tuple[str, ...] | None:
        """Split one call. `typed` is its spelling in the file, and `cell` is that spelling in capitals."""
        dash_is_deletion = hapmap or ":" in cell or (deletions and cell != "-")
        has_deletion = dash_is_deletion and "-" in cell
        is_no_call = typed.strip() in also_missing or cell.casefold() in NO_CALL
        if is_no_call or (is_missing(cell) and not has_deletion):
            return ()
        if SEPARATED.fullmatch(cell):
            found = tuple(re.split("[/:| ]", cell))
        elif re.fullmatch(r"[A-Z]|[ACGTBNIDX+0?.-]+|[XY]+", cell) and cell not in dominant:
            found = tuple(pairs.get(cell, cell))
        else:
            return None
        has_unknown_allele = bool(unknown.intersection(found)) or ("-" in found and not dash_is_deletion)
        return () if has_unknown_allele else found

    return [alleles(cell, typed) for cell, typed in zip(cells, spellings, strict=True)]


def count_alleles(
    file: str,
    codes: np.ndarray,
    lines: Sequence[str],
    calls: Sequence[tuple[str, ...] | None],
    locate: Callable[[np.ndarray], Message],
    ploidy: int | None,
    notes: list[Message],
    listed_alleles: Sequence[Sequence[str]] = (),
) -> Counted:
    """Count each call's copies of the alleles other than its marker's reference.

    `codes` is markers × lines, of indexes into `calls`. The reference is the first allele that the file lists for a
    marker, if its calls bear that out. Otherwise it is the first in the alphabet of the two commonest.
    """
    faulty = np.array([call is None for call in calls])
    if faulty.any():
        raise InputError(Message("calls.not_letters", cell=locate(faulty)))
    if len(calls) > MAX_SPELLINGS:
        raise InputError(Message("calls.too_many_spellings", file=file, most=MAX_SPELLINGS))
    known = [call or () for call in calls]
    ploidy, unfit = _settle_ploidy(file, codes, lines, known, locate, ploidy, notes)
    names = sorted({allele for call in known for allele in call}.difference(ONE_OF_EACH))
    is_one_of_each = np.array([call == ONE_OF_EACH for call in known]) & ~unfit
    # Calls × alleles. A homozygous call of any length has all the copies.
    copies = np.array([[call.count(name) * ploidy // max(len(call), 1) for name in names] for call in known], int)
    copies = copies.reshape(len(known), len(names))
    copies[unfit] = 0
    usual_alleles = ("A", "B") if "B" in names else ()
    dosages = np.empty(codes.shape[::-1], np.int8)
    counted_alleles = []
    reference_alleles = []
    third_alleles: Counter[str] = Counter()
    for marker, row in enumerate(codes):
        stated = listed_alleles[marker] if listed_alleles else usual_alleles
        uses = np.bincount(row, minlength=len(known))
        marker_copies = copies
        if "-" in names and "-" not in stated:
            # Even in a file that has deletions, a dash is a failed call if the marker has two other alleles, or if the
            # file lists the marker's alleles without it.
            has_dash = copies[:, [names.index("-")]] > 0
            copies_without_dash = np.where(has_dash, 0, copies)
            if listed_alleles or np.count_nonzero(uses @ copies_without_dash) > 1:
                marker_copies = copies_without_dash
        totals = uses @ marker_copies
        seen = [names[at] for at in np.argsort(-totals, kind="stable") if totals[at]]
        alleles = _reference_first(seen, stated)
        reference_copies = marker_copies[:, names.index(alleles[0])] if alleles[0] in names else 0
        dosage_of_call = np.where(marker_copies.any(axis=1), ploidy - reference_copies, MISSING)
        dosage_of_call[is_one_of_each] = 1
        dosages[:, marker] = dosage_of_call[row]
        counted_alleles.append(",".join(alleles[1:]))
        reference_alleles.append(alleles[0])
        if len(seen) > 2:
            third_alleles[seen[2]] += 1
    if third_alleles:
        notes.append(Message("calls.third_alleles", file=file, count=third_alleles.total(), alleles=third_alleles))
    return Counted(dosages, ploidy, tuple(counted_alleles), tuple(reference_alleles))


def _reference_first(seen: list[str], stated: Sequence[str]) -> list[str]:
    """Order a marker's alleles with the reference first. `seen` has the alleles of its calls, commonest first.

    The `stated` alleles are used if they include all that were seen. A marker without calls or stated alleles has [""].
    """
    if stated and set(seen) <= set(stated):
        return list(stated)
    if seen:
        return sorted(seen[:2]) + seen[2:]
    return [""]


def _settle_ploidy(
    file: str,
    codes: np.ndarray,
    lines: Sequence[str],
    calls: list[tuple[str, ...]],
    locate: Callable[[np.ndarray], Message],
    ploidy: int | None,
    notes: list[Message],
) -> tuple[int, np.ndarray]:
    """Return the ploidy, and a mask of the `calls` that are heterozygous and of another length, which become missing.

    Unless it is given, the ploidy is the commonest length of a call with several alleles. The file is refused if whole
    lines, or most heterozygous calls, have another ploidy.
    """
    uses = np.zeros(len(calls), int)
    for part in blocks(*codes.shape):
        uses += np.bincount(codes[part].ravel(), minlength=len(calls))
    lengths: Counter[int] = Counter()
    for call, n_uses in zip(calls, uses, strict=True):
        lengths[len(call)] += n_uses if len(call) > 1 else 0
    if not ploidy:
        ploidy = lengths.most_common(1)[0][0] if lengths.total() else 2
    if not 1 <= ploidy <= MAX_PLOIDY:
        raise InputError(Message("calls.ploidy_out_of_range", file=file, ploidy=ploidy, most=MAX_PLOIDY))
    # A homozygous call says the same at any ploidy, and a heterozygous one of another length does not.
    heterozygous = np.array([len(set(call)) > 1 for call in calls])
    unfit = heterozygous & np.array([len(call) != ploidy for call in calls])
    n_unfit = int(uses[unfit].sum())
    if not n_unfit:
        return ploidy, unfit

    def count_by_line(marked: np.ndarray) -> np.ndarray:
        return np.asarray(sum(marked[row].astype(int) for row in codes))

    if lengths[ploidy]:
        refuse_mixed_ploidy(file, lines, count_by_line(unfit), count_by_line(heterozygous & ~unfit))
    if n_unfit > 0.5 * uses[heterozygous].sum():
        raise InputError(Message("calls.other_ploidy", cell=locate(unfit), ploidy=ploidy))
    notes.append(Message("calls.unfit_heterozygotes", file=file, count=n_unfit, ploidy=ploidy))
    return ploidy, unfit


def locator(
    file: str, codes: np.ndarray, spellings: Sequence[str], markers: Sequence[str], lines: Sequence[str]
) -> Callable[[np.ndarray], Message]:
    """Make a function that names the first call whose spelling is marked in a mask over `spellings`."""

    def locate(marked: np.ndarray) -> Message:
        marker = next(at for at, row in enumerate(codes) if marked[row].any())
        line = int(marked[codes[marker]].argmax())
        return Message(
            "calls.at_marker",
            file=file,
            marker=markers[marker],
            sample=lines[line],
            call=spellings[codes[marker, line]],
        )

    return locate
