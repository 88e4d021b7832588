"""Whether two sets of genotypes count the same allele of each marker."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import MISSING, Genotypes

ALLELE_COLUMNS = ("counted", "other", "place")
COMPARED_LINES = 2000
COMPARED_MARKERS = 2000
COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A", "": ""}


def allele_table(genotypes: Genotypes) -> pd.DataFrame:
    """Tabulate each marker's counted allele, other allele and place.

    What is unknown is "". The table is empty if the file named no alleles.
    """
    if not genotypes.counted_alleles:
        return pd.DataFrame(index=pd.Index([], dtype=object), columns=list(ALLELE_COLUMNS), dtype=object)
    markers = genotypes.markers
    columns = (genotypes.counted_alleles, genotypes.other_alleles, genotypes.places)
    named = {name: values or [""] * len(markers) for name, values in zip(ALLELE_COLUMNS, columns, strict=True)}
    return pd.DataFrame(named, index=pd.Index(markers, dtype=object), dtype=object)


@dataclass(frozen=True, eq=False)
class Match:
    """How the alleles of two tables compare, by marker.

    `swapped` marks the markers that count opposite alleles, and `clashes` those whose alleles differ. `alleles` are the
    wanted ones, with what they lacked filled in.
    """

    swapped: np.ndarray
    clashes: np.ndarray
    alleles: pd.DataFrame


def match_alleles(wanted: pd.DataFrame, given: pd.DataFrame) -> Match:
    """Compare two allele tables of the same markers.

    An unknown allele fits any, since a file in which a marker never varied knows only one of its alleles.
    """

    def fits(first: pd.Series, second: pd.Series) -> np.ndarray:
        pairs = ((wanted["counted"], first), (wanted["other"], second))
        agree = np.all([(ours == theirs) | (ours == "") | (theirs == "") for ours, theirs in pairs], axis=0)
        # Several alleles that are counted together mean "not the other", whichever of them a file saw.
        several = wanted["counted"].str.contains(",") | first.str.contains(",")
        agree |= (several & (wanted["other"] == second)).to_numpy(bool)
        merged = [ours.mask(ours == "", theirs) for ours, theirs in pairs]
        return agree & ((merged[0] != merged[1]) | (merged[0] == "")).to_numpy()

    same = fits(given["counted"], given["other"])
    opposite = fits(given["other"], given["counted"])
    swapped = opposite & ~same
    turned = given.assign(
        counted=given["counted"].mask(swapped, given["other"]), other=given["other"].mask(swapped, given["counted"])
    )
    return Match(swapped, ~same & ~opposite, wanted.mask(wanted == "", turned))


def other_strand(alleles: pd.DataFrame) -> pd.DataFrame:
    """Give the complementary bases of an allele table. An allele that is no single base becomes a question mark."""

    def complement(allele: str) -> str:
        return COMPLEMENT.get(allele, "?")

    return alleles.assign(counted=alleles["counted"].map(complement), other=alleles["other"].map(complement))


def flipped(genotypes: Genotypes, swapped: np.ndarray) -> Genotypes:
    """Count the other allele at the `swapped` markers. The alleles' names are left for the caller to set."""
    dosages = np.array(genotypes.dosages)
    calls = dosages[:, swapped]
    dosages[:, swapped] = np.where(calls == MISSING, calls, genotypes.ploidy - np.maximum(calls, 0))
    return replace(genotypes, dosages=dosages)


def seem_opposed(first: Genotypes, second: Genotypes) -> bool:
    """Whether the frequencies of shared markers run clearly against each other, as when numbers count other alleles."""
    shared = pd.Index(first.markers).intersection(pd.Index(second.markers))[:COMPARED_MARKERS]
    ours = first.at_markers(shared).to_frame(COMPARED_LINES).mean()
    theirs = second.at_markers(shared).to_frame(COMPARED_LINES).mean()
    known = ours.notna() & theirs.notna()
    varied = min(ours[known].nunique(), theirs[known].nunique()) > 1
    return varied and ours.corr(theirs) < -max(0.5, 3 / np.sqrt(known.sum()))
