"""Compiled loops that find runs along a chromosome in which two sequences agree, by the Viterbi algorithm."""

import numpy as np
from numba import njit

from gs_core.methods.imputation.phase_kernels import UNCALLED

# The log odds that two lines share both haplotypes: what one unequal call takes away, what one equal call adds at
# most, and what a morgan of equal calls adds. Each end of a run has a cost, so a run needs 15 markers and 15 cM.
UNEQUAL = np.float32(-2)
EQUAL = 0.4
EQUAL_MORGAN = 40.0
RUN_END = np.float32(3)


@njit(cache=True, nogil=True)
def followed(scores: np.ndarray, penalty: np.float32, start: np.float32) -> np.ndarray:
    """Mark the stretches of each column in which `scores` are mostly positive.

    The marked scores have the highest sum, less `penalty` for each end of a stretch. An end in the first or last row
    costs `start` instead.
    """
    n_rows, n_columns = scores.shape
    leads = np.empty_like(scores)
    carried = np.full(n_columns, -start, np.float32)
    for at in range(n_rows):
        for column in range(n_columns):
            leads[at, column] = carried[column] + scores[at, column]
            carried[column] = min(max(leads[at, column], -penalty), penalty)
    is_marked = np.empty(scores.shape, np.bool_)
    is_marked[-1] = leads[-1] > start
    for at in range(n_rows - 2, -1, -1):
        for column in range(n_columns):
            lead = leads[at, column]
            is_marked[at, column] = (lead > penalty) | (is_marked[at + 1, column] & (lead >= -penalty))
    return is_marked


@njit(cache=True, nogil=True)
def compared(calls: np.ndarray, line: int, gaps: np.ndarray, n_windows: int) -> tuple[np.ndarray, ...]:
    """Compare one line with all, by their markers × lines calls.

    Return markers × lines that mark where each is its twin, with both haplotypes in common. Then two counts, as
    windows × lines: the opposite homozygotes, and the line's heterozygous calls at which the other is a twin.
    """
    n_markers, n_lines = calls.shape
    scores = np.zeros(calls.shape, np.float32)
    for at in range(n_markers):
        own = calls[at, line]
        if own != UNCALLED:
            equal = np.float32(min(EQUAL, EQUAL_MORGAN * gaps[at]))
            for other in range(n_lines):
                call = calls[at, other]
                scores[at, other] = equal * np.float32(call == own) + UNEQUAL * np.float32(
                    (call != own) & (call != UNCALLED)
                )
    is_twin = followed(scores, RUN_END, np.float32(RUN_END / 2))
    opposite = np.zeros((n_windows, n_lines), np.int32)
    twinned = np.zeros((n_windows, n_lines), np.int32)
    for at in range(n_markers):
        window = at * n_windows // n_markers
        own = calls[at, line]
        if own == 0:
            for other in range(n_lines):
                twinned[window, other] += is_twin[at, other]
        elif own != UNCALLED:
            for other in range(n_lines):
                opposite[window, other] += calls[at, other] == -own
    return is_twin, opposite, twinned
