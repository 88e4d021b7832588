"""Chooses the markers of a cheap panel, so that the progeny of some crosses can be imputed best.

Along a chromosome, the parental origin at two places d morgans apart has the correlation exp(−rate × d). Between two
markers that tell the origin, the best linear prediction leaves unexplained the share (1 − a²)(1 − b²) / (1 − a²b²),
where a and b are the correlations with the two. The panel minimises the sum of this over all segregating markers.
"""

from dataclasses import dataclass

import numpy as np

from gs_core.methods.genetics.linkage import Linkage

# Each chromosome is divided into this many equal stretches. Markers in one stretch count as being at one place.
STRETCHES = 100
# After the greedy choice, each marker in turn is taken out and replaced by the best one, this many times over.
EXCHANGES = 2
NO_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class Meioses:
    """The kinds of meiosis that a panel has to follow, each with its `rates`. The other arrays are meioses × markers.

    A marker `informs` on a meiosis if its call shows the origin. `variances` are those that the meiosis gives dosages.
    """

    informs: np.ndarray
    variances: np.ndarray
    rates: np.ndarray


class _Chromosome:
    """The markers chosen so far on one chromosome, and what each further one would gain."""

    def __init__(self, columns: np.ndarray, morgans: np.ndarray, meioses: Meioses, quality: np.ndarray) -> None:
        self.columns = columns
        self.is_chosen = np.zeros(len(columns), bool)
        self._quality = quality[columns]
        self._informs = meioses.informs[:, columns]
        width = max(float(morgans[-1]), 1e-6) / STRETCHES
        # Stretches 0 and STRETCHES + 1 stand for "no marker on this side".
        self._stretches = 1 + np.minimum(morgans / width, STRETCHES - 1).astype(int)
        self._telling = np.zeros((len(meioses.rates), STRETCHES + 2), int)
        self._telling[:, [0, -1]] = 1
        variances = np.zeros(self._telling.shape, np.float32)
        np.add.at(variances.T, self._stretches, meioses.variances[:, columns].T)
        self._unexplained = np.empty((len(variances), STRETCHES + 2, STRETCHES + 2), np.float32)
        for rate in np.unique(meioses.rates):
            shares = unexplained_shares(rate * width)
            self._unexplained[meioses.rates == rate] = np.tensordot(variances[meioses.rates == rate], shares, 1)
        self.gains = self._gains()

    def toggle(self, marker: int) -> None:
        """Choose one of this chromosome's markers, or take it out again."""
        self.is_chosen[marker] ^= True
        self._telling[self._informs[:, marker], self._stretches[marker]] += 1 if self.is_chosen[marker] else -1
        self.gains = self._gains()

    def _gains(self) -> np.ndarray:
        """Give the variance that each marker would explain, times its quality. A chosen marker has −1."""
        here = np.arange(STRETCHES + 2)
        left = np.maximum.accumulate(np.where(self._telling > 0, here, 0), axis=1)
        right = np.minimum.accumulate(np.where(self._telling > 0, here, here[-1])[:, ::-1], axis=1)[:, ::-1]
        each = np.arange(len(left))[:, None]
        unexplained = self._unexplained
        by_stretch = unexplained[each, left, right] - unexplained[each, left, here] - unexplained[each, here, right]
        gains = np.einsum("cm,cm->m", by_stretch[:, self._stretches], self._informs)
        # Once every stretch is followed, further markers are spares, and the most widely informative are best.
        spare = NO_GAIN * self._informs.mean(axis=0) / (1 + self._telling.sum(axis=0)[self._stretches])
        return np.where(self.is_chosen, -1, (gains.clip(0) + spare) * self._quality)


def unexplained_shares(decay: float) -> np.ndarray:
    """Give, as stretch × left × right, the share of a stretch's variance that markers in those two leave unexplained.

    `decay` is the rate times a stretch's width. A stretch that does not lie between the two has 0.
    """
    places = np.r_[-1e9, np.arange(STRETCHES), 1e9]
    beyond = np.maximum(places[:, None] - places, 0)
    untold = -np.expm1(-2 * decay * beyond).astype(np.float32)
    return untold[:, :, None] * untold.T[:, None, :] / np.maximum(untold.T, np.float32(1e-12))


def chosen_markers(
    meioses: Meioses, linkage: Linkage, quality: np.ndarray, size: int, required: np.ndarray
) -> np.ndarray:
    """Return the columns of a panel of at most `size` markers, in map order. It has all that are marked as `required`.

    A marker's gain is multiplied by its `quality`, such as its call rate. One that informs on no meiosis is never
    chosen, so the panel may be smaller than was asked.
    """
    chromosomes = []
    for stretch in np.split(np.arange(len(linkage.order)), np.flatnonzero(np.isinf(linkage.gaps))[1:]):
        columns = linkage.order[stretch]
        if linkage.placed[columns].all() and meioses.informs[:, columns].any():
            morgans = np.cumsum(np.r_[0, linkage.gaps[stretch][1:]])
            chromosomes.append(_Chromosome(columns, morgans, meioses, quality))
    for chromosome in chromosomes:
        for marker in np.flatnonzero(required[chromosome.columns]).tolist():
            chromosome.toggle(marker)

    def add_best() -> tuple[_Chromosome, int] | None:
        best = max(chromosomes, key=lambda chromosome: chromosome.gains.max(), default=None)
        if best is None or best.gains.max() <= 0:
            return None
        marker = int(best.gains.argmax())
        best.toggle(marker)
        return best, marker

    free = [added for _ in range(size - int(required.sum())) if (added := add_best())]
    for _ in range(EXCHANGES):
        for place, (chromosome, marker) in enumerate(free):
            chromosome.toggle(marker)
            free[place] = add_best() or (chromosome, marker)
    is_chosen = required.copy()
    for chromosome, marker in free:
        is_chosen[chromosome.columns[marker]] = True
    return linkage.order[is_chosen[linkage.order]]
