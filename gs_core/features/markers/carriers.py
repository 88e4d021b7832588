"""Which lines carry an allele or a haplotype of a finished marker run."""

import pandas as pd

from gs_core.domain.errors import InputError, listed
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.features.common.outcome import Outcome
from gs_core.methods.genetics.haplotypes import haplotype_genotypes
from gs_core.methods.genetics.ld import Mapped

COUNTED, OTHER, HAPLOTYPE = "counted allele of", "other allele of", "haplotype"
# Expected copies within this of a whole number count as that number.
SURE = 0.1


def markers_of(run: Outcome, block: str) -> list[str]:
    places = run.tables["places"]
    return list(places.loc[places["block"] == block, "marker"])


def _with(genotypes: Genotypes, markers: list[str]) -> Genotypes:
    if absent := sorted(set(markers) - set(genotypes.markers)):
        raise InputError(f"These lines have no calls at {listed(absent)}, so what they carry there is unknown.")
    return genotypes.at_markers(markers)


def haplotype_copies(run: Outcome, genotypes: Genotypes, block: str) -> pd.DataFrame:
    """Lines × the block's haplotypes."""
    markers, haplotypes = markers_of(run, block), run.tables["haplotypes"]
    mapped = Mapped(_with(genotypes, markers), pd.DataFrame(index=markers))
    copies = (
        haplotype_genotypes(mapped, haplotypes[haplotypes["block"] == block].assign(first=0)).to_frame().astype(float)
    )
    return copies.mask((copies - copies.round()).abs() < SURE, copies.round()).round(2)


def copies_of(run: Outcome, genotypes: Genotypes, name: str, kind: str) -> pd.Series:
    if kind == HAPLOTYPE:
        return haplotype_copies(run, genotypes, run.tables["haplotypes"].set_index("haplotype").at[name, "block"])[name]
    copies = pd.Series(as_floats(_with(genotypes, [name]).dosages)[:, 0], genotypes.line_index, dtype=float)
    return copies if kind == COUNTED else genotypes.ploidy - copies


def in_letters(alleles: str, genotypes: Genotypes, markers: list[str]) -> str:
    """As 0 and 1 where the file named no single letters."""
    own = genotypes.at_markers(markers)
    pairs = list(zip(own.other_alleles, own.counted_alleles, strict=False))
    if len(pairs) < len(alleles) or any(len(letter) != 1 for pair in pairs for letter in pair):
        return alleles
    return "".join(pair[int(at)] for pair, at in zip(pairs, alleles, strict=True))
