"""Lines that the markers show to be the same, to be misparented, or to be unlike the training lines."""

import numpy as np
import pandas as pd

from gs_core.data.genotypes import Genotypes, as_floats, blocks
from gs_core.genetics.imputation import SAMPLE_MARKERS, distances, spread_over

NEAR_IDENTICAL, FEWEST_MARKERS, MOST_PAIRS = 0.98, 50, 5000
SCREENED_MARKERS, SCREENED_FROM = 300, 0.93
CONTRADICTED, FEWEST_INFORMATIVE = 0.05, 20
# If the median offspring opposes a parent at under this share of markers, offspring are of the first generation.
DIRECT_OFFSPRING, FEWEST_OFFSPRING = 0.025, 5
UNLIKE = 1.25


def near_identical(genotypes: Genotypes) -> pd.DataFrame:
    """Pairs that agree on 98% of the calls that they share. A few markers screen all pairs, and all check the rest."""
    calls = np.rint(as_floats(genotypes.dosages[:, spread_over(len(genotypes.markers), SCREENED_MARKERS)]))
    called = (~np.isnan(calls)).astype(np.float32)
    doses = np.hstack([calls == dose for dose in range(genotypes.ploidy + 1)]).astype(np.float32)
    found: list[tuple[str, str, float, int]] = []
    for part in blocks(len(calls), len(calls)):
        shared = called[part] @ called[part.start :].T
        close = (doses[part] @ doses[part.start :].T >= SCREENED_FROM * shared) & (shared >= FEWEST_MARKERS / 5)
        for pair in np.argwhere(np.triu(close, 1))[: 10 * MOST_PAIRS] + part.start:
            differences = np.abs(np.subtract(*np.rint(as_floats(genotypes.dosages[pair]))))
            same, n_shared = int((differences == 0).sum()), int((differences >= 0).sum())
            if n_shared >= FEWEST_MARKERS and same >= NEAR_IDENTICAL * n_shared:
                found.append((genotypes.lines[pair[0]], genotypes.lines[pair[1]], same / n_shared, n_shared))
        if len(found) >= MOST_PAIRS:
            break
    table = pd.DataFrame(found[:MOST_PAIRS], columns=["line", "other", "concordance", "markers"])
    return table.sort_values("concordance", ascending=False, kind="stable", ignore_index=True)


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
