"""Lines that the markers show to be the same, to be misparented, or to be unlike the training lines."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.methods.genetics.imputation import SAMPLE_MARKERS, distances, spread_over

NEAR_IDENTICAL, FEWEST_MARKERS, MOST_PAIRS = 0.98, 50, 5000
SCREENED_MARKERS, SCREENED_FROM = 300, 0.93
TWIN_MARKERS, NEARLY_FIXED = 2000, 0.95
CONTRADICTED, FEWEST_INFORMATIVE = 0.05, 20
# If the median offspring opposes a parent at under this share of markers, offspring are of the first generation.
DIRECT_OFFSPRING, FEWEST_OFFSPRING = 0.025, 5
UNLIKE = 1.25


def near_identical(genotypes: Genotypes) -> pd.DataFrame:
    """Pairs that agree on 98% of the calls that they share. A few markers screen all pairs, and all check the rest."""
    screened = genotypes.dosages[:, spread_over(len(genotypes.markers), SCREENED_MARKERS)]
    found: list[tuple[str, str, float, int]] = []
    for start, close in _close_pairs(screened, genotypes.ploidy):
        for pair in np.argwhere(close)[: 10 * MOST_PAIRS] + start:
            differences = np.abs(np.subtract(*np.rint(as_floats(genotypes.dosages[pair]))))
            same, n_shared = int((differences == 0).sum()), int((differences >= 0).sum())
            if n_shared >= FEWEST_MARKERS and same >= NEAR_IDENTICAL * n_shared:
                found.append((genotypes.lines[pair[0]], genotypes.lines[pair[1]], same / n_shared, n_shared))
        if len(found) >= MOST_PAIRS:
            break
    table = pd.DataFrame(found[:MOST_PAIRS], columns=["line", "other", "concordance", "markers"])
    return table.sort_values("concordance", ascending=False, kind="stable", ignore_index=True)


def _close_pairs(dosages: np.ndarray, ploidy: int) -> Iterator[tuple[int, np.ndarray]]:
    """For each block of lines: its first row, and which later lines agree with each of its own at most markers.

    The mask's rows and columns both count from that first row.
    """
    calls = np.rint(as_floats(dosages))
    called = (~np.isnan(calls)).astype(np.float32)
    doses = np.hstack([calls == dose for dose in range(ploidy + 1)]).astype(np.float32)
    for part in blocks(len(calls), len(calls)):
        shared = called[part] @ called[part.start :].T
        same = doses[part] @ doses[part.start :].T
        close = (same >= SCREENED_FROM * shared) & (shared >= FEWEST_MARKERS / 5)
        yield part.start, np.triu(close, 1)


def twin_groups(genotypes: Genotypes, lines: pd.Index) -> pd.Series:
    """For each of the `lines` that has a near-identical twin among them: the first name of its group.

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
            line, others = start + row, start + np.flatnonzero(close[row])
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
    """Whole dosages, with NaN for missing calls, at a sample of the markers that does not depend on their order."""
    by_name = np.argsort(genotypes.markers)
    columns = by_name[spread_over(len(by_name), TWIN_MARKERS)]
    calls = np.rint(as_floats(genotypes.dosages[np.ix_(genotypes.rows_of(lines), columns)]))
    commonest = np.max([(calls == dose).sum(axis=0) for dose in range(genotypes.ploidy + 1)], axis=0)
    return calls[:, commonest < NEARLY_FIXED * (~np.isnan(calls)).sum(axis=0)]


def parent_checks(genotypes: Genotypes, pedigree: pd.DataFrame) -> pd.DataFrame:
    """A row for each genotyped line whose parents can be checked, with the share of informative markers against them.

    In any generation, a line cannot carry an allele that both parents lack. One parent alone can be checked only in
    the first, since an inbred line may have none of that parent's alleles at a marker.
    """
    known, ploidy, found = set(genotypes.lines), genotypes.ploidy, []
    for line, *named in pedigree[pedigree.index.isin(known)].itertuples():
        if parents := [parent for parent in named if parent in known]:
            child, *calls = np.rint(as_floats(genotypes.dosages[genotypes.rows_of([line, *parents])]))
            informative = np.isin(calls[0], (0, ploidy)) & (calls[0] == calls[-1])
            informative &= ~np.isnan(child) if parents[1:] else np.isin(child, (0, ploidy))
            if informative.sum() >= FEWEST_INFORMATIVE:
                against = float((child != calls[0])[informative].mean())
                found.append((line, " × ".join(parents), len(parents) == 2, against, int(informative.sum())))
    table = pd.DataFrame(found, columns=["line", "parents", "both", "against", "markers"]).astype({"both": bool})
    single = table.loc[~table["both"], "against"]
    if len(single) < FEWEST_OFFSPRING or single.median() > DIRECT_OFFSPRING:
        table = table[table["both"]]
    table = table.assign(contradicted=table["against"] > CONTRADICTED).drop(columns="both")
    return table.sort_values("against", ascending=False, kind="stable", ignore_index=True)


def remoteness(candidates: Genotypes, training: Genotypes) -> np.ndarray:
    """Each candidate's distance to its nearest training line, over what 95% of training lines have to theirs."""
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
