"""The compiled loops of linkage disequilibrium. `planes` is markers × dosages × words: a bit for each line."""

import numpy as np
from numba import njit

SETTLED, MOST_STEPS = 1e-11, 5000
ONES, TWOS, FOURS, BYTES = (np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F, 1))


@njit(cache=True, nogil=True)
def _lines_in_both(first: np.ndarray, second: np.ndarray) -> float:
    total = np.uint64(0)
    for at in range(len(first)):
        bits = first[at] & second[at]
        bits -= (bits >> np.uint64(1)) & ONES
        bits = (bits & TWOS) + ((bits >> np.uint64(2)) & TWOS)
        total += (((bits + (bits >> np.uint64(4))) & FOURS) * BYTES) >> np.uint64(56)
    return float(total)


@njit(cache=True, nogil=True)
def _coupled(counts: np.ndarray) -> float:
    """The likeliest frequency of the haplotype with both counted alleles. Only double heterozygotes are in doubt.

    EM's step is increasing and has at most three fixed points, so starts at both ends find every maximum.
    """
    both = 2 * counts[2, 2] + counts[2, 1] + counts[1, 2]
    neither = 2 * counts[0, 0] + counts[0, 1] + counts[1, 0]
    first = 2 * counts[2, 0] + counts[2, 1] + counts[1, 0]
    second = 2 * counts[0, 2] + counts[0, 1] + counts[1, 2]
    doubtful, best, highest = counts[1, 1], 0.0, -np.inf
    for start in (1e-6, 1 - 1e-6):
        share = start
        for _ in range(MOST_STEPS if doubtful else 0):
            cis = (both + share * doubtful) * (neither + share * doubtful)
            trans = (first + (1 - share) * doubtful) * (second + (1 - share) * doubtful)
            share, before = cis / (cis + trans), share
            if abs(share - before) < SETTLED:
                break
        a, d, b, c = (
            both + share * doubtful,
            neither + share * doubtful,
            first + (1 - share) * doubtful,
            second + (1 - share) * doubtful,
        )
        likelihood = doubtful * np.log(a * d + b * c + 1e-300)
        for seen, expected in ((both, a), (neither, d), (first, b), (second, c)):
            likelihood += seen * np.log(expected + 1e-300)
        if likelihood > highest:
            best, highest = a, likelihood
    return best / (2 * counts.sum())


@njit(cache=True, nogil=True)
def pair(planes: np.ndarray, first: int, second: int, counts: np.ndarray) -> tuple[float, float, float]:
    """r², D′ and the frequency of the recombinant haplotype, among the lines called at both. `counts` is scratch."""
    ploidy = planes.shape[1] - 1
    n = p = q = products = squares = other_squares = 0.0
    for x in range(ploidy + 1):
        for y in range(ploidy + 1):
            counts[x, y] = count = _lines_in_both(planes[first, x], planes[second, y])
            n, p, q, products = n + count, p + count * x, q + count * y, products + count * x * y
            squares, other_squares = squares + count * x * x, other_squares + count * y * y
    if min(p, q, ploidy * n - p, ploidy * n - q) == 0:
        return np.nan, np.nan, np.nan
    covariance, spread = products * n - p * q, (squares * n - p * p) * (other_squares * n - q * q)
    p, q = p / (ploidy * n), q / (ploidy * n)
    if ploidy == 2:
        D = _coupled(counts) - p * q
        r2 = D * D / (p * (1 - p) * q * (1 - q))
    else:
        D, r2 = covariance / (n * n * ploidy), covariance * covariance / spread if spread else np.nan
    most = min(p * (1 - q), (1 - p) * q) if D > 0 else min(p * q, (1 - p) * (1 - q))
    return r2, min(abs(D) / most, 1.0), max(most - abs(D), 0.0)


@njit(cache=True, nogil=True)
def pairs(planes: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    found, counts = np.empty((len(firsts), 3)), np.empty((planes.shape[1], planes.shape[1]))
    for at in range(len(firsts)):
        found[at, 0], found[at, 1], found[at, 2] = pair(planes, firsts[at], seconds[at], counts)
    return found


@njit(cache=True, nogil=True)
def spine_end(planes: np.ndarray, start: int, stop: int, least: float, recombinants: float) -> int:
    """The last marker of the longest block that begins at `start`, or `start` if there is none."""
    counts, reach = np.empty((planes.shape[1], planes.shape[1])), start
    while reach + 1 < stop and pair(planes, start, reach + 1, counts)[1] >= least:
        reach += 1
    for last in range(reach, start, -1):
        between = start + 1
        if pair(planes, start, last, counts)[2] <= recombinants:
            while between < last and pair(planes, between, last, counts)[1] >= least:
                between += 1
            if between == last:
                return last
    return start
