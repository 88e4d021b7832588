"""New genotypes at a model's markers, counting the model's alleles."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.alleles import ALLELE_COLUMNS, COMPLEMENT, allele_table, flipped, match_alleles, other_strand
from gs_core.domain.genotypes import MISSING, Genotypes

SAME = "same"
SWAPPED = "swapped"
OTHER_STRAND = "other strand"
UNCHECKED = "alleles not stated"
USED = (SAME, SWAPPED, OTHER_STRAND, UNCHECKED)
ABSENT = "absent"
NO_CALLS = "no calls"
CLASH = "other alleles"
UNSURE_STRAND = "strand unknown"
# Up to this share of markers may seem to be on the other strand merely because they have a third allele.
THIRD_ALLELES = 0.05
PLACE = re.compile(r"(?:chr(?:om(?:osome)?)?_?)?0*(.+):([0-9]+)")
# Positions below this are centimorgans or serial numbers, which name no base.
LEAST_POSITION = 1000


@dataclass(frozen=True, eq=False)
class Alignment:
    """Genotypes recoded to a model's markers and alleles.

    `report` has a row for each of the model's markers. One whose `status` is not in `USED` is missing in every line.
    """

    genotypes: Genotypes
    report: pd.DataFrame

    @property
    def used(self) -> np.ndarray:
        """Whether each of the model's markers has usable calls."""
        return self.report["status"].isin(USED).to_numpy()


def align(given: Genotypes, wanted: Genotypes) -> Alignment:
    """Recode the `given` genotypes to the markers and counted alleles of `wanted`.

    Markers are matched by name, or failing that by position. Where both sets state their alleles, swapped alleles and
    changes of strand are corrected.
    """
    columns = pd.Index(given.markers).get_indexer(pd.Index(wanted.markers))
    by_name = columns >= 0
    if not by_name.all() and given.places and wanted.places:
        unused = _by_place(given)
        unused = unused.loc[~unused.isin(columns)]
        unmatched = _by_place(wanted)
        unmatched = unmatched.loc[~by_name[unmatched] & unmatched.index.isin(unused.index)]
        columns[unmatched] = unused[unmatched.index]
    found = columns >= 0
    taken = given.at_markers(given.markers[at] for at in columns.clip(0))
    status = np.full(len(found), UNCHECKED, object)
    swapped = np.zeros_like(found)
    ambiguous = np.zeros_like(found)
    if given.counted_alleles and wanted.counted_alleles:
        status, swapped, ambiguous = _by_letters(allele_table(wanted), allele_table(taken), found)
    dosages = flipped(taken, swapped).dosages
    absent = dosages == MISSING if dosages.dtype == np.int8 else np.isnan(dosages)
    status[absent.all(axis=0)] = NO_CALLS
    status[~found] = ABSENT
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
    """Return marker columns indexed by "chromosome:position", leaving out positions that markers share."""
    keys = {}
    for column, place in enumerate(genotypes.places):
        match = PLACE.fullmatch(place.casefold())
        if match:
            chromosome, position = match.groups()
            if chromosome != "0" and int(position) >= LEAST_POSITION:
                keys[column] = f"{chromosome}:{position}"
    columns = pd.Series(list(keys), list(keys.values()), dtype=int)
    return columns[~columns.index.duplicated(keep=False)]


def _by_letters(
    wanted: pd.DataFrame, given: pd.DataFrame, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compare allele letters. Returns each marker's status, whether to flip it, and whether it is A/T or C/G.

    A/T and C/G markers read alike from both strands. They are trusted unless other markers show a change of strand.
    """
    given = given.set_axis(wanted.index)
    pair = list(ALLELE_COLUMNS[:2])
    direct = match_alleles(wanted, given)
    reverse = match_alleles(wanted, other_strand(given))
    fits_other_strand = found & direct.clashes & ~reverse.clashes
    # A few inbred lines show one allele of a marker, which now and then is just a third allele.
    strands_differ = (fits_other_strand & (given[pair] != "").all(axis=1).to_numpy()).any()
    strands_differ |= fits_other_strand.sum() > max(2, THIRD_ALLELES * found.sum())
    ambiguous = (wanted["counted"].map(COMPLEMENT) == wanted["other"]).to_numpy(bool)
    outcomes = {
        OTHER_STRAND: fits_other_strand & strands_differ,
        CLASH: direct.clashes,
        UNSURE_STRAND: ambiguous & strands_differ,
        SWAPPED: direct.swapped,
    }
    status = np.select(list(outcomes.values()), list(outcomes), SAME).astype(object)
    return status, np.where(status == OTHER_STRAND, reverse.swapped, direct.swapped), ambiguous
