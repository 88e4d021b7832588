"""Which crosses have a standard deviation that holds, and what their best progeny are worth."""

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.errors import counted, listed
from gs_core.methods.selection.crosses.linkage import Linkage
from gs_core.methods.selection.crosses.variance import Parents, Progeny

# A line selfed to F4 keeps 12.5% of its F1's heterozygosity, and an outbred plant has twice that or more.
INBRED = 0.15
LEAST_PLACED, LEAST_PHASED, LEAST_CALLED = 0.9, 0.9, 0.8
ROUGH = "Rough ones can be asked for (--rough-sd)."


def intensity(share: float) -> float:
    """The mean of the best share of a large normal family, in standard deviations."""
    return float(scipy.stats.norm.pdf(scipy.stats.norm.isf(share)) / share)


def usual_progeny(parents: Parents) -> Progeny:
    return "dh" if parents.ploidy <= 2 and np.median(parents.heterozygosity) <= INBRED else "clonal"


def with_valid_variance(
    parents: Parents, names: pd.Index, linkage: Linkage, progeny: Progeny, notes: list[str], *, rough: bool
) -> np.ndarray:
    """By parent. With `rough`, what is unknown about linkage, phase or calls is noted but does not count against it."""
    if parents.ploidy > 2 and progeny != "clonal":
        notes.append(
            f"Inbred progeny of parents of ploidy {parents.ploidy} have no valid variance here, so the crosses have "
            "means alone. Choose clonal F1 (--progeny clonal)."
        )
        return np.zeros(len(names), bool)
    if parents.ploidy % 2 and progeny == "clonal":
        notes.append(f"Parents of ploidy {parents.ploidy} have no regular meiosis, so the crosses have means alone.")
        return np.zeros(len(names), bool)
    outcome = (
        "have rough SDs, which rank crosses poorly and tend to be too small."
        if rough
        else f"have means but no SDs. {ROUGH}"
    )
    valid = np.ones(len(names), bool)
    if linkage.placed.mean() < LEAST_PLACED:
        lack = f"The map places only {linkage.placed.mean():.0%} of the markers" if linkage.placed.any() else ""
        notes.append(
            f"{lack or 'There is no map (--map)'}, and markers without a place have to be taken as unlinked. "
            f"So the crosses {outcome}"
        )
        if not rough:
            return ~valid
    called, unphased = (~np.isnan(parents.calls)).sum(axis=1), parents.unphased.sum(axis=1)
    # All the variance of an F1 comes from its parents' heterozygous loci, but little of that among inbred progeny.
    allowed = (1 - LEAST_PHASED) * parents.heterozygous.sum(axis=1) if progeny == "clonal" else INBRED * called
    for found, what in (
        (unphased > allowed, "Heterozygous, and without the phase that a phased VCF would give"),
        (called < LEAST_CALLED * parents.calls.shape[1], f"Called at under {LEAST_CALLED:.0%} of the markers"),
    ):
        if found.any():
            notes.append(
                f"{what}: {counted(int(found.sum()), 'parent')} ({listed(names[found], 3)}). Their crosses {outcome}"
            )
            valid &= ~found | rough
    return valid


def cross_table(values: pd.Series, variances: np.ndarray, share: float, direction: float) -> pd.DataFrame:
    """Every pair, best first, and those without a variance last. `direction` is −1 where less is better."""
    first, second = np.triu_indices(len(values), 1)
    mean, sd = (values.to_numpy()[first] + values.to_numpy()[second]) / 2, np.sqrt(variances[first, second])
    pairs = {"parent_1": values.index[first], "parent_2": values.index[second]}
    table = pd.DataFrame({**pairs, "mean": mean, "sd": sd, "usefulness": mean + direction * intensity(share) * sd})
    return table.sort_values(["usefulness", "mean"], ascending=direction < 0, ignore_index=True)
