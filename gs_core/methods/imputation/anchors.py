"""The markers at which a chain stops, and the way between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gs_core.methods.genetics.linkage import Linkage

# Beside a panel's own markers, about this many others are anchors. They keep the stretches short enough for straight
# lines, and are the sample at which the doubt in imputed calls is measured.
PROBES = 800
# Markers with one position on the map still recombine now and then.
LEAST_MORGANS = 1e-5


@dataclass(frozen=True, eq=False)
class Anchors:
    """Some placed markers in map order, of which those at the positions `at` are anchors.

    `columns` are the markers' columns in the genotypes. `morgans` is the distance before each anchor, and is infinite
    at the start of a chromosome. `fractions` says how far each marker is on the way from one anchor to the next.
    `stands_for` is the number of markers that each anchor represents: one for a typed marker, and more for a probe.
    """

    columns: np.ndarray
    at: np.ndarray
    morgans: np.ndarray
    fractions: np.ndarray
    stands_for: np.ndarray

    @classmethod
    def of(cls, linkage: Linkage, wanted: np.ndarray, typed: np.ndarray) -> "Anchors":
        """Lay anchors over the `wanted` markers: at the `typed` ones, at the chromosomes' ends, and at probes."""
        is_start = np.isinf(linkage.gaps)
        kept = (wanted & linkage.placed)[linkage.order]
        columns = linkage.order[kept]
        chromosomes = np.cumsum(is_start)[kept]
        positions = np.cumsum(np.where(is_start, 0, np.maximum(linkage.gaps, LEAST_MORGANS)))[kept]

        is_typed = typed[columns]
        untyped = np.flatnonzero(~is_typed)
        probes = untyped[:: len(untyped) // PROBES + 1]
        stands_for = is_typed.astype(np.float32)
        stands_for[probes] = len(untyped) / max(len(probes), 1)
        is_end = (np.diff(chromosomes, prepend=-1) != 0) | (np.diff(chromosomes, append=-1) != 0)
        at = np.flatnonzero((stands_for > 0) | is_end)

        morgans = np.diff(positions[at], prepend=0)
        morgans[np.diff(chromosomes[at], prepend=-1) != 0] = np.inf
        fractions = np.interp(positions, positions[at], np.arange(len(at))) % 1 if len(at) else positions
        return cls(columns, at, morgans, fractions.astype(np.float32), stands_for[at])

    @property
    def anchor_columns(self) -> np.ndarray:
        """The anchors' columns in the genotypes."""
        return self.columns[self.at]

    @cached_property
    def chromosomes(self) -> np.ndarray:
        """Each anchor's chromosome, numbered from 0."""
        return np.cumsum(np.isinf(self.morgans)) - 1

    def jumps(self, rate: float) -> np.ndarray:
        """Give the chance of at least one jump before each anchor, at this number of jumps a morgan."""
        return -np.expm1(-max(rate, 1e-9) * self.morgans)
