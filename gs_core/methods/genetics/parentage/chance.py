"""What chance alone does on a small panel: a stranger fits some pair, and a true offspring looks like one parent."""

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.genotypes import blocks
from gs_core.methods.genetics.parentage.calls import Calls
from gs_core.methods.genetics.parentage.fitting import SIGNIFICANT
from gs_core.methods.genetics.parentage.inheritance import ruled_out

# Until its sibs show otherwise, a line's share of one parent's alleles is taken to vary as that of so many unlinked
# segments. This guess counts as `USUAL_SIBS` sibs.
USUAL_SEGMENTS = 20
USUAL_SIBS = 2
# Selfs are rare among inbred lines, so a true offspring may pass for one no more often than this.
RARELY = 0.0001


def chance_of_fitting(calls: Calls, trios: pd.DataFrame, share_outside: pd.Series) -> np.ndarray:
    """Return the chance that a stranger would have as few `errors` as each trio's line, at the same markers.

    A stranger is drawn from the lines outside the pair's family, which are `share_outside` of all the lines.
    """
    tables = np.stack([ruled_out(calls.ploidy, direct=direct) for direct in (False, True)])
    rates = np.einsum("kl,glmf->gkmf", calls.dosage_shares, tables)
    rates = np.pad(rates, ((0, 0), (0, 0), (0, 1), (0, 1)))
    markers = np.arange(calls.codes.shape[1])
    generation = trios["direct"].to_numpy(int)
    expected = np.empty(len(trios))
    for part in blocks(len(trios), len(markers)):
        line, mother, father = (calls.codes[trios[role].to_numpy()[part]] for role in ("line", "mother", "father"))
        expected[part] = rates[generation[part, None], markers, mother, father].sum(axis=1, where=line <= calls.ploidy)
    testable = trios["testable_direct"].where(trios["direct"], trios["testable_later"])
    rate = (expected / share_outside / testable.clip(lower=1)).clip(upper=2 / 3)
    return scipy.stats.binom.cdf(trios["errors"].round(), testable.round(), rate)


def fall_short_of_f1(trios: pd.DataFrame, parent: str, noise: float) -> np.ndarray:
    """Mark the lines that have fewer of this parent's own alleles than direct offspring would.

    A homozygous parent always gives its allele, and a heterozygous one at least half of the time.
    """
    n_own = trios[f"only_{parent}"].round()
    chance = (1 - noise) * (n_own + trios["opposite"]) / (2 * n_own.clip(lower=1))
    return scipy.stats.binom.cdf(trios[f"from_{parent}"].round(), n_own, chance) < SIGNIFICANT


def fall_short_of_sibs(given: pd.Series, n_own: pd.Series, family: np.ndarray, is_sound: pd.Series) -> np.ndarray:
    """Mark the lines that were `given` fewer of a parent's `n_own` alleles than segregation explains.

    With few chromosomes some true offspring get hardly any. So the counts are taken as beta-binomial, with the mean
    and the spread of the sibs that are sound.
    """
    n_own = n_own.round().clip(lower=2)
    shares = (given / n_own).clip(upper=1).where(is_sound)
    n_sibs = shares.groupby(family).transform("count")
    mean = (shares.groupby(family).transform("sum") + USUAL_SIBS / 2) / (n_sibs + USUAL_SIBS)
    observed = shares.groupby(family).transform("var").fillna(0) / (mean * (1 - mean))
    by_linkage = (n_own * observed - 1) / (n_own - 1)
    weight = (n_sibs - 1).clip(lower=0)
    correlation = (weight * by_linkage + USUAL_SIBS / USUAL_SEGMENTS) / (weight + USUAL_SIBS)
    size = 1 / correlation.clip(0.01, 0.5) - 1
    # Only the lines in doubt need the sum over counts, which is slow.
    is_short = np.zeros(len(given), bool)
    doubted = ~is_sound.to_numpy() & (given < mean * n_own).to_numpy()
    counts = [values[doubted] for values in (given.round(), n_own, mean * size, (1 - mean) * size)]
    is_short[doubted] = scipy.stats.betabinom.cdf(*counts) < RARELY
    return is_short
