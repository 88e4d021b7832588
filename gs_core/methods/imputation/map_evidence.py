"""Measures, for each marker of a panel, its LD with its neighbours on the map and with its best partner anywhere."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from gs_core.domain.genotypes import blocks
from gs_core.methods.genetics.imputation import spread_over

# Markers rarer than this say little by their LD, and are not tested.
LEAST_FREQUENCY = 0.05
# The largest principal components of the lines are cut down to the size of the next: at most this many.
MOST_COMPONENTS = 20
# Those before so steep a fall part populations, since linkage alone gives components that fall gradually.
# A marker with more than this share of its variance in them is not tested.
STEEP_FALL = 2.5
MOST_BETWEEN_POPULATIONS = 0.7
# Nor is one that has more than this share in all those components after they are cut down.
MOST_STRUCTURED = 0.8
MEDIAN_CHI_SQUARE = 0.455
# LD is strong from this r², if chance would give a marker such a partner less often than this.
STRONG_R2 = 0.3
CHANCE = 0.01
# A marker's neighbours are this many on either side, and its surroundings this many.
NEIGHBOURS = 2
SURROUNDINGS = 25
# The search for best partners is thinned to this many pairs of markers.
MOST_PAIRS = 2_500_000_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """The r² of a panel's common `markers`, which are in map order, after allowing for population structure.

    `partner` is the place among them of each one's best partner, and `best` the r² with it. `rival` is the highest r²
    on another chromosome than the partner's. `strong` is the r² from which a marker's LD is strong and not by chance.
    `shuffled` puts the markers in a random order within chromosomes, in which they have `shuffled_neighbours`.
    """

    markers: np.ndarray
    partner: np.ndarray
    best: np.ndarray
    rival: np.ndarray
    neighbours: np.ndarray
    surroundings: np.ndarray
    strong: np.ndarray
    shuffled: np.ndarray
    shuffled_neighbours: np.ndarray

    def if_shuffled(self) -> "Evidence":
        """Return the partners and neighbours that the same calls would show on the shuffled map."""
        order = self.shuffled
        partner = np.argsort(order)[self.partner[order]]
        return replace(
            self, partner=partner, best=self.best[order], strong=self.strong[order], neighbours=self.shuffled_neighbours
        )


def evidence_of(calls: np.ndarray, markers: np.ndarray, chromosomes: np.ndarray, ploidy: int) -> Evidence | None:
    """Measure LD in calls (lines × `markers`, NaN for a gap), or return None if it can show nothing.

    `chromosomes` numbers the chromosome of each of `markers`, in order, with -1 for the unplaced ones, which come last.
    """
    gaps = np.isnan(calls)
    n_calls = len(calls) - gaps.sum(axis=0)
    calls = np.where(gaps, 0, calls)
    means = (calls.sum(axis=0) / n_calls.clip(1)).astype(np.float32)
    calls = np.where(gaps, 0, calls - means)
    lengths = np.linalg.norm(calls, axis=0)
    frequencies = np.minimum(means, ploidy - means) / ploidy
    common = np.flatnonzero((frequencies >= LEAST_FREQUENCY) & (lengths**2 >= 0.05 * n_calls) & (n_calls > 1))
    if len(common) < 2 * NEIGHBOURS + 2:
        return None
    scores, is_useful = _without_structure(calls[:, common] / lengths[common])
    common = common[is_useful]
    scores = scores[is_useful]
    if len(common) < 2 * NEIGHBOURS + 2:
        return None
    information = _information(scores, frequencies[common]) * n_calls[common] / len(calls)
    strong = np.maximum(np.log(len(common) / CHANCE) / information, STRONG_R2)
    if strong.min() > 1:
        return None
    neighbours, surroundings = _nearby(scores, chromosomes[common])
    searched = np.flatnonzero(strong <= 1)
    searched = searched[spread_over(len(searched), MOST_PAIRS // len(common))]
    partner, best, rival = _best_partners(scores, chromosomes[common], searched)
    in_map_order = np.where(chromosomes[common] < 0, chromosomes.max() + 1, chromosomes[common])
    shuffled = np.lexsort((np.random.default_rng(0).random(len(common)), in_map_order))
    by_chance = _nearby(scores[shuffled], chromosomes[common])[0]
    return Evidence(markers[common], partner, best, rival, neighbours, surroundings, strong, shuffled, by_chance)


def _without_structure(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut down the lines' largest principal components, since families and populations put distant markers in LD.

    Takes lines × markers. Returns markers × lines with rows of length 1, and marks the markers that tell more than
    the lines' population.
    """
    variances, components = np.linalg.eigh(scores @ scores.T)
    rank = int((variances > 1e-5 * variances[-1]).sum())
    n_cut = max(1, min(MOST_COMPONENTS, rank // 5, scores.shape[1] // 15))
    falling = variances[::-1].clip(1e-9)
    n_searched = min(MOST_COMPONENTS, rank // 4)
    steep = np.flatnonzero(falling[:n_searched] > STEEP_FALL * falling[1 : n_searched + 1])
    n_populations = int(steep.max(initial=-1)) + 1
    n_cut = max(n_cut, n_populations)
    largest = components[:, ::-1][:, :n_cut].copy()
    kept = np.sqrt(falling[n_cut] / falling[:n_cut])
    loadings = scores.T @ largest
    adjusted = np.ascontiguousarray(scores.T - (loadings * (1 - kept)) @ largest.T)
    lengths = np.linalg.norm(adjusted, axis=1).clip(1e-6)
    is_useful = ((loadings * kept) ** 2).sum(axis=1) <= MOST_STRUCTURED * lengths**2
    is_useful &= (loadings[:, :n_populations] ** 2).sum(axis=1) <= MOST_BETWEEN_POPULATIONS
    return adjusted / lengths[:, None], is_useful & (lengths > 1e-3)


def _information(scores: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Return for each marker the I at which an unlinked marker reaches an r² with probability exp(-I r²) or less.

    As in a G-test, it is about the number of lines times the entropy of the alleles. Related lines count as fewer, by
    the median r² between markers. A marker whose variance lies in a few lines counts as a rare one.
    """
    sample = scores[spread_over(len(scores), 300)]
    usual_r2 = float(np.median((sample @ sample.T)[np.triu_indices(len(sample), 1)] ** 2))
    n_lines = min(MEDIAN_CHI_SQUARE / max(usual_r2, 1e-9), scores.shape[1])
    carriers = 1 / ((scores**2) ** 2).sum(axis=1)
    frequencies = np.minimum(frequencies, carriers / scores.shape[1])
    return np.asarray(0.8 * n_lines * (entr(frequencies) + entr(1 - frequencies)))


def _nearby(scores: np.ndarray, chromosomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each marker's highest r² with its neighbours, and with its surroundings."""
    neighbours, surroundings = np.zeros((2, len(scores)), np.float32)
    for start in range(0, len(scores), 128):
        rows = np.arange(start, min(start + 128, len(scores)))
        around = np.arange(max(start - SURROUNDINGS, 0), min(rows[-1] + SURROUNDINGS + 1, len(scores)))
        steps = np.abs(rows[:, None] - around)
        linked = (chromosomes[rows, None] == chromosomes[around]) & (chromosomes[around] >= 0) & (steps > 0)
        r2 = (scores[rows] @ scores[around].T) ** 2 * linked
        neighbours[rows] = (r2 * (steps <= NEIGHBOURS)).max(axis=1)
        surroundings[rows] = (r2 * (steps <= SURROUNDINGS)).max(axis=1)
    return neighbours, surroundings


def _best_partners(
    scores: np.ndarray, chromosomes: np.ndarray, searched: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the `partner`, `best` and `rival` of `Evidence`, among placed markers. Those not searched have r² of 0."""
    partner = np.arange(len(scores))
    best, rival = np.zeros((2, len(scores)), np.float32)
    n_placed = int((chromosomes >= 0).sum())
    if not n_placed:
        return partner, best, rival
    starts = np.flatnonzero(np.diff(chromosomes[:n_placed], prepend=-1))
    for part in blocks(len(searched), max(n_placed // 3, 16_000)):
        rows = searched[part]
        correlations = scores[rows] @ scores[:n_placed].T
        np.abs(correlations, out=correlations)
        placed = np.flatnonzero(rows < n_placed)
        correlations[placed, rows[placed]] = 0
        partner[rows] = correlations.argmax(axis=1)
        by_chromosome = np.sort(np.maximum.reduceat(correlations, starts, axis=1), axis=1)
        best[rows] = by_chromosome[:, -1] ** 2
        if len(starts) > 1:
            rival[rows] = by_chromosome[:, -2] ** 2
    return partner, best, rival
