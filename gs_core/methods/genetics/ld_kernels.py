"""The compiled loops of linkage disequilibrium. `planes` is markers × dosages × words: a bit for each line."""

import numpy as np
from numba import njit

EM_TOLERANCE = 1e-11
MAX_EM_STEPS = 5000
# Masks for counting the set bits of a word in parallel.
ONES = np.uint64(0x5555555555555555)
TWOS = np.uint64(0x3333333333333333)
FOURS = np.uint64(0x0F0F0F0F0F0F0F0F)
BYTES = np.uint64(0x0101010101010101)


@njit(cache=True, nogil=True)
def _lines_in_both(first: np.ndarray, second: np.ndarray) -> float:
    """Count the bits that are set in both arrays of words."""
    total = np.uint64(0)
    for at in range(len(first)):
        bits = first[at] & second[at]
        bits -= (bits >> np.uint64(1)) & ONES
        bits = (bits & TWOS) + ((bits >> np.uint64(2)) & TWOS)
        total += (((bits + (bits >> np.uint64(4))) & FOURS) * BYTES) >> np.uint64(56)
    return float(total)


@njit(cache=True, nogil=True)
def _coupling_frequency(counts: np.ndarray) -> float:
    """Estimate the frequency of haplotype AB by maximum likelihood, where A and B are the counted alleles.

    `counts` is the 3 × 3 table of diploid dosages at two markers. Only double heterozygotes have unknown phase. The EM
    update is increasing and has at most three fixed points, so starts at both ends find every maximum.
    """
    known_AB = 2 * counts[2, 2] + counts[2, 1] + counts[1, 2]
    known_ab = 2 * counts[0, 0] + counts[0, 1] + counts[1, 0]
    known_Ab = 2 * counts[2, 0] + counts[2, 1] + counts[1, 0]
    known_aB = 2 * counts[0, 2] + counts[0, 1] + counts[1, 2]
    double_heterozygotes = counts[1, 1]
    best_AB = 0.0
    best_log_likelihood = -np.inf
    for start in (1e-6, 1 - 1e-6):
        cis_share = start
        if double_heterozygotes:
            for _ in range(MAX_EM_STEPS):
                n_cis = cis_share * double_heterozygotes
                n_trans = (1 - cis_share) * double_heterozygotes
                cis = (known_AB + n_cis) * (known_ab + n_cis)
                trans = (known_Ab + n_trans) * (known_aB + n_trans)
                previous = cis_share
                cis_share = cis / (cis + trans)
                if abs(cis_share - previous) < EM_TOLERANCE:
                    break
        AB = known_AB + cis_share * double_heterozygotes
        ab = known_ab + cis_share * double_heterozygotes
        Ab = known_Ab + (1 - cis_share) * double_heterozygotes
        aB = known_aB + (1 - cis_share) * double_heterozygotes
        log_likelihood = double_heterozygotes * np.log(AB * ab + Ab * aB + 1e-300)
        for known, expected in ((known_AB, AB), (known_ab, ab), (known_Ab, Ab), (known_aB, aB)):
            log_likelihood += known * np.log(expected + 1e-300)
        if log_likelihood > best_log_likelihood:
            best_AB = AB
            best_log_likelihood = log_likelihood
    return best_AB / (2 * counts.sum())


@njit(cache=True, nogil=True)
def pair(planes: np.ndarray, first: int, second: int, counts: np.ndarray) -> tuple[float, float, float]:
    """Return r², D′ and the recombinant haplotype's frequency for two markers, over the lines called at both.

    x and y are the dosages, p and q the counted alleles' frequencies, and D = freq(AB) − pq. In diploids, freq(AB)
    comes from EM. At other ploidies, D is the covariance of dosages over the ploidy, and r² their squared correlation.
    All three are NaN if a marker is monomorphic. `counts` is working space, dosages × dosages.
    """
    ploidy = planes.shape[1] - 1
    n = sum_x = sum_y = sum_xy = sum_xx = sum_yy = 0.0
    for x in range(ploidy + 1):
        for y in range(ploidy + 1):
            count = _lines_in_both(planes[first, x], planes[second, y])
            counts[x, y] = count
            n += count
            sum_x += count * x
            sum_y += count * y
            sum_xy += count * x * y
            sum_xx += count * x * x
            sum_yy += count * y * y
    if min(sum_x, sum_y, ploidy * n - sum_x, ploidy * n - sum_y) == 0:
        return np.nan, np.nan, np.nan
    # The covariance and each variance are n² times too large.
    covariance = sum_xy * n - sum_x * sum_y
    variance_product = (sum_xx * n - sum_x * sum_x) * (sum_yy * n - sum_y * sum_y)
    p = sum_x / (ploidy * n)
    q = sum_y / (ploidy * n)
    if ploidy == 2:
        D = _coupling_frequency(counts) - p * q
        r2 = D * D / (p * (1 - p) * q * (1 - q))
    else:
        D = covariance / (n * n * ploidy)
        r2 = covariance * covariance / variance_product if variance_product else np.nan
    D_max = min(p * (1 - q), (1 - p) * q) if D > 0 else min(p * q, (1 - p) * (1 - q))
    return r2, min(abs(D) / D_max, 1.0), max(D_max - abs(D), 0.0)


@njit(cache=True, nogil=True)
def pairs(planes: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Return pairs × 3: r², D′ and the recombinant frequency of each pair of markers (firsts[i], seconds[i])."""
    statistics = np.empty((len(firsts), 3))
    counts = np.empty((planes.shape[1], planes.shape[1]))
    for at in range(len(firsts)):
        statistics[at, 0], statistics[at, 1], statistics[at, 2] = pair(planes, firsts[at], seconds[at], counts)
    return statistics


@njit(cache=True, nogil=True)
def spine_end(planes: np.ndarray, start: int, stop: int, least_d_prime: float, most_recombinants: float) -> int:
    """Return the last marker of the longest solid spine from `start` to before `stop`, or `start` if there is none.

    Both end markers must reach `least_d_prime` with each other and with every marker between, and the recombinant
    haplotype of the two must be no commoner than `most_recombinants`.
    """
    counts = np.empty((planes.shape[1], planes.shape[1]))
    reach = start
    while reach + 1 < stop and pair(planes, start, reach + 1, counts)[1] >= least_d_prime:
        reach += 1
    for last in range(reach, start, -1):
        between = start + 1
        if pair(planes, start, last, counts)[2] <= most_recombinants:
            while between < last and pair(planes, between, last, counts)[1] >= least_d_prime:
                between += 1
            if between == last:
                return last
    return start
