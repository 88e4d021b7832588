"""Each line's mean in each of its trials, and which interactions those means can tell apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

LINE = "line"
YEAR = "line:year"
LOCATION = "line:location"
PRODUCT = "line:location:year"
# What is left of a cell after the other terms. Unless lines share several trials of one location and year, it cannot be
# told from the product, and is reported as that.
TRIAL = "line:trial"
# A kind of pair of trials (see `separable_terms`) counts only if it gives this many comparisons of a line with itself.
# The line's own variance needs fewer, of any kinds.
FEWEST_COMPARISONS = 10
FEWEST_FOR_THE_LINE = 4
# The pairs of cells of the same line, for each of which a fit holds two numbers.
MOST_PAIRS = 100_000_000
PAIRS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Means:
    """One trait's cells as arrays, sorted by line. `table` has the cells as they were given, in the same order.

    `line`, `trial` and `location` are each cell's codes into `lines`, `trials` and `locations`. A trial whose location
    is unknown stands for a location of its own. `value` is the cell's deviation from its trial's mean and `error` its
    error variance, or 0 if unknown. Both are in multiples of `unit`, the standard deviation within trials.
    """

    table: pd.DataFrame
    lines: pd.Index
    trials: pd.Index
    locations: pd.Index
    line: np.ndarray
    trial: np.ndarray
    location: np.ndarray
    value: np.ndarray
    error: np.ndarray
    unit: float

    @classmethod
    def of(cls, cells: pd.DataFrame) -> "Means":
        """Code a table with the columns trial, line, value, error, year, location and is_check."""
        refuse_too_many_pairs(cells["line"].value_counts())
        table = cells.sort_values(["line", "trial"], ignore_index=True)
        line, lines = pd.factorize(table["line"])
        trial, trials = pd.factorize(table["trial"], sort=True)
        location, locations = pd.factorize(table["location"].where(table["location"] != "", table["trial"]), sort=True)
        deviations = table["value"] - table.groupby("trial")["value"].transform("mean")
        unit = float(np.sqrt((deviations**2).sum() / max(len(table) - len(trials), 1)))
        if unit <= 1e-12 * table["value"].abs().max():
            raise InputError(Message("seasons.no_differences"))
        errors = table["error"].fillna(0).to_numpy() / unit**2
        return cls(table, lines, trials, locations, line, trial, location, deviations.to_numpy() / unit, errors, unit)

    def __len__(self) -> int:
        return len(self.line)

    @cached_property
    def is_measured(self) -> np.ndarray:
        """Whether each cell's error was measured in its own trial. A table without `se` has no borrowed errors."""
        return self.table["se" if "se" in self.table else "error"].notna().to_numpy()

    @cached_property
    def by_line(self) -> sparse.csr_array:
        """Lines × cells. Multiplied into columns over the cells, it sums them by line."""
        return _summing(self.line)

    @cached_property
    def by_trial(self) -> sparse.csr_array:
        """Trials × cells. Multiplied into columns over the cells, it sums them by trial."""
        return _summing(self.trial)

    @cached_property
    def labels(self) -> dict[str, np.ndarray]:
        """For each interaction, a code for each cell. Two cells of a line share an effect if their codes are equal."""
        year = pd.factorize(self.table["year"], sort=True)[0]
        # A trial whose year is unknown shares it with no other.
        year = np.where(year >= 0, year, year.max() + 1 + self.trial)
        product = pd.factorize(year * len(self.locations) + self.location)[0]
        return {YEAR: year, LOCATION: self.location, PRODUCT: product, TRIAL: self.trial}

    @cached_property
    def _effects(self) -> dict[str, np.ndarray]:
        """For each interaction, the number of each cell's effect."""
        return {term: pd.factorize(self.line * (code.max() + 1) + code)[0] for term, code in self.labels.items()}

    def shared_sums(self, term: str, by_cell: np.ndarray) -> np.ndarray:
        """Give each cell the sum over all the cells with which it shares its effect of this interaction."""
        effects = self._effects[term]
        return np.bincount(effects, by_cell)[effects]

    @cached_property
    def batches(self) -> list[np.ndarray]:
        """The cells' positions in batches of lines × cells, each for lines that have equally many cells."""
        sizes = np.bincount(self.line)
        first_cells = np.cumsum(sizes) - sizes
        batches = []
        for size in np.unique(sizes):
            positions = first_cells[sizes == size, None] + np.arange(size)
            n_batches = min(len(positions), positions.size * size // PAIRS_AT_ONCE + 1)
            batches += np.array_split(positions, n_batches)
        return batches

    def are_alike(self, term: str, batch: np.ndarray) -> np.ndarray:
        """Mark, as lines × cells × cells, the pairs of a batch's cells that share an effect of this interaction."""
        codes = self.labels[term][batch]
        return codes[:, :, None] == codes[:, None, :]

    @cached_property
    def separable_terms(self) -> tuple[str, ...]:
        """Those of the line and its three interactions whose variances can be told from each other and from `TRIAL`.

        Two trials share their year, their location, both or neither. The lines that both hold then covary by the sum of
        certain variances. A term is separable if it adds to the rank of those sums.
        """
        incidence = self.by_line @ self.by_trial.T
        shared_lines = sparse.triu(incidence.T @ incidence, k=1, format="coo")
        a_cell_of_trial = np.unique(self.trial, return_index=True)[1]
        first_cells = a_cell_of_trial[shared_lines.row]
        second_cells = a_cell_of_trial[shared_lines.col]
        pairs = pd.DataFrame({LINE: np.ones(shared_lines.nnz, bool)})
        for term in (YEAR, LOCATION, PRODUCT):
            pairs[term] = self.labels[term][first_cells] == self.labels[term][second_cells]
        # One of the lines that two trials share only gives the difference between the trials' means.
        comparisons = pairs.assign(count=shared_lines.data - 1).groupby(list(pairs))["count"].sum()
        kinds = comparisons[comparisons >= FEWEST_COMPARISONS].index.to_frame().astype(float)
        if kinds.empty:
            return (LINE,) if comparisons.sum() >= FEWEST_FOR_THE_LINE else ()
        separable: list[str] = []
        for term in kinds:
            if np.linalg.matrix_rank(kinds[[*separable, term]].to_numpy()) > len(separable):
                separable.append(term)
        return tuple(separable)


def count_pairs(trials_of_line: pd.Series) -> int:
    """Count the pairs of cells of the same line, on which a fit's time and memory depend."""
    return int((trials_of_line.astype("int64") ** 2).sum())


def refuse_too_many_pairs(trials_of_line: pd.Series) -> None:
    """Refuse data in which too many lines stand in too many trials each."""
    n_pairs = count_pairs(trials_of_line)
    if n_pairs > MOST_PAIRS:
        raise InputError(Message("seasons.too_many_pairs", n_pairs=n_pairs, most=MOST_PAIRS))


def _summing(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
