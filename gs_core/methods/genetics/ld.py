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

TAG_REACH, DECAY_PAIRS, DECAY_BINS = 50, 100_000, 25
# A figure that lies on a limit must not fall either side of it by rounding.
ROUNDING = 1e-9
NO_MAP = "This needs a map of the markers' chromosomes and positions. Add one (--map)."


def in_map_order(markers: tuple[str, ...], marker_map: pd.DataFrame) -> pd.DataFrame:
    """The placed markers' chromosome and position. Those at one place follow their names."""
    places = marker_map[["chromosome", "position"]].reindex(list(markers)).dropna().rename_axis("marker").sort_index()
    ranks = {name: at for at, name in enumerate(sorted(places["chromosome"].unique(), key=natural_order))}
    return places.iloc[np.lexsort((places["position"], places["chromosome"].map(ranks)))]


@dataclass(frozen=True, eq=False)
class Mapped:
    """Markers with a place. They are named by their row in `places`."""

    genotypes: Genotypes
    places: pd.DataFrame

    @classmethod
    def of(cls, genotypes: Genotypes, markers: tuple[str, ...], marker_map: pd.DataFrame | None) -> "Mapped":
        if marker_map is None or len(places := in_map_order(markers, marker_map)) < 2:
            raise InputError(NO_MAP)
        return cls(genotypes, places)

    @cached_property
    def columns(self) -> np.ndarray:
        return pd.Index(self.genotypes.markers).get_indexer(self.places.index)

    @cached_property
    def chromosome_ends(self) -> np.ndarray:
        """For each marker, the row after its chromosome's last."""
        codes = pd.factorize(self.places["chromosome"])[0]
        return np.searchsorted(codes, codes, "right")

    def calls(self, rows: slice | np.ndarray) -> np.ndarray:
        """Lines × these markers, whole, with NaN."""
        return np.rint(as_floats(np.take(self.genotypes.dosages, self.columns[rows], axis=1)))

    @cached_property
    def planes(self) -> np.ndarray:
        n_lines, ploidy = len(self.genotypes.lines), self.genotypes.ploidy
        packed = np.zeros((len(self.places), ploidy + 1, 8 * -(-n_lines // 64)), np.uint8)
        for rows in blocks(len(self.places), n_lines):
            calls = self.calls(rows).T
            for dose in range(ploidy + 1):
                packed[rows, dose, : -(-n_lines // 8)] = np.packbits(calls == dose, axis=1)
        return packed.view(np.uint64)

    def between(self, firsts: np.ndarray, seconds: np.ndarray) -> pd.DataFrame:
        from gs_core.methods.genetics.ld_kernels import pairs

        return pd.DataFrame(pairs(self.planes, firsts, seconds), columns=["r2", "d_prime", "recombinants"])


def decay(mapped: Mapped) -> pd.DataFrame:
    """Mean r² and D′ by distance, from pairs drawn so that every scale of distance gets its share."""
    generator, ends = np.random.default_rng(0), mapped.chromosome_ends
    firsts = generator.integers(len(ends), size=DECAY_PAIRS)
    seconds = firsts + ((ends[firsts] - firsts) ** generator.random(DECAY_PAIRS)).astype(int)
    firsts, seconds = np.unique(np.array([firsts, seconds])[:, seconds < ends[firsts]], axis=1)
    positions = mapped.places["position"].to_numpy()
    found = (
        mapped.between(firsts, seconds)
        .assign(distance=positions[seconds] - positions[firsts])
        .query("distance > 0")
        .dropna()
    )
    bins = pd.cut(np.log(found["distance"]), DECAY_BINS, labels=False) if len(found) else found["distance"]
    figures = {"distance": ("distance", "median"), "r2": ("r2", "mean"), "d_prime": ("d_prime", "mean")}
    return found.groupby(bins.to_numpy()).agg(**figures, pairs=("r2", "size")).reset_index(drop=True)


def tag_markers(mapped: Mapped, least_r2: float) -> np.ndarray:
    """Greedy cover: the marker that stands for the most untagged ones within reach, until none is left."""
    n, links = len(mapped.places), []
    for step in range(1, TAG_REACH + 1):
        firsts = np.flatnonzero(np.arange(n) + step < mapped.chromosome_ends)
        firsts = firsts[mapped.between(firsts, firsts + step)["r2"] >= least_r2 - ROUNDING]
        links += [(firsts, firsts + step), (firsts + step, firsts)]
    rows, columns = np.hstack([*links, (np.arange(n), np.arange(n))])
    covers = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (n, n))
    waiting, untagged, tags = (
        sorted(zip((-np.diff(covers.indptr)).tolist(), range(n), strict=True)),
        np.ones(n, bool),
        [],
    )
    while waiting:
        claimed, marker = heapq.heappop(waiting)
        own = covers.indices[covers.indptr[marker] : covers.indptr[marker + 1]]
        if (gain := int(untagged[own].sum())) == -claimed:
            tags.append(marker)
            untagged[own] = False
        elif gain:
            heapq.heappush(waiting, (-gain, marker))
    return np.sort(tags)
