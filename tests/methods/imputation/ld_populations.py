"""Simulated populations with a known map, for imputation by local LD and the check of a map."""

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_stored
from gs_core.methods.genetics.linkage import Linkage

CHROMOSOMES = 6
LENGTH_CM = 120


def mosaics(rng, templates, count, meioses=1):
    """Haplotypes that switch among the templates along chromosomes of evenly spaced markers."""
    n_templates, n_markers = templates.shape
    each = n_markers // CHROMOSOMES
    redrawn = rng.random((count, n_markers)) < 1 - np.exp(-2 * meioses * LENGTH_CM / 100 / each)
    redrawn[:, ::each] = True
    last_draw = np.maximum.accumulate(np.where(redrawn, np.arange(n_markers), 0), axis=1)
    copied = np.take_along_axis(rng.integers(n_templates, size=redrawn.shape), last_draw, axis=1)
    return templates[copied, np.arange(n_markers)]


def founders(rng, count, n_markers):
    return (rng.random((count, n_markers)) < rng.beta(0.8, 0.8, n_markers)).astype(np.float32)


def outbred(rng, n_lines, n_markers, ploidy=2, n_founders=6):
    templates = founders(rng, n_founders, n_markers)
    return sum(mosaics(rng, templates, n_lines, meioses=3) for _ in range(ploidy))


def doubled_haploids(rng, n_families, size, n_markers):
    return np.vstack([2 * mosaics(rng, founders(rng, 2, n_markers), size) for _ in range(n_families)])


def full_sibs(rng, n_families, size, n_markers):
    """F1s of heterozygous parents."""
    gametes = [mosaics(rng, founders(rng, 2, n_markers), size) for _ in range(2 * n_families)]
    return np.vstack(gametes[::2]) + np.vstack(gametes[1::2])


def subpopulations(rng, count, size, n_markers, fst):
    """Inbred lines of diverged populations, within which no two markers are in LD."""
    ancestral = rng.uniform(0.1, 0.9, n_markers)
    frequencies = rng.beta(ancestral * (1 / fst - 1), (1 - ancestral) * (1 / fst - 1), (count, n_markers))
    return 2 * (rng.random((count * size, n_markers)) < np.repeat(frequencies, size, axis=0)).astype(np.float32)


def as_genotypes(calls, ploidy=2):
    names = [tuple(map(str, range(size))) for size in calls.shape]
    return Genotypes(*names, as_stored(calls), ploidy)


def linkage_with(places, unplaced=()):
    """The map that gives each marker the true place of marker `places[marker]`."""
    chromosomes, steps = np.divmod(places, len(places) // CHROMOSOMES)
    centimorgans = pd.Series(steps * LENGTH_CM * CHROMOSOMES / len(places))
    centimorgans.iloc[list(unplaced)] = np.nan
    return Linkage.of(pd.Series(chromosomes), centimorgans)
