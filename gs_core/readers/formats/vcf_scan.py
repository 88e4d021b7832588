"""The compiled loop that reads the calls of VCF records from their bytes."""

import numpy as np
from numba import njit

TAB, COLON, COMMA, DOT, SLASH, BAR, ZERO, NINE = b"\t:,./|09"
NOT_CALLED, MOST_COPIES = -1, 127
SOUND, WRONG_WIDTH, NOT_A_CALL = 0, 1, 2


@njit(cache=True, nogil=True)
def scan_record(
    text: np.ndarray,
    at: int,
    end: int,
    n_alleles: int,
    gt: int,
    ds: int,
    counts: np.ndarray,
    copies: np.ndarray,
    doses: np.ndarray,
) -> tuple[int, int]:
    """Reads the samples in text[at:end]. `gt` and `ds` are the places of those fields in FORMAT, or -1.

    By sample, it fills in the alleles that are not the reference, the alleles in all, and the sum of DS where the call
    is missing. Returns a fault, or SOUND, and the sample at which it stopped.
    """
    for sample in range(len(counts)):
        if at > end:
            return WRONG_WIDTH, sample
        n_other, n_all, missing, field = 0, 0, gt < 0, 0
        while gt == 0:
            if at < end and text[at] == DOT:
                missing, at = True, at + 1
            elif at < end and ZERO <= text[at] <= NINE:
                allele = 0
                while at < end and ZERO <= text[at] <= NINE and allele < n_alleles:
                    allele, at = 10 * allele + text[at] - ZERO, at + 1
                if allele >= n_alleles:
                    return NOT_A_CALL, sample
                n_other += allele > 0
            elif n_all == 0 and at < end and (text[at] == SLASH or text[at] == BAR):
                at += 1
                continue
            else:
                return NOT_A_CALL, sample
            n_all += 1
            if at == end or text[at] == TAB or text[at] == COLON:
                break
            if (text[at] != SLASH and text[at] != BAR) or n_all == MOST_COPIES:
                return NOT_A_CALL, sample
            at += 1
        counts[sample], copies[sample] = NOT_CALLED if missing else n_other, n_all
        while at < end and text[at] != TAB:
            if missing and field == ds:
                doses[sample], at = _sum_of_numbers(text, at, end)
                field += 1
            else:
                field += text[at] == COLON
                at += 1
        at += 1
    return (SOUND if at > end else WRONG_WIDTH), len(counts)


@njit(cache=True, nogil=True)
def _sum_of_numbers(text: np.ndarray, at: int, end: int) -> tuple[float, int]:
    """Of a field such as 0.3,1e-2, and where it ends. NaN if it holds no number or something else."""
    total, digits, value, scale, exponent, sign = 0.0, 0, 0.0, 0.0, 0.0, 0.0
    while True:
        byte = text[at] if at < end else TAB
        if ZERO <= byte <= NINE and sign:
            exponent = 10 * exponent + byte - ZERO
        elif ZERO <= byte <= NINE:
            value, scale, digits = 10 * value + byte - ZERO, 10 * scale, digits + 1
        elif byte == DOT and not scale:
            scale = 1.0
        elif (byte == ord("e") or byte == ord("E") or byte == ord("+")) and digits:
            sign = 1.0
        elif byte == ord("-") and sign:
            sign = -1.0
        elif byte in (COMMA, COLON, TAB):
            total += value / max(scale, 1.0) * 10.0 ** (sign * exponent) if digits else np.nan
            if byte != COMMA:
                return total, at
            digits, value, scale, exponent, sign = 0, 0.0, 0.0, 0.0, 0.0
        else:
            total = np.nan
        at += 1
