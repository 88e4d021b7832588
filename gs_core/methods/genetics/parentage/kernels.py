"""The compiled loops of parentage. `planes` is lines × dosages × words: a bit for each marker with that dosage."""

import numpy as np
from numba import njit

from gs_core.methods.genetics.ld_kernels import BYTES, FOURS, ONES, TWOS


@njit(cache=True, nogil=True)
def count_trios(codes: np.ndarray, trios: np.ndarray, log_shares: np.ndarray) -> np.ndarray:
    """Count the markers of each trio (line, mother, father) by its three codes, flattened in that order.

    `log_shares` is markers × codes. A last column sums it for the line's codes, where both parents are called.
    """
    n_codes = log_shares.shape[1]
    missing = n_codes - 1
    counts = np.zeros((len(trios), n_codes**3 + 1), np.float32)
    for at in range(len(trios)):
        line, mother, father = codes[trios[at, 0]], codes[trios[at, 1]], codes[trios[at, 2]]
        total = 0.0
        for marker in range(len(line)):
            if line[marker] != missing and mother[marker] != missing and father[marker] != missing:
                counts[at, (line[marker] * n_codes + mother[marker]) * n_codes + father[marker]] += 1
                total += log_shares[marker, line[marker]]
        counts[at, -1] = total
    return counts


@njit(cache=True, nogil=True, inline="always")
def _set_bits(bits: np.uint64) -> np.uint64:
    bits -= (bits >> np.uint64(1)) & ONES
    bits = (bits & TWOS) + ((bits >> np.uint64(2)) & TWOS)
    return (((bits + (bits >> np.uint64(4))) & FOURS) * BYTES) >> np.uint64(56)


@njit(cache=True, nogil=True)
def count_ruled_out(first: np.ndarray, second: np.ndarray, ruled_out: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Take each of `others` as the third of a trio. Return its Mendelian errors and the markers compared, as two rows.

    `first` and `second` are the planes of the two who are given, and `ruled_out[i, j, k]` says whether their dosages i
    and j rule out k in the third. `others` is words × dosages × lines, so that the inner loops run along the lines.
    """
    n_words, n_dosages, n_lines = others.shape
    counts = np.zeros((2, n_lines), np.uint64)
    wrong = np.empty(n_lines, np.uint64)
    called = np.empty(n_lines, np.uint64)
    for word in range(n_words):
        wrong[:] = 0
        called[:] = 0
        both_called = np.uint64(0)
        for k in range(n_dosages):
            mask = np.uint64(0)
            for i in range(n_dosages):
                for j in range(n_dosages):
                    both = first[i, word] & second[j, word]
                    both_called |= both
                    if ruled_out[i, j, k]:
                        mask |= both
            if not both_called:
                break
            plane = others[word, k]
            for line in range(n_lines):
                wrong[line] |= plane[line] & mask
                called[line] |= plane[line]
        if both_called:
            for line in range(n_lines):
                counts[0, line] += _set_bits(wrong[line])
                counts[1, line] += _set_bits(called[line] & both_called)
    return counts
