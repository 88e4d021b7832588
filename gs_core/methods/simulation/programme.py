"""Doubled haploids over cycles of crossing, with their true values on the scale of the first cycle."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.methods.simulation.genome import Genome, doubled_haploids, founders

N_CHROMOSOMES, N_MARKERS, N_QTL = 7, 420, 100


@dataclass(frozen=True, eq=False)
class Generation:
    """`alleles` is lines × loci, and `effects` is zero at the loci that are markers."""

    genome: Genome
    effects: np.ndarray
    level: float
    alleles: np.ndarray
    families: np.ndarray
    cycle: int = 0

    @classmethod
    def of_founders(cls, n_lines: int, generator: np.random.Generator) -> "Generation":
        genome = Genome.random(N_CHROMOSOMES, N_MARKERS + N_QTL, 140, generator)
        alleles = founders(genome, n_lines, 1, generator)[:, 0]
        effects = generator.normal(size=len(genome.positions)) * (generator.permutation(len(genome.positions)) < N_QTL)
        effects /= (alleles @ effects).std()
        return cls(genome, effects, float((alleles @ effects).mean()), alleles, np.arange(n_lines))

    def crossed(self, parents: np.ndarray, family_size: int, generator: np.random.Generator) -> "Generation":
        """Each of the `parents`, which are rows, is crossed with the next in a random ring."""
        ring = generator.permutation(parents)
        pairs = self.alleles[np.column_stack([ring, np.roll(ring, 1)])]
        alleles = np.vstack([doubled_haploids(pair, family_size, self.genome, generator)[:, 0] for pair in pairs])
        return replace(self, alleles=alleles, families=np.arange(len(ring)).repeat(family_size), cycle=self.cycle + 1)

    @property
    def truth(self) -> pd.Series:
        return pd.Series(
            self.alleles @ self.effects - self.level, [f"C{self.cycle}-{at}" for at in range(len(self.alleles))]
        )

    @property
    def diversity(self) -> float:
        """Expected heterozygosity."""
        frequencies = self.alleles.mean(axis=0)
        return float(np.mean(2 * frequencies * (1 - frequencies)))


def genotypes_of(generations: list[Generation], n_markers: int = N_MARKERS) -> Genotypes:
    """With markers spread evenly along the genome."""
    columns = np.flatnonzero(generations[0].effects == 0)[np.linspace(0, N_MARKERS - 1, n_markers).astype(int)]
    lines = tuple(line for own in generations for line in own.truth.index)
    return Genotypes(lines, tuple(map(str, columns)), 2 * np.vstack([own.alleles[:, columns] for own in generations]))
