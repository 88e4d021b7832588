"""Chromosomes, founders and meiosis. An individual is an array of ploidy × loci, holding 0 or 1."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Genome:
    """Loci in map order, with positions in centimorgans."""

    chromosomes: np.ndarray
    positions: np.ndarray

    @classmethod
    def random(cls, n_chromosomes: int, n_loci: int, length: float, generator: np.random.Generator) -> "Genome":
        """Share the loci evenly among chromosomes of `length` centimorgans, at uniformly random positions."""
        chromosomes = np.arange(n_loci) * n_chromosomes // n_loci + 1
        positions = generator.uniform(0, length, n_loci)
        return cls(chromosomes, positions[np.lexsort((positions, chromosomes))])

    def recombination(self, generations: float = 1) -> np.ndarray:
        """Give the recombination fraction between each locus and the one before, by Haldane's map function.

        It is one half at the start of a chromosome. Map distances are multiplied by `generations`.
        """
        distances = np.abs(np.diff(self.positions, prepend=0)) * generations / 100
        starts_chromosome = np.diff(self.chromosomes, prepend=0) != 0
        return np.where(starts_chromosome, 0.5, (1 - np.exp(-2 * distances)) / 2)


def founders(genome: Genome, n: int, ploidy: int, generator: np.random.Generator, n_ancestors: int = 10) -> np.ndarray:
    """Simulate founders, as an array of n × ploidy × loci.

    Each haplotype is a mosaic of a few ancestral ones, which puts nearby loci in linkage disequilibrium.
    """
    n_loci = len(genome.positions)
    ancestors = generator.random((n_ancestors, n_loci)) < generator.beta(1.5, 1.5, n_loci)
    shape = (n, ploidy, n_loci)
    # At a switch the ancestor is drawn anew, by a random step modulo their number. Five generations set the rate.
    switches = generator.random(shape) < 2 * genome.recombination(generations=5)
    ancestry = np.cumsum(switches * generator.integers(n_ancestors, size=shape), axis=2) % n_ancestors
    return ancestors[ancestry, np.arange(n_loci)].astype(np.int8)


def gametes(parent: np.ndarray, n: int, genome: Genome, generator: np.random.Generator) -> np.ndarray:
    """Simulate a parent's gametes, as an array of n × half the ploidy × loci.

    A polyploid's homologues form bivalents at random, anew for each chromosome.
    """
    ploidy, n_loci = parent.shape
    # A random order of the homologues for each gamete and chromosome, in which neighbours pair.
    order_by_chromosome = generator.random((n, ploidy, genome.chromosomes.max())).argsort(axis=1)
    order = order_by_chromosome[:, :, genome.chromosomes - 1]
    crossovers = generator.random((n, ploidy // 2, n_loci)) < genome.recombination()
    from_second = np.cumsum(crossovers, axis=2) % 2 == 1
    homologue = np.where(from_second, order[:, 1::2], order[:, ::2])
    return parent[homologue, np.arange(n_loci)]


def cross(mother: np.ndarray, father: np.ndarray, n: int, genome: Genome, generator: np.random.Generator) -> np.ndarray:
    """Simulate the progeny of two parents, as an array of n × ploidy × loci."""
    return np.concatenate([gametes(parent, n, genome, generator) for parent in (mother, father)], axis=1)


def doubled_haploids(parent: np.ndarray, n: int, genome: Genome, generator: np.random.Generator) -> np.ndarray:
    """Simulate doubled haploids of a parent, as an array of n × ploidy × loci."""
    return gametes(parent, n, genome, generator).repeat(2, axis=1)
