"""New genotypes at a model's markers, counting the model's alleles."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.alleles import ALLELE_COLUMNS, COMPLEMENT, allele_table, flipped, match_alleles, other_strand
from gs_core.domain.genotypes import MISSING, Genotypes

SAME, SWAPPED, OTHER_STRAND, UNCHECKED = USED = ("same", "swapped", "other strand", "alleles not stated")
ABSENT, NO_CALLS, CLASH, UNSURE_STRAND = "absent", "no calls", "other alleles", "strand unknown"
THIRD_ALLELES = 0.05
# Positions below this are centimorgans or serial numbers, which name no base.
PLACE, LEAST_POSITION = re.compile(r"(?:chr(?:om(?:osome)?)?_?)?0*(.+):([0-9]+)"), 1000


@dataclass(frozen=True, eq=False)
class Alignment:
    """`report` has a row for each of the model's markers. Those whose `status` is not `USED` are missing throughout."""

    genotypes: Genotypes
    report: pd.DataFrame

    @property
    def used(self) -> np.ndarray:
        return self.report["status"].isin(USED).to_numpy()


def align(given: Genotypes, wanted: Genotypes) -> Alignment:
    """By name or else by position, and then by allele letters."""
    columns = pd.Index(given.markers).get_indexer(pd.Index(wanted.markers))
    by_name = columns >= 0
    if not by_name.all() and given.places and wanted.places:
        free = _by_place(given).loc[lambda own: ~own.isin(columns)]
        own = _by_place(wanted).loc[lambda own: ~by_name[own] & own.index.isin(free.index)]
        columns[own] = free[own.index]
    found = columns >= 0
    taken = given.at_markers(given.markers[at] for at in columns.clip(0))
    status, swapped, ambiguous = np.full(len(found), UNCHECKED, object), np.zeros_like(found), np.zeros_like(found)
    if given.counted_alleles and wanted.counted_alleles:
        status, swapped, ambiguous = _by_letters(allele_table(wanted), allele_table(taken), found)
    dosages = flipped(taken, swapped).dosages
    absent = dosages == MISSING if dosages.dtype == np.int8 else np.isnan(dosages)
    status[absent.all(axis=0)], status[~found] = NO_CALLS, ABSENT
    dosages[:, ~np.isin(status, USED)] = MISSING if dosages.dtype == np.int8 else np.nan
    report = {
        "marker": wanted.markers,
        "status": status.astype(str),
        "matched_by": np.select([by_name, found], ["name", "position"], ""),
        "marker_in_file": np.where(found, taken.markers, ""),
        "ambiguous_strand": ambiguous & found,
    }
    return Alignment(replace(wanted, lines=given.lines, dosages=dosages), pd.DataFrame(report))


def _by_place(genotypes: Genotypes) -> pd.Series:
    """The column at each position that only one marker has."""
    places = {at: PLACE.fullmatch(place.casefold()) for at, place in enumerate(genotypes.places)}
    keys = {
        at: f"{own[1]}:{own[2]}"
        for at, own in places.items()
        if own and own[1] != "0" and int(own[2]) >= LEAST_POSITION
    }
    columns = pd.Series(list(keys), list(keys.values()), dtype=int)
    return columns[~columns.index.duplicated(keep=False)]


def _by_letters(
    wanted: pd.DataFrame, given: pd.DataFrame, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A/T and C/G read alike from both strands. They are trusted unless other markers show a change of strand."""
    given, pair = given.set_axis(wanted.index), list(ALLELE_COLUMNS[:2])
    direct, reverse = match_alleles(wanted, given), match_alleles(wanted, other_strand(given))
    could_turn = found & direct.clashes & ~reverse.clashes
    # A few inbred lines show one allele of a marker, which now and then is just a third allele.
    strands_differ = (could_turn & (given[pair] != "").all(axis=1).to_numpy()).any()
    strands_differ |= could_turn.sum() > max(2, THIRD_ALLELES * found.sum())
    ambiguous = (wanted["counted"].map(COMPLEMENT) == wanted["other"]).to_numpy(bool)
    outcomes = {
        OTHER_STRAND: could_turn & strands_differ,
        CLASH: direct.clashes,
        UNSURE_STRAND: ambiguous & strands_differ,
        SWAPPED: direct.swapped,
    }
    status = np.select(list(outcomes.values()), list(outcomes), SAME).astype(object)
    return status, np.where(status == OTHER_STRAND, reverse.swapped, direct.swapped), ambiguous
