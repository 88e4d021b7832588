"""The variance among the progeny of every pair of parents, from marker effects and linkage.

With Haldane's map function, two loci d morgans apart have c = 1 − 2r = exp(−2d). Every covariance needed here is a
power series in c, and each power of c decays along the chromosome, so one pass over the markers gives all sums.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import phrase
from gs_core.methods.genetics.linkage import Linkage

Progeny = Literal["dh", "ril", "clonal"]
PROGENY: dict[Progeny, str] = {
    "dh": phrase("Doubled haploids"),
    "ril": phrase("Recombinant inbred lines"),
    "clonal": phrase("Clonal F1"),
}
# The coefficients of c, c², ... in the correlation between a line's origins at two loci. Selfing gives c / (2 − c).
SERIES = {"dh": np.ones(1), "ril": 0.5 ** np.arange(1, 31)}


@dataclass(frozen=True, eq=False)
class Parents:
    """The parents' genotypes.

    `dosages` are parents × markers with missing calls imputed, and `calls` are the same with NaN where missing.
    `haplotypes` are parents × ploidy × markers, 0 or 1 where a heterozygous call is phased and otherwise all 0.

    If diploids' phase was inferred, `draws` are draws × parents × markers of the difference between the two haplotypes,
    and take the place of the stated `haplotypes`. `confidence` then says how well each parent's draws agree.
    """

    dosages: np.ndarray
    calls: np.ndarray
    ploidy: int
    haplotypes: np.ndarray | None = None
    draws: np.ndarray | None = None
    confidence: np.ndarray | None = None

    @property
    def heterozygous(self) -> np.ndarray:
        """Parents × markers: whether the call is heterozygous."""
        return (self.calls >= 0.5) & (self.calls <= self.ploidy - 0.5)

    @property
    def unstated(self) -> np.ndarray:
        """Parents × markers: whether the call is heterozygous and no file states its phase."""
        return self.heterozygous if self.haplotypes is None else self.heterozygous & ~self.haplotypes.any(axis=1)

    @property
    def unphased(self) -> np.ndarray:
        """Parents × markers: whether the call is heterozygous and its phase neither stated nor inferred."""
        return self.unstated if self.draws is None else self.heterozygous & (self.draws[0] == 0)

    @property
    def call_rates(self) -> np.ndarray:
        """Each parent's share of markers that were called."""
        return (~np.isnan(self.calls)).mean(axis=1)

    @property
    def heterozygosity(self) -> np.ndarray:
        """Each parent's share of heterozygous calls."""
        return self.heterozygous.sum(axis=1) / np.maximum((~np.isnan(self.calls)).sum(axis=1), 1)


def progeny_variances(parents: Parents, effects: np.ndarray, linkage: Linkage, progeny: Progeny) -> np.ndarray:
    """Return parents × parents: the variance of breeding values among each pair's progeny.

    `effects` are those of one more copy of each marker's counted allele. Inbred progeny need diploid parents.
    """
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
    """Return the variance that each parent's heterozygous loci add to its crosses.

    If the series is c alone, this is the variance of its gametes. Homologues pair at random, in bivalents.
    A call without phase is as likely to be in coupling as in repulsion, so it covaries with no other.
    An inferred phase gives the mean of its draws' variances, so a covariance fades with the doubt about it.
    """
    ploidy = parents.ploidy
    dosages = np.where(parents.unphased, np.rint(parents.calls), 0)
    squares = series.sum() * (dosages * (ploidy - dosages) / ploidy) @ effects**2
    if parents.draws is not None:
        squares += np.mean([_linked_squares(signs * effects, linkage, series) for signs in parents.draws], axis=0) / 2
    elif parents.haplotypes is not None:
        means = parents.haplotypes.mean(axis=1, dtype=np.float32)
        for copy in range(ploidy):
            squares += _linked_squares((parents.haplotypes[:, copy] - means) * effects, linkage, series)
    return squares * ploidy / (4 * max(ploidy - 1, 1))


def linked_products(U: np.ndarray, linkage: Linkage, series: np.ndarray) -> np.ndarray:
    """Return U C U', where U is rows × markers, and C is the power `series` in c for each two markers."""
    half = np.zeros((len(U), len(U)))
    for columns, linked in _with_linked_sums(U, linkage, series):
        half += columns.T @ linked
    return half + half.T


def _linked_squares(U: np.ndarray, linkage: Linkage, series: np.ndarray) -> np.ndarray:
    """Return the diagonal of `linked_products`."""
    return 2 * np.sum([(own * linked).sum(axis=0) for own, linked in _with_linked_sums(U, linkage, series)], axis=0)


def _with_linked_sums(U: np.ndarray, linkage: Linkage, series: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield blocks of U' and of L U' in map order, where L is the lower triangle of C with half of its diagonal."""
    powers = np.arange(1, len(series) + 1)
    # For each power of c: the sum of the columns passed so far, each decayed by its distance from the current marker.
    decayed_sums = np.zeros((len(series), len(U)))
    for part in blocks(U.shape[1], len(U) + len(series)):
        columns = U[:, linkage.order[part]].T.astype(float, order="C")
        decays = np.exp(-2 * linkage.gaps[part, None] * powers)[:, :, None]
        from_earlier = np.empty_like(columns)
        for marker, column in enumerate(columns):
            decayed_sums *= decays[marker]
            from_earlier[marker] = series @ decayed_sums
            decayed_sums += column
        yield columns, from_earlier + series.sum() / 2 * columns
