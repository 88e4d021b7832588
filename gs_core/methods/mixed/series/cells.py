"""The data of a series of trials, and which terms they can tell apart."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

YEAR = "line × year"
LOCATION = "line × location"
# A kind of pair of cells (see `separable_interactions`) counts only if this many lines have it.
FEWEST_LINES = 15


@dataclass(frozen=True, eq=False)
class Cells:
    """Each line's mean in each of its trials (a cell), sorted by line. Lines and trials are codes from 0.

    `line`, `trial`, `value` and `plots` have an entry for each cell, and `plots` is the mean's effective number of
    plots. The other arrays have an entry for each trial. `years` and `locations` are codes, and an unknown year or
    location gets a code of its own. `error_degrees` and `error_squares` are the degrees of freedom and sum of squares
    of the plot errors, which are zero without replicates.
    """

    line: np.ndarray
    trial: np.ndarray
    value: np.ndarray
    plots: np.ndarray
    years: np.ndarray
    locations: np.ndarray
    error_degrees: np.ndarray
    error_squares: np.ndarray

    def __len__(self) -> int:
        return len(self.line)

    @property
    def n_lines(self) -> int:
        """The number of lines."""
        return int(self.line[-1]) + 1

    @property
    def n_trials(self) -> int:
        """The number of trials, including any without a cell."""
        return len(self.years)

    @cached_property
    def trials_of_line(self) -> np.ndarray:
        """The number of trials that each line is in."""
        return np.bincount(self.line)

    @cached_property
    def lines_in_trial(self) -> np.ndarray:
        """The number of lines in each trial."""
        return np.bincount(self.trial, minlength=self.n_trials)

    @cached_property
    def by_line(self) -> sparse.csr_array:
        """Z, the incidence of cells on lines."""
        return _incidence(self.line, self.n_lines)

    @cached_property
    def by_trial(self) -> sparse.csr_array:
        """X, the incidence of cells on trials."""
        return _incidence(self.trial, self.n_trials)

    @cached_property
    def by_interaction(self) -> dict[str, sparse.csr_array]:
        """The incidence of cells on each line's years, and on each line's locations."""
        codes = {term: self._within_line(self.labels(term)) for term in (YEAR, LOCATION)}
        return {term: _incidence(levels, levels.max() + 1) for term, levels in codes.items()}

    def labels(self, interaction: str) -> np.ndarray:
        """Return each cell's year code if `interaction` is `YEAR`, and otherwise its location code."""
        return (self.years if interaction == YEAR else self.locations)[self.trial]

    def of_lines(self, lines: np.ndarray) -> "Cells":
        """The cells of these lines, which are coded anew in the order given. All trials keep their codes."""
        codes = np.full(self.n_lines, -1)
        codes[lines] = np.arange(len(lines))
        kept = np.flatnonzero(codes[self.line] >= 0)
        kept = kept[np.argsort(codes[self.line[kept]], kind="stable")]
        return replace(
            self, line=codes[self.line[kept]], trial=self.trial[kept], value=self.value[kept], plots=self.plots[kept]
        )

    @property
    def degrees_between_trials(self) -> int:
        """Roughly, the degrees of freedom that compare a line with itself in another trial."""
        is_repeated = self.trials_of_line[self.line] > 1
        n_linked_trials = len(np.unique(self.trial[is_repeated]))
        return len(self) - self.n_lines - max(n_linked_trials - 1, 0)

    def separable_interactions(self) -> tuple[str, ...]:
        """Return which of line × year and line × location can be told from the line, the trial and each other.

        Two cells of one line share their year, their location, both or neither. A term is separable if it adds to the
        rank of the kinds of pair that enough lines have.
        """
        years = self.labels(YEAR)
        locations = self.labels(LOCATION)
        same_year = self._pairs_sharing(years)
        same_location = self._pairs_sharing(locations)
        both = self._pairs_sharing(years * self.n_trials + locations)
        every = self.trials_of_line * (self.trials_of_line - 1)
        # A key marks the variances in such a pair's covariance: (line, line × year, line × location).
        pairs = {
            (1, 1, 1): both,
            (1, 1, 0): same_year - both,
            (1, 0, 1): same_location - both,
            (1, 0, 0): every - same_year - same_location + both,
        }
        kinds = np.array([kind for kind, counts in pairs.items() if (counts > 0).sum() >= FEWEST_LINES])
        if len(kinds) < 2:
            return ()
        columns = [0]
        separable = []
        for column, term in enumerate((YEAR, LOCATION), start=1):
            if np.linalg.matrix_rank(kinds[:, [*columns, column]]) > len(columns):
                columns.append(column)
                separable.append(term)
        return tuple(separable)

    def _within_line(self, labels: np.ndarray) -> np.ndarray:
        """Return a code for each cell's combination of line and label."""
        return np.unique(self.line * (labels.max() + 1) + labels, return_inverse=True)[1]

    def _pairs_sharing(self, labels: np.ndarray) -> np.ndarray:
        """For each line, the ordered pairs of its cells that have the same label."""
        groups = self._within_line(labels)
        return np.bincount(self.line, np.bincount(groups)[groups] - 1)


def _incidence(codes: np.ndarray, n_levels: int) -> sparse.csr_array:
    """Return the indicator matrix of `codes`, records × levels."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(codes), n_levels))
