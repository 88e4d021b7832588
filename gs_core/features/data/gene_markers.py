"""Counts the favourable allele of a known gene's marker, whichever allele the genotypes count."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.alleles import COMPLEMENT
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.labels import find_column
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.coding import CODINGS

# A dosage that was estimated counts as a call if it is this near a whole number.
NEAR_ENOUGH = 0.2
# A homozygote such as AA, A/A or A:A stands for its allele.
HOMOZYGOTE = re.compile(r"([A-Z])(?:[/:|]?\1)+")


@dataclass(frozen=True)
class GeneMarker:
    """A gene's marker, with its favourable `allele` as typed. `is_counted` says that the dosages count that allele."""

    gene: str
    marker: str
    allele: str
    is_counted: bool

    def copies(self, genotypes: Genotypes) -> pd.Series:
        """Give each line's copies of the favourable allele. A missing or doubtful call is NaN."""
        dosages = genotypes.at_markers([self.marker]).to_frame()[self.marker].astype(float)
        is_whole = dosages.dropna() % 1 == 0
        # Among whole numbers, a fraction was filled in for a missing call.
        tolerance = 0 if is_whole.mean() > 0.5 else NEAR_ENOUGH
        called = dosages.round().where((dosages - dosages.round()).abs() <= tolerance)
        return called if self.is_counted else genotypes.ploidy - called

    def is_alike_on_both_strands(self, genotypes: Genotypes) -> bool:
        """Whether the alleles are A and T, or C and G, so that a table of the other strand cannot be recognised."""
        marker = genotypes.at_markers([self.marker])
        return {*marker.counted_alleles, *marker.other_alleles} in ({"A", "T"}, {"C", "G"})


def gene_marker(
    gene: str, marker: str, allele: str, genotypes: Genotypes | None, codings: Collection[str]
) -> GeneMarker:
    """Find a gene's marker and allele in the genotypes, and refuse an allele that could be either of the two.

    `codings` are those of the genotype files that have numbers in place of letters.
    """
    if genotypes is None:
        raise InputError(Message("genes.no_genotypes"))
    found = find_column(marker, genotypes.markers)
    if found is None:
        raise InputError(Message("genes.marker_absent", marker=marker))
    calls = genotypes.at_markers([found])
    if any(calls.other_alleles):
        return GeneMarker(gene, found, allele, _is_counted_letter(allele, calls))
    if len(codings) > 1:
        raise InputError(Message("genes.mixed_codings", marker=found, allele=allele))
    return GeneMarker(gene, found, allele, _is_counted_number(allele, calls, next(iter(codings), "")))


def _is_counted_letter(typed: str, calls: Genotypes) -> bool:
    """Whether an allele in letters is the one that a marker's dosages count."""
    (marker,) = calls.markers
    other = calls.other_alleles[0].upper()
    counted = [allele for allele in calls.counted_alleles[0].upper().split(",") if allele]
    alleles = [other, *counted]
    allele = typed.upper()
    if allele not in alleles and (homozygote := HOMOZYGOTE.fullmatch(allele)):
        allele = homozygote[1]
    if allele == other:
        return False
    if allele in counted and len(counted) > 1:
        raise InputError(Message("genes.several_alleles", marker=marker, allele=typed))
    if allele in counted:
        return True
    if not np.isnan(_as_number(typed)):
        raise InputError(Message("genes.needs_letter", marker=marker, allele=typed, alleles=alleles))
    # A file in which no line has the favourable base does not name it.
    is_unseen_base = not counted and allele in COMPLEMENT and other in COMPLEMENT and allele != COMPLEMENT[other]
    if not is_unseen_base:
        raise InputError(Message("genes.allele_absent", marker=marker, allele=typed, alleles=alleles))
    return True


def _is_counted_number(typed: str, calls: Genotypes, coding: str) -> bool:
    """Whether the homozygote that has this number in the genotype file has all copies of the counted allele."""
    none, every = 0, calls.ploidy
    if coding.startswith(CODINGS["centred"]):
        none, every = -1, 1
    elif coding.startswith((CODINGS["binary"], CODINGS["dart"])):
        every = 1
    if _as_number(typed) not in (none, every):
        raise InputError(Message("genes.needs_number", marker=calls.markers[0], allele=typed, numbers=[none, every]))
    return _as_number(typed) == every


def _as_number(typed: str) -> float:
    """Read a number with either decimal mark and either minus sign. NaN if the text is none."""
    return float(pd.to_numeric(typed.replace(",", ".").replace("\u2212", "-"), errors="coerce"))
