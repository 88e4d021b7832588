"""Which lines carry an allele or a haplotype of a finished marker run."""

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.features.markers.result import MarkersResult
from gs_core.methods.genetics.haplotypes import haplotype_genotypes
from gs_core.methods.genetics.ld import Mapped

# What a line can carry. Shortlists store these words.
COUNTED = "counted allele of"
OTHER = "other allele of"
HAPLOTYPE = "haplotype"
# Expected copies within this of a whole number count as that number.
WHOLE_COPY_TOLERANCE = 0.1
# A line with at least this many expected copies is listed as a likely carrier.
LIKELY_CARRIER_COPIES = 0.5


def require_haplotypes(table: pd.DataFrame | None) -> pd.DataFrame:
    """Return one of a run's tables about blocks, or raise an InputError if the run lacks it."""
    if table is None:
        raise InputError(Message("blocks.no_haplotypes"))
    return table


def markers_of(result: MarkersResult, block: str) -> list[str]:
    """List a block's markers, in map order."""
    places = require_haplotypes(result.places)
    return list(places.loc[places["block"] == block, "marker"])


def haplotype_copies(result: MarkersResult, genotypes: Genotypes, block: str) -> pd.DataFrame:
    """Return lines × the block's haplotypes: the copies to be expected from each line's unphased calls."""
    markers = markers_of(result, block)
    haplotypes = require_haplotypes(result.haplotypes)
    # The block's markers alone make the map here, so the block starts in its first row.
    in_block = haplotypes[haplotypes["block"] == block].assign(first=0)
    mapped = Mapped(_at_markers(genotypes, markers), pd.DataFrame(index=markers))
    copies = haplotype_genotypes(mapped, in_block).to_frame().astype(float)
    is_whole = (copies - copies.round()).abs() < WHOLE_COPY_TOLERANCE
    return copies.mask(is_whole, copies.round()).round(2)


def copies_of(result: MarkersResult, genotypes: Genotypes, name: str, kind: str) -> pd.Series:
    """Return each line's copies of the `HAPLOTYPE` of this name, or of that marker's `COUNTED` or `OTHER` allele."""
    if kind == HAPLOTYPE:
        block = require_haplotypes(result.haplotypes).set_index("haplotype").at[name, "block"]
        return haplotype_copies(result, genotypes, block)[name]
    dosages = as_floats(_at_markers(genotypes, [name]).dosages)[:, 0]
    copies = pd.Series(dosages, genotypes.line_index, dtype=float)
    return copies if kind == COUNTED else genotypes.ploidy - copies


def carriers_of(copies: pd.Series, families: pd.Series) -> pd.DataFrame:
    """Tabulate the line, copies and family of each likely carrier, those with the most copies first."""
    carriers = copies[copies >= LIKELY_CARRIER_COPIES].to_frame("copies").rename_axis("line")
    return carriers.join(families.rename("family")).sort_values("copies", ascending=False, kind="stable").reset_index()


def in_letters(alleles: str, genotypes: Genotypes, markers: list[str]) -> str:
    """Spell a haplotype of 0s and 1s in the markers' alleles, unless the file lacks a single letter for some."""
    in_block = genotypes.at_markers(markers)
    pairs = list(zip(in_block.other_alleles, in_block.counted_alleles, strict=False))
    if len(pairs) < len(alleles) or any(len(letter) != 1 for pair in pairs for letter in pair):
        return alleles
    return "".join(pair[int(allele)] for pair, allele in zip(pairs, alleles, strict=True))


def _at_markers(genotypes: Genotypes, markers: list[str]) -> Genotypes:
    absent = sorted(set(markers) - set(genotypes.markers))
    if absent:
        raise InputError(Message("blocks.no_calls", markers=absent))
    return genotypes.at_markers(markers)
