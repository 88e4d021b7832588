"""Lines that the markers show to be the same, or to be unlike the training lines."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.methods.genetics.imputation import SAMPLE_MARKERS, distances, spread_over
from gs_core.methods.genetics.qc import dose_counts

# Two lines are near-identical if they agree at this share of at least this many shared calls.
NEAR_IDENTICAL = 0.98
FEWEST_MARKERS = 50
MOST_PAIRS = 5000
# A pair is compared in full only if it reaches this concordance at a small sample of markers.
SCREENED_MARKERS = 300
SCREENED_PERCENT = 93
TWIN_MARKERS = 2000
NEARLY_FIXED = 0.95
# A candidate whose `remoteness` is above this is unlike the training lines.
UNLIKE = 1.25


def near_identical(genotypes: Genotypes) -> pd.DataFrame:
    """Return the pairs of lines that agree on 98% of their shared calls, most concordant first.

    All pairs are screened at a sample of markers, and those that pass are compared at every marker. The search stops at
    `MOST_PAIRS` pairs.
    """
    screened = genotypes.dosages[:, spread_over(len(genotypes.markers), SCREENED_MARKERS)]
    found: list[tuple[str, str, float, int]] = []
    for start, close in _close_pairs(screened, genotypes.ploidy):
        for pair in np.argwhere(close)[: 10 * MOST_PAIRS] + start:
            first, second = np.rint(as_floats(genotypes.dosages[pair]))
            differences = np.abs(first - second)
            same = int((differences == 0).sum())
            n_shared = int((differences >= 0).sum())
            if n_shared >= FEWEST_MARKERS and same >= NEAR_IDENTICAL * n_shared:
                found.append((genotypes.lines[pair[0]], genotypes.lines[pair[1]], same / n_shared, n_shared))
        if len(found) >= MOST_PAIRS:
            break
    table = pd.DataFrame(found[:MOST_PAIRS], columns=["line", "other", "concordance", "markers"])
    return table.sort_values("concordance", ascending=False, kind="stable", ignore_index=True)


def _close_pairs(dosages: np.ndarray, ploidy: int) -> Iterator[tuple[int, np.ndarray]]:
    """Screen all pairs of lines for high concordance, a block of lines at a time.

    Yields the block's first row, and a mask of which later lines pass with each line of the block. The mask's rows and
    columns both count from that first row.
    """
    calls = np.rint(as_floats(dosages))
    called = (~np.isnan(calls)).astype(np.float32)
    doses = np.hstack([calls == dose for dose in range(ploidy + 1)]).astype(np.float32)
    # Its product with `doses` is 100 × the same calls − `SCREENED_PERCENT` × the shared ones, a whole number.
    margins = 100 * doses - SCREENED_PERCENT * np.tile(called, ploidy + 1)
    for part in blocks(len(calls), len(calls)):
        close = margins[part] @ doses[part.start :].T >= 0
        close[:, : len(close)] = np.triu(close[:, : len(close)], 1)
        rows = np.flatnonzero(close.any(axis=1))
        close[rows] &= called[part][rows] @ called[part.start :].T >= FEWEST_MARKERS / 5
        yield part.start, close


def twin_groups(genotypes: Genotypes, lines: pd.Index) -> pd.Series:
    """Group the near-identical `lines`. Returns, for each line with a twin, the first name in its group.

    Twins agree on 98% of their shared calls at a sample of the markers that vary, and a twin's twin is in the same
    group. Markers at which nearly all lines agree are left out, because they make any two lines look alike. There is
    no limit on the number of pairs.
    """
    lines = lines.intersection(genotypes.line_index).sort_values()
    if len(lines) < 2:
        return pd.Series(dtype=str)
    calls = _varying_calls(genotypes, lines)
    groups = np.arange(len(lines))
    screened = calls[:, spread_over(calls.shape[1], SCREENED_MARKERS)]
    for start, close in _close_pairs(screened, genotypes.ploidy):
        for row in np.flatnonzero(close.any(axis=1)):
            line = start + row
            others = start + np.flatnonzero(close[row])
            others = others[groups[others] != groups[line]]
            n_same = (calls[others] == calls[line]).sum(axis=1)
            n_shared = (~np.isnan(calls[others] + calls[line])).sum(axis=1)
            twins = others[(n_shared >= FEWEST_MARKERS) & (n_same >= NEAR_IDENTICAL * n_shared)]
            if len(twins):
                joined = groups[[line, *twins]]
                groups[np.isin(groups, joined)] = joined.min()
    has_twin = np.bincount(groups)[groups] > 1
    return pd.Series(lines[groups], index=lines)[has_twin]


def _varying_calls(genotypes: Genotypes, lines: pd.Index) -> np.ndarray:
    """Return rounded dosages, NaN if missing, at a sample of polymorphic markers that is chosen by name."""
    by_name = np.argsort(genotypes.markers)
    columns = by_name[spread_over(len(by_name), TWIN_MARKERS)]
    sampled = np.take(genotypes.dosages, columns, axis=1)[genotypes.rows_of(lines)]
    counts = dose_counts(sampled, genotypes.ploidy)
    calls = as_floats(sampled.compress(counts.max(axis=0) < NEARLY_FIXED * counts.sum(axis=0), axis=1))
    return np.rint(calls, out=calls)


def remoteness(candidates: Genotypes, training: Genotypes) -> np.ndarray:
    """Return each candidate's distance to its nearest training line, relative to the training set.

    The unit is the 95th percentile of the training lines' distances to their nearest neighbours. Both sets must have
    the same markers. The result is NaN for a candidate that shares no called marker with any training line.
    """
    columns = spread_over(len(training.markers), SAMPLE_MARKERS)
    known = as_floats(training.dosages[:, columns])
    among = distances(known, known)
    # Clones and repeated samples would make any other line look far away.
    among[among <= 0.05 * np.median(among)] = np.inf
    nearest = among.min(axis=1)
    usual = np.quantile(nearest[np.isfinite(nearest)], 0.95) if np.isfinite(nearest).any() else np.nan
    parts = blocks(len(candidates.lines), max(len(known), len(columns)))
    found = np.concatenate(
        [distances(as_floats(candidates.dosages[part][:, columns]), known).min(axis=1) for part in parts]
    )
    return np.where(np.isfinite(found), found / usual, np.nan)
