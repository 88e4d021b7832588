"""Tries pairs on all the lines. True parents have a compact family, where two sibs have a tail of near misses."""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.parentage.fitting import FEWEST_MARKERS
from gs_core.methods.genetics.parentage.proposals import Judge

# A line is weighed against at most this many pairs that were proposed for other lines.
MOST_FAMILIES = 30
# A pair has a family if so many lines fit it cleanly, and they are this share of the lines that nearly fit it.
FEWEST_OFFSPRING = 4
CLEAN_SHARE = 0.6
# Direct offspring have less than this share of their deviation from the midparent in common.
MOST_SHARED = 0.15


def families_of(judge: Judge, keys: np.ndarray, context: Context) -> tuple[pd.DataFrame, np.ndarray]:
    """Try each pair on all lines. Return a table of pairs, and the trios to look at.

    The table has the `offspring` that fit cleanly, whether the pair `has_family`, and whether it `stands_out`, in
    that few other lines come anywhere near to fitting it.
    """
    counts = np.zeros((len(keys), 3), int)
    found = [np.empty((0, 3))]
    is_recorded = np.isin(keys, judge.verdicts.crosses.index)
    allowance = judge.noise.allowance
    for at, (key, direct) in enumerate(zip(keys, judge.is_direct(keys), strict=True)):
        context.progress(at / len(keys))
        excess = excess_errors(judge, key, direct=direct)
        # Where few markers can show an error, even the lines of other crosses have few.
        near = allowance * min(1, 2 * judge.records.screen.share_testable(*divmod(key, judge.n_lines), direct=direct))
        counts[at] = [(excess <= most).sum() for most in (0, near, 2.5 * near)]
        if direct and not is_recorded[at] and counts[at, 0] >= FEWEST_OFFSPRING:
            counts[at, 0] *= _shared_deviation(judge, key, np.flatnonzero(excess <= 0)) < MOST_SHARED
        if is_recorded[at] or counts[at, 0] >= max(2, CLEAN_SHARE / 2 * counts[at, 1]):
            lines = np.flatnonzero((excess <= allowance) & ~judge.is_settled)
            found.append(np.column_stack([lines, np.full(len(lines), at), excess[lines] - is_recorded[at]]))
    n_clean, n_near, n_far = counts.T
    has_family = (n_clean >= FEWEST_OFFSPRING) & (n_clean >= CLEAN_SHARE * n_near)
    table = pd.DataFrame({"offspring": n_clean, "has_family": has_family}, keys)
    table["stands_out"] = n_far <= 2 * np.maximum(n_clean, 1)
    near = pd.DataFrame(np.vstack(found), columns=["line", "at", "excess"]).sort_values("excess", kind="stable")
    lines, at = near.groupby("line").head(MOST_FAMILIES)[["line", "at"]].to_numpy(int).T
    return table, np.column_stack([lines, *np.divmod(keys[at], judge.n_lines)])


def _shared_deviation(judge: Judge, key: int, lines: np.ndarray) -> float:
    """Return the share of these lines' deviation from the midparent that they have in common.

    Direct offspring share none. Sibs that merely fit two others of their family lean the same way.
    """
    calls = judge.records.screen.calls
    codes = calls.codes[[*divmod(key, judge.n_lines), *lines[spread_over(len(lines), 20)]]]
    dosages = np.where(codes <= calls.ploidy, codes, np.nan)
    deviations = dosages[2:] - dosages[:2].mean(axis=0)
    # The floor is for F1s of inbred parents, which deviate only where a call is wrong.
    own = np.nansum(deviations**2) + 0.25 * np.isfinite(deviations).sum()
    shared = (np.nansum(deviations, axis=0) ** 2).sum() - np.nansum(deviations**2)
    return float(shared / (len(deviations) - 1) / own)


def excess_errors(judge: Judge, key: int, *, direct: bool) -> np.ndarray:
    """Return every line's error rate as offspring of a pair, at the screened markers, less what noise explains."""
    errors, markers = judge.records.screen.as_offspring(*divmod(key, judge.n_lines), direct=direct)
    most = judge.noise.clean_errors(markers, judge.noise.direct if direct else judge.noise.later)
    return np.where(markers >= 2 * FEWEST_MARKERS, (errors - most) / np.maximum(markers, 1), np.inf)
