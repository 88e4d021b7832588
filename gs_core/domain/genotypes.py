"""Marker dosages of named lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

MISSING = -128
BLOCK_CELLS = 4_000_000


def blocks(n_items: int, cells_per_item: int) -> Iterator[slice]:
    """Divide `n_items` rows or columns into slices, each small enough to hold as floats."""
    step = max(1, BLOCK_CELLS // max(1, cells_per_item))
    for start in range(0, n_items, step):
        yield slice(start, min(start + step, n_items))


def transposed(calls: np.ndarray) -> np.ndarray:
    """Make a transposed copy, in strips that stay in the processor's cache."""
    turned = np.empty(calls.shape[::-1], calls.dtype)
    for start in range(0, len(calls), 128):
        turned[:, start : start + 128] = calls[start : start + 128].T
    return turned


def as_index(lines: Iterable[str]) -> pd.Index:
    """Make an unnamed index of some lines' names. An index is not gone through name by name, which is slow."""
    return lines.rename(None) if isinstance(lines, pd.Index) else pd.Index(list(lines))


def are_missing(dosages: np.ndarray) -> np.ndarray:
    """Mark the missing calls among stored dosages."""
    return dosages == MISSING if dosages.dtype == np.int8 else np.isnan(dosages)


def as_floats(dosages: np.ndarray) -> np.ndarray:
    """Copy dosages as float32, with NaN for missing calls."""
    floats = np.array(dosages, dtype=np.float32)
    if dosages.dtype == np.int8:
        floats[dosages == MISSING] = np.nan
    return floats


def as_stored(floats: np.ndarray) -> np.ndarray:
    """Convert dosages to int8 if all are whole numbers, and otherwise to float32."""
    filled = np.nan_to_num(floats, nan=MISSING)
    return filled.astype(np.int8) if (filled == np.rint(filled)).all() else floats.astype(np.float32)


def stacked(*parts: np.ndarray) -> np.ndarray:
    """Put stored dosages at the same markers one below another: as int8 if all are, and otherwise as float32."""
    are_alike = len({part.dtype for part in parts}) == 1
    return np.vstack(parts if are_alike else [as_floats(part) for part in parts])


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Copies of the counted allele, from 0 to the ploidy, as lines × markers.

    `dosages` is int8 with `MISSING`, or float32 with NaN, and may be a read-only memory map.
    The alleles, and the `places` as chromosome:position, are empty where the file did not name them.
    If gaps were imputed from linkage, `unrecovered` has, by line, the share of the markers' variance that its errors
    are expected to make up.
    """

    lines: tuple[str, ...]
    markers: tuple[str, ...]
    dosages: np.ndarray
    ploidy: int = 2
    counted_alleles: tuple[str, ...] = ()
    other_alleles: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    unrecovered: pd.Series | None = None

    @cached_property
    def line_index(self) -> pd.Index:
        """The lines' names as an index, for fast look-up."""
        return pd.Index(self.lines)

    def rows_of(self, lines: Iterable[str]) -> np.ndarray:
        """Find the row of each line. A line that is not genotyped raises KeyError."""
        wanted = as_index(lines)
        rows = self.line_index.get_indexer(wanted)
        if (rows < 0).any():
            raise KeyError(f"not genotyped: {wanted[rows < 0][0]!r}")
        return rows

    def unrecovered_in(self, lines: pd.Index) -> np.ndarray:
        """Give these lines' shares of `unrecovered` variance. A line that was not imputed has 0."""
        if self.unrecovered is None:
            return np.zeros(len(lines))
        return self.unrecovered.reindex(lines, fill_value=0.0).to_numpy(float)

    @cached_property
    def call_rates(self) -> np.ndarray:
        """For each line, the share of markers that were called."""
        rates = np.empty(len(self.lines))
        for rows in blocks(len(self.lines), len(self.markers)):
            rates[rows] = [np.count_nonzero(called) / len(called) for called in ~are_missing(self.dosages[rows])]
        return rates

    def select(self, lines: Iterable[str]) -> "Genotypes":
        """Take these lines, in this order."""
        kept = tuple(lines)
        return replace(self, lines=kept, dosages=self.dosages[self.rows_of(kept)])

    def at_markers(self, markers: Iterable[str]) -> "Genotypes":
        """Take these markers, in this order. All of them must be present."""
        columns = pd.Index(self.markers).get_indexer(pd.Index(list(markers)))

        def taken(labels: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(np.array(labels, object)[columns]) if labels else ()

        return replace(
            self,
            markers=taken(self.markers),
            dosages=np.take(self.dosages, columns, axis=1),
            counted_alleles=taken(self.counted_alleles),
            other_alleles=taken(self.other_alleles),
            places=taken(self.places),
        )

    def to_frame(self, n_lines: int | None = None, n_markers: int | None = None) -> pd.DataFrame:
        """Give the dosages as a table indexed by line: all of them, or the first lines and markers."""
        return pd.DataFrame(
            as_floats(self.dosages[:n_lines, :n_markers]),
            index=pd.Index(self.lines[:n_lines], name="line"),
            columns=self.markers[:n_markers],
        )
