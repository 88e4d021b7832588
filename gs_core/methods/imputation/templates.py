"""The haplotypes of dense lines, from which other lines are imputed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.methods.genetics.imputation import SAMPLE_MARKERS, spread_over
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.phasing import phased

# A line is inbred if it is heterozygous at under this share of the calls that random mating would give.
INBRED = 0.3
# Gives the phase that files state for some lines, as lines × 2 × markers, or None.
StatedPhase = Callable[[Genotypes], np.ndarray | None]


@dataclass(frozen=True, eq=False)
class Templates:
    """Haplotypes × markers: the chance of the counted allele, or NaN. `owners` has the row of each one's line."""

    alleles: np.ndarray
    owners: np.ndarray


def are_inbred(calls: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Mark the inbred lines among diploid calls, which are lines × markers, given the alleles' frequencies."""
    called = np.flatnonzero(~np.isnan(calls).all(axis=0))
    columns = called[spread_over(len(called), SAMPLE_MARKERS)]
    sampled = calls[:, columns]
    by_chance = 2 * frequencies[columns] * (1 - frequencies[columns])
    n_heterozygous = np.count_nonzero(np.abs(sampled - 1) < 0.5, axis=1)
    return n_heterozygous <= INBRED * (~np.isnan(sampled) @ by_chance)


@dataclass(frozen=True, eq=False)
class Population:
    """Diploid lines on any panels, with the map and the pedigree by which they are imputed and phased.

    `frequencies` are those of the counted alleles.
    """

    genotypes: Genotypes
    linkage: Linkage
    pedigree: pd.DataFrame | None
    frequencies: np.ndarray
    stated_phase: StatedPhase | None = None

    def calls(self, rows: np.ndarray) -> np.ndarray:
        """Give the calls of the lines in these rows, with NaN where they are missing."""
        return as_floats(self.genotypes.dosages[rows])

    def are_inbred(self, rows: np.ndarray) -> np.ndarray:
        """Mark the inbred lines among those in these rows."""
        parts = blocks(len(rows), len(self.frequencies))
        return np.concatenate([are_inbred(self.calls(rows[part]), self.frequencies) for part in parts])

    def templates(self, whole: np.ndarray, to_phase: np.ndarray) -> Templates:
        """Make one template of each line in the rows `whole`, from half its dosages, and two of each of the others."""
        alleles = self.calls(whole) / 2
        if len(to_phase):
            lines = self.genotypes.line_index[to_phase]
            stated = self.stated_phase(self.genotypes.select(lines)) if self.stated_phase else None
            pairs = phased(self.genotypes, lines, self.linkage, self.pedigree, stated).haplotypes
            alleles = np.vstack([alleles, *pairs])
        return Templates(alleles, np.concatenate([whole, to_phase.repeat(2)]))


def allele_frequencies(alleles: np.ndarray, default: float) -> np.ndarray:
    """Average each column's known alleles. A column with none gets the default."""
    n_known = np.count_nonzero(~np.isnan(alleles), axis=0)
    return np.where(n_known, np.nansum(alleles, axis=0) / np.maximum(n_known, 1), default).astype(np.float32)
