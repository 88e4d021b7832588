"""A breeding population of families whose true genetic values are known, and trials of it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.domain.phenotypes import CANDIDATE, PARENT
from gs_core.methods.simulation.genome import Genome, cross, doubled_haploids, founders


@dataclass(frozen=True, eq=False)
class Population:
    """`lines` is indexed by line, with family and entry_type. `causal` has the dosages of unmarked loci."""

    lines: pd.DataFrame
    genotypes: Genotypes
    marker_map: pd.DataFrame
    causal: np.ndarray

    def trait(self, n_qtl: int, generator: np.random.Generator) -> pd.Series:
        """Additive true values, with mean 0 and variance 1."""
        loci = generator.choice(self.causal.shape[1], n_qtl, replace=False)
        values = self.causal[:, loci] @ generator.normal(size=n_qtl)
        return pd.Series((values - values.mean()) / values.std(), index=self.lines.index)


def simulate_population(
    generator: np.random.Generator,
    *,
    n_parents: int = 10,
    n_families: int = 12,
    family_size: int = 40,
    n_markers: int = 1200,
    n_causal: int = 300,
    n_chromosomes: int = 10,
    ploidy: int = 2,
) -> Population:
    """Diploids are doubled haploids of crosses between inbred parents; polyploids are clones of F1 plants."""
    genome = Genome.random(n_chromosomes, n_markers + n_causal, 120, generator)
    parents = founders(genome, n_parents, ploidy, generator)
    if ploidy == 2:
        parents[:, 1] = parents[:, 0]
    individuals, rows = [parents], [(f"P{at + 1:02}", "", PARENT) for at in range(n_parents)]
    pairs = generator.permutation(list(combinations(range(n_parents), 2)))[:n_families]
    for at, (mother, father) in enumerate(pairs, start=1):
        progeny = cross(parents[mother], parents[father], family_size, genome, generator)
        individuals.append(doubled_haploids(progeny[0], family_size, genome, generator) if ploidy == 2 else progeny)
        rows += [(f"F{at:02}-{number + 1:03}", f"F{at:02}", CANDIDATE) for number in range(family_size)]
    dosages = np.concatenate(individuals).sum(axis=1, dtype=np.int8)
    lines = pd.DataFrame(rows, columns=["line", "family", "entry_type"]).set_index("line")
    marked = generator.permutation(n_markers + n_causal) < n_markers
    markers = tuple(f"SNP{at + 1:05}" for at in range(n_markers))
    marker_map = pd.DataFrame(
        {"marker": markers, "chromosome": genome.chromosomes[marked], "position": genome.positions[marked]}
    )
    genotypes = Genotypes(tuple(lines.index), markers, np.ascontiguousarray(dosages[:, marked]), ploidy)
    return Population(lines, genotypes, marker_map, dosages[:, ~marked])


def observe(true_values: pd.Series, heritability: float, generator: np.random.Generator) -> pd.Series:
    """One record of each line, for true values of variance 1."""
    return true_values + generator.normal(0, np.sqrt(1 / heritability - 1), len(true_values))
