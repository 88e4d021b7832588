"""The terms of a trial model: named columns of a design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Term:
    """One term of a mixed model, with its records × effects matrix.

    A factor has `levels`, and `codes` that give each record's level, or -1 where it has none.
    """

    name: str
    matrix: sparse.csr_array
    levels: pd.Index | None = None
    codes: np.ndarray | None = None

    @property
    def size(self) -> int:
        """The number of effects."""
        return self.matrix.shape[1]

    def groups_as(self, other: "Term") -> bool:
        """Whether both terms are factors that divide the records into the same groups."""
        if self.codes is None or other.codes is None:
            return False
        same_records = np.array_equal(self.codes < 0, other.codes < 0)
        return same_records and np.array_equal(pd.factorize(self.codes)[0], pd.factorize(other.codes)[0])


def group_codes(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Number each row's combination of labels in these columns, from 0 and in order of the labels."""
    if not columns:
        return np.zeros(len(table), int)
    return table.groupby(list(dict.fromkeys(columns)), sort=True).ngroup().to_numpy()


def factor(name: str, table: pd.DataFrame, columns: Sequence[str], where: pd.Series | None = None) -> Term:
    """Make a term with a level for each combination of labels in `columns`. Records outside `where` get no level."""
    rows = np.arange(len(table)) if where is None else np.flatnonzero(where)
    row_codes = group_codes(table.iloc[rows], columns)
    first_of_level = rows[np.unique(row_codes, return_index=True)[1]]
    codes = np.full(len(table), -1)
    codes[rows] = row_codes
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, row_codes)), shape=(len(table), len(first_of_level)))
    levels = pd.Index(table[columns[-1]].iloc[first_of_level] if columns else [""])
    return Term(name, matrix, levels, codes)


def covariate(name: str, values: np.ndarray) -> Term:
    """Make a term of one or more columns of numbers.

    Columns are centred, so that the other effects hold at their mean, and scaled, which steadies the solver.
    """
    columns = np.reshape(values, (len(values), -1)).astype(float)
    varying = np.ptp(columns, axis=0) > 1e-12 * np.abs(columns).max(axis=0)
    centred = (columns - columns.mean(axis=0)) / np.where(varying, columns.std(axis=0), np.inf)
    return Term(name, sparse.csr_array(centred))
