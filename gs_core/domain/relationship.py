"""A ready matrix of relationships between lines, which GBLUP can take in the markers' place."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Relationship:
    """A square matrix of relationships, with its lines in the order of `line_index`."""

    line_index: pd.Index
    values: np.ndarray
    scale = 1.0

    def select(self, lines: Iterable[str]) -> "RelatedRows":
        """Take the rows of these lines. A line that is not in the matrix raises KeyError."""
        names = pd.Index(list(lines))
        rows = self.line_index.get_indexer(names)
        if (rows < 0).any():
            raise KeyError(f"not in the relationship matrix: {names[rows < 0][0]!r}")
        return RelatedRows(self, names, rows)


@dataclass(frozen=True, eq=False)
class RelatedRows:
    """Some lines of a relationship matrix, with the same interface as `MarkerRows`."""

    matrix: Relationship
    lines: pd.Index
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "RelatedRows":
        return RelatedRows(self.matrix, self.lines[part], self.rows[part])

    @property
    def squared_lengths(self) -> np.ndarray:
        """Each line's relationship with itself."""
        return self.matrix.values.diagonal()[self.rows]

    def products(self, other: "RelatedRows") -> np.ndarray:
        """Give the relationships between these lines and the other lines."""
        return self.matrix.values[np.ix_(self.rows, self.matrix.select(other.lines).rows)]
