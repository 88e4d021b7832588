"""The variance among the progeny of every pair of parents, from marker effects and linkage.

With Haldane's map function, two loci d morgans apart have c = 1 − 2r = exp(−2d). Every covariance needed here is a
power series in c, and each power of c decays along the chromosome, so one pass over the markers gives all sums.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gs_core.domain.genotypes import blocks
from gs_core.methods.selection.crosses.linkage import Linkage

Progeny = Literal["dh", "ril", "clonal"]
PROGENY: dict[Progeny, str] = {"dh": "Doubled haploids", "ril": "Recombinant inbred lines", "clonal": "Clonal F1"}
# The coefficients of c, c², ... in the correlation between a line's origins at two loci. Selfing gives c / (2 − c).
SERIES = {"dh": np.ones(1), "ril": 0.5 ** np.arange(1, 31)}


@dataclass(frozen=True, eq=False)
class Parents:
    """`dosages` are parents × markers with the gaps filled, and `calls` the same with NaN in the gaps.

    `haplotypes` are parents × ploidy × markers, 0 or 1 where a heterozygous call is phased and otherwise all 0.
    """

    dosages: np.ndarray
    calls: np.ndarray
    ploidy: int
    haplotypes: np.ndarray | None = None

    @property
    def heterozygous(self) -> np.ndarray:
        return (self.calls >= 0.5) & (self.calls <= self.ploidy - 0.5)

    @property
    def unphased(self) -> np.ndarray:
        return self.heterozygous if self.haplotypes is None else self.heterozygous & ~self.haplotypes.any(axis=1)

    @property
    def heterozygosity(self) -> np.ndarray:
        return self.heterozygous.sum(axis=1) / np.maximum((~np.isnan(self.calls)).sum(axis=1), 1)


def progeny_variances(parents: Parents, effects: np.ndarray, linkage: Linkage, progeny: Progeny) -> np.ndarray:
    """Parents × parents, for `effects` of one more copy. Inbred progeny need diploid parents."""
    if progeny == "clonal":
        within = _within_parents(parents, effects, linkage, np.ones(1))
        return within[:, None] + within
    series = SERIES[progeny]
    products = linked_products((parents.dosages - parents.dosages.mean(axis=0)) * effects / 2, linkage, series)
    between = products.diagonal()[:, None] + products.diagonal() - 2 * products
    # A parent's own two haplotypes meet in one meiosis, and then count where both loci descend from that parent.
    within = _within_parents(parents, effects, linkage, np.r_[1, series])
    return np.maximum(between, 0) + within[:, None] + within


def _within_parents(parents: Parents, effects: np.ndarray, linkage: Linkage, series: np.ndarray) -> np.ndarray:
    """The variance of each parent's gametes if the series is c alone. Homologues pair at random, in bivalents.

    A call without phase is as likely to be in coupling as in repulsion, so it covaries with no other.
    """
    ploidy = parents.ploidy
    dosages = np.where(parents.unphased, np.rint(parents.calls), 0)
    squares = series.sum() * (dosages * (ploidy - dosages) / ploidy) @ effects**2
    if parents.haplotypes is not None:
        means = parents.haplotypes.mean(axis=1, dtype=np.float32)
        for copy in range(ploidy):
            squares += linked_products((parents.haplotypes[:, copy] - means) * effects, linkage, series).diagonal()
    return squares * ploidy / (4 * max(ploidy - 1, 1))


def linked_products(U: np.ndarray, linkage: Linkage, series: np.ndarray) -> np.ndarray:
    """U C U', for U of rows × markers and C the series in c."""
    powers, carried = np.arange(1, len(series) + 1), np.zeros((len(series), len(U)))
    half = np.zeros((len(U), len(U)))
    for part in blocks(U.shape[1], len(U) + len(series)):
        columns = U[:, linkage.order[part]].T.astype(float, order="C")
        decays, earlier = np.exp(-2 * linkage.gaps[part, None] * powers)[:, :, None], np.empty_like(columns)
        for at, column in enumerate(columns):
            carried *= decays[at]
            earlier[at] = series @ carried
            carried += column
        half += columns.T @ (earlier + series.sum() / 2 * columns)
    return half + half.T
