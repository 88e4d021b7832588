"""The noise covariance R of a series, and the reduction of the cells to one mean for each line.

R is block diagonal by line. So a line's mean, weighted by R⁻¹, holds all the information on its genetic value, and the
contrasts within a line inform only on the trial effects. The genetic equations then need one row for each line, instead
of one for each cell.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gs_core.methods.mixed.series.cells import Cells

PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Noise:
    """The variances that make up the noise covariance R.

    `interactions` has those of line × year and line × location, where they are fitted. The arrays are by trial: its
    scale, and on that scale the variances of line × trial and of a plot's error.
    """

    interactions: dict[str, float]
    scales: np.ndarray
    line_by_trial: np.ndarray
    plot_error: np.ndarray

    def of_cells(self, cells: Cells) -> np.ndarray:
        """The variance that each cell shares with no other."""
        return self.line_by_trial[cells.trial] + self.plot_error[cells.trial] / cells.plots

    def times(self, cells: Cells, vectors: np.ndarray) -> np.ndarray:
        """R times columns over the cells."""
        product = self.of_cells(cells)[:, None] * vectors
        for term, variance in self.interactions.items():
            incidence = cells.by_interaction[term]
            product += incidence @ (variance * (incidence.T @ vectors))
        return product

    def inverse(self, cells: Cells) -> tuple[sparse.csr_array, float]:
        """R⁻¹, and the logarithm of R's determinant. Lines with the same number of cells are inverted together."""
        cell_variances = self.of_cells(cells)
        if not any(self.interactions.values()):
            return sparse.diags_array(1 / cell_variances, format="csr"), float(np.log(cell_variances).sum())
        sizes = cells.trials_of_line
        first_cells = np.cumsum(sizes) - sizes
        # R⁻¹ is built in CSR form. A cell's row has an entry for each cell of the same line.
        row_starts = np.append(0, np.cumsum(sizes[cells.line]))
        values = np.empty(row_starts[-1])
        columns = np.empty(row_starts[-1], np.int32)
        log_determinant = 0.0
        labels = {term: cells.labels(term) for term in self.interactions}
        for size in np.unique(sizes):
            # The cells of the lines that have `size` cells, as lines × size. `blocks` is lines × size × size.
            members = first_cells[sizes == size, None] + np.arange(size)
            blocks = cell_variances[members][:, :, None] * np.eye(size)
            for term, variance in self.interactions.items():
                shared = labels[term][members]
                blocks += variance * (shared[:, :, None] == shared[:, None, :])
            log_determinant += np.linalg.slogdet(blocks)[1].sum()
            places = row_starts[members][:, :, None] + np.arange(size)
            values[places] = np.linalg.inv(blocks)
            columns[places] = members[:, None, :]
        return sparse.csr_array((values, columns, row_starts), (len(cells), len(cells))), float(log_determinant)


@dataclass(frozen=True, eq=False)
class LineMeans:
    """Each line's weighted mean over its trials, with what the data say of the trial effects.

    values = shares @ trial effects + g + e, with var(e) = 1 / precisions. `shares` is lines × trials. Comparisons of a
    line with itself give the normal equations `links` @ trial effects = `link_totals`.
    """

    values: np.ndarray
    precisions: np.ndarray
    shares: np.ndarray
    links: np.ndarray
    link_totals: np.ndarray


class Absorbed:
    """The cells' scaled values, with the line effects absorbed under the noise R.

    `inverse` is R⁻¹ and `precisions` is the diagonal of D = Z'R⁻¹Z, where Z is the incidence of cells on lines. The
    `weights` are R⁻¹ZD⁻¹: each cell's part in its line's mean.
    """

    def __init__(self, cells: Cells, noise: Noise) -> None:
        self.cells = cells
        self.values = cells.value / noise.scales[cells.trial]
        self.inverse, self.log_determinant = noise.inverse(cells)
        row_sums = self.inverse.sum(axis=1)
        self.precisions = np.bincount(cells.line, row_sums)
        self.weights = sparse.diags_array(row_sums / self.precisions[cells.line]) @ cells.by_line

    def within_lines(self, vectors: np.ndarray | sparse.csr_array) -> np.ndarray | sparse.csr_array:
        """R⁻¹ times columns over the cells, once each line's mean is taken out of them."""
        return self.inverse @ (vectors - self.cells.by_line @ (self.weights.T @ vectors))

    def line_means(self) -> LineMeans:
        """Reduce the cells to one mean for each line."""
        X = self.cells.by_trial
        shares = (self.weights.T @ X).toarray()
        links = (X.T @ self.inverse @ X).toarray() - shares.T @ (self.precisions[:, None] * shares)
        link_totals = X.T @ self.within_lines(self.values)
        return LineMeans(self.weights.T @ self.values, self.precisions, shares, links, link_totals)


def line_means(cells: Cells, noise: Noise) -> LineMeans:
    """Reduce any number of cells to one mean for each line, in batches of lines that bound the memory used."""
    batches = np.cumsum(cells.trials_of_line**2) // PAIRS_AT_ONCE
    parts = [Absorbed(cells.of_lines(np.flatnonzero(batches == at)), noise).line_means() for at in np.unique(batches)]
    return LineMeans(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.precisions for part in parts]),
        np.concatenate([part.shares for part in parts]),
        np.sum([part.links for part in parts], axis=0),
        np.sum([part.link_totals for part in parts], axis=0),
    )
