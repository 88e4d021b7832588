"""Doubled haploids over cycles of crossing, with their true values on the scale of the first cycle."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.methods.simulation.genome import Genome, doubled_haploids, founders

N_CHROMOSOMES = 7
N_MARKERS = 420
N_QTL = 100
CHROMOSOME_CENTIMORGANS = 140


@dataclass(frozen=True, eq=False)
class Generation:
    """The inbred lines of one breeding cycle.

    `alleles` is lines × loci, holding 0 or 1. `effects` is zero at the loci that are markers. `level` is the founders'
    mean genetic value.
    """

    genome: Genome
    effects: np.ndarray
    level: float
    alleles: np.ndarray
    families: np.ndarray
    cycle: int = 0

    @classmethod
    def of_founders(cls, n_lines: int, generator: np.random.Generator) -> "Generation":
        """Simulate unrelated founders, and a trait whose genetic variance among them is 1."""
        genome = Genome.random(N_CHROMOSOMES, N_MARKERS + N_QTL, CHROMOSOME_CENTIMORGANS, generator)
        # One haplotype describes an inbred line, so the founders are simulated as haploids.
        alleles = founders(genome, n_lines, 1, generator)[:, 0]
        n_loci = len(genome.positions)
        effects = generator.normal(size=n_loci)
        is_qtl = generator.permutation(n_loci) < N_QTL
        effects[~is_qtl] = 0
        effects /= (alleles @ effects).std()
        return cls(genome, effects, float((alleles @ effects).mean()), alleles, np.arange(n_lines))

    def crossed(self, parents: np.ndarray, family_size: int, generator: np.random.Generator) -> "Generation":
        """Make the next cycle: each parent is crossed with the next in a random ring, for doubled haploids.

        `parents` are row numbers in `alleles`.
        """
        ring = generator.permutation(parents)
        # Crosses × 2 × loci: the two parents' haplotypes are the F1 plant.
        pairs = self.alleles[np.column_stack([ring, np.roll(ring, 1)])]
        alleles = np.vstack([doubled_haploids(pair, family_size, self.genome, generator)[:, 0] for pair in pairs])
        return replace(self, alleles=alleles, families=np.arange(len(ring)).repeat(family_size), cycle=self.cycle + 1)

    @property
    def truth(self) -> pd.Series:
        """The true genetic value of each line, as a deviation from the founders' mean."""
        names = [f"C{self.cycle}-{row}" for row in range(len(self.alleles))]
        return pd.Series(self.alleles @ self.effects - self.level, index=names)

    @property
    def diversity(self) -> float:
        """The expected heterozygosity, averaged over all loci."""
        frequencies = self.alleles.mean(axis=0)
        return float(np.mean(2 * frequencies * (1 - frequencies)))


def genotypes_of(generations: list[Generation], n_markers: int = N_MARKERS) -> Genotypes:
    """Genotype the lines of these generations at `n_markers` markers, spread evenly along the genome."""
    marker_loci = np.flatnonzero(generations[0].effects == 0)
    loci = marker_loci[np.linspace(0, N_MARKERS - 1, n_markers).astype(int)]
    lines = tuple(line for generation in generations for line in generation.truth.index)
    dosages = 2 * np.vstack([generation.alleles[:, loci] for generation in generations])
    return Genotypes(lines, tuple(str(locus) for locus in loci), dosages)
