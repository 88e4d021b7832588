"""Linkage disequilibrium between markers in map order: for pairs, against distance, and as tag markers."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message

# A tag stands for markers up to this many places from it on the map.
TAG_REACH = 50
DECAY_PAIRS = 100_000
DECAY_BINS = 25
# A figure that lies on a limit must not fall either side of it by rounding.
ROUNDING = 1e-9
NO_MAP = Message("map.needed")


def in_map_order(markers: tuple[str, ...], marker_map: pd.DataFrame) -> pd.DataFrame:
    """Return the chromosome and position of the mapped markers, in map order. Ties are sorted by name."""
    places = marker_map[["chromosome", "position"]].reindex(list(markers)).dropna().rename_axis("marker").sort_index()
    ranks = {name: at for at, name in enumerate(sorted(places["chromosome"].unique(), key=natural_order))}
    return places.iloc[np.lexsort((places["position"], places["chromosome"].map(ranks)))]


@dataclass(frozen=True, eq=False)
class Mapped:
    """Genotypes with their markers in map order. A marker is referred to by its row number in `places`."""

    genotypes: Genotypes
    places: pd.DataFrame

    @classmethod
    def of(cls, genotypes: Genotypes, markers: tuple[str, ...], marker_map: pd.DataFrame | None) -> "Mapped":
        """Put `markers` in map order. Raises `InputError` unless at least two are on the map."""
        if marker_map is None:
            raise InputError(NO_MAP)
        places = in_map_order(markers, marker_map)
        if len(places) < 2:
            raise InputError(NO_MAP)
        return cls(genotypes, places)

    @cached_property
    def columns(self) -> np.ndarray:
        """The column of each mapped marker in the dosage matrix."""
        return pd.Index(self.genotypes.markers).get_indexer(self.places.index)

    @cached_property
    def chromosome_ends(self) -> np.ndarray:
        """For each marker, the row after its chromosome's last."""
        codes = pd.factorize(self.places["chromosome"])[0]
        return np.searchsorted(codes, codes, "right")

    def calls(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return dosages at these rows of the map, lines × markers, rounded and with NaN for missing calls."""
        return np.rint(as_floats(np.take(self.genotypes.dosages, self.columns[rows], axis=1)))

    @cached_property
    def planes(self) -> np.ndarray:
        """The calls as bits, markers × dosages × 64-bit words. A line's bit is set under the dosage that it has."""
        n_lines = len(self.genotypes.lines)
        ploidy = self.genotypes.ploidy
        n_words = (n_lines + 63) // 64
        n_bytes = (n_lines + 7) // 8
        packed = np.zeros((len(self.places), ploidy + 1, 8 * n_words), np.uint8)
        for rows in blocks(len(self.places), n_lines):
            calls = self.calls(rows).T
            for dose in range(ploidy + 1):
                packed[rows, dose, :n_bytes] = np.packbits(calls == dose, axis=1)
        return packed.view(np.uint64)

    def between(self, firsts: np.ndarray, seconds: np.ndarray) -> pd.DataFrame:
        """Return r², D′ and the recombinant haplotype's frequency for each pair of markers (firsts[i], seconds[i])."""
        from gs_core.methods.genetics.ld_kernels import pairs

        return pd.DataFrame(pairs(self.planes, firsts, seconds), columns=["r2", "d_prime", "recombinants"])


def decay(mapped: Mapped) -> pd.DataFrame:
    """Return mean r² and D′ in bins of log distance, with each bin's median distance and number of pairs.

    Pairs are drawn within chromosomes, with a fixed seed. The number of markers between the two is log-uniform, so that
    short and long distances are both covered.
    """
    generator = np.random.default_rng(0)
    ends = mapped.chromosome_ends
    firsts = generator.integers(len(ends), size=DECAY_PAIRS)
    seconds = firsts + ((ends[firsts] - firsts) ** generator.random(DECAY_PAIRS)).astype(int)
    firsts, seconds = np.unique(np.array([firsts, seconds])[:, seconds < ends[firsts]], axis=1)
    positions = mapped.places["position"].to_numpy()
    pairs = mapped.between(firsts, seconds).assign(distance=positions[seconds] - positions[firsts])
    pairs = pairs.query("distance > 0").dropna()
    bins = pd.cut(np.log(pairs["distance"]), DECAY_BINS, labels=False) if len(pairs) else pairs["distance"]
    by_distance = pairs.groupby(bins.to_numpy()).agg(
        distance=("distance", "median"), r2=("r2", "mean"), d_prime=("d_prime", "mean"), pairs=("r2", "size")
    )
    return by_distance.reset_index(drop=True)


def tag_markers(mapped: Mapped, least_r2: float) -> np.ndarray:
    """Choose tag markers so that every marker is a tag or has r² ≥ `least_r2` with one. Returns rows of the map.

    The choice is greedy: the next tag is the marker that covers the most untagged ones within `TAG_REACH` places.
    """
    n_markers = len(mapped.places)
    links = []
    for step in range(1, TAG_REACH + 1):
        firsts = np.flatnonzero(np.arange(n_markers) + step < mapped.chromosome_ends)
        firsts = firsts[mapped.between(firsts, firsts + step)["r2"] >= least_r2 - ROUNDING]
        links += [(firsts, firsts + step), (firsts + step, firsts)]
    rows, columns = np.hstack([*links, (np.arange(n_markers), np.arange(n_markers))])
    covers = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (n_markers, n_markers))
    # A heap of (−markers covered, marker). Counts only fall, so each is brought up to date when it reaches the top.
    heap = sorted(zip((-np.diff(covers.indptr)).tolist(), range(n_markers), strict=True))
    untagged = np.ones(n_markers, bool)
    tags = []
    while heap:
        negative_count, marker = heapq.heappop(heap)
        covered = covers.indices[covers.indptr[marker] : covers.indptr[marker + 1]]
        gain = int(untagged[covered].sum())
        if gain == -negative_count:
            tags.append(marker)
            untagged[covered] = False
        elif gain:
            heapq.heappush(heap, (-gain, marker))
    return np.sort(tags)
