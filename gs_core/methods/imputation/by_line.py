"""How well each line is expected to have been imputed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.methods.imputation.accuracy import FEW_GAPS, Accuracy, did_badly
from gs_core.methods.imputation.hidden_calls import CUT
from gs_core.methods.imputation.imputer import Imputed, Imputer

# A panel with fewer lines than this is measured against the variance among all lines.
FEWEST_LINES = 10
# The lines of a panel are expected to do at most this much better than its test, which may err on the low side.
LOW_SIDE = 0.1


def line_figures(block: Imputed, imputer: Imputer) -> pd.DataFrame:
    """Tabulate how some lines were imputed.

    `doubt` is the squared error expected in a gap, and `unrecovered` the share of the variance of all markers that a
    line's errors are expected to make up.
    """
    is_gap = np.isnan(block.calls)
    n_gaps = is_gap.sum(axis=1)
    columns = {
        "line": imputer.genotypes.line_index[block.rows],
        "panel": imputer.panel_numbers[block.rows] + 1,
        "imputed": is_gap.mean(axis=1),
        "method": np.where(n_gaps > 0, block.methods, "").astype(str),
        "doubt": block.doubt / np.maximum(n_gaps, 1),
        "unrecovered": np.minimum(block.doubt, is_gap @ imputer.variances) / max(float(imputer.variances.sum()), 1e-9),
        "parents_doubted": block.is_doubted,
    }
    return pd.DataFrame(columns)


class LineReport:
    """Gathers the figures of all lines as they are imputed, with the sums that give each panel's variance by marker."""

    def __init__(self, imputer: Imputer) -> None:
        self._imputer = imputer
        self._figures: list[pd.DataFrame] = []
        self._sums, self._squares, self._gaps = np.zeros((3, len(imputer.panels), len(imputer.genotypes.markers)))

    def add(self, block: Imputed) -> None:
        """Take in some more lines."""
        self._figures.append(line_figures(block, self._imputer))
        numbers = self._imputer.panel_numbers[block.rows]
        for number in np.unique(numbers):
            dosages = block.dosages[numbers == number]
            self._sums[number] += dosages.sum(axis=0)
            self._squares[number] += np.einsum("ij,ij->j", dosages, dosages)
            self._gaps[number] += np.isnan(block.calls)[numbers == number].sum(axis=0)

    def table(self, tests: Sequence[Accuracy]) -> pd.DataFrame:
        """Give every line's figures, with the `accuracy` to expect in its gaps and whether it `did_badly`.

        The variance of true dosages is that of the imputed ones plus the doubt. It is taken in the line's own panel,
        since dense parents vary far more than their progeny do. Where a panel's cut lines had larger errors than its
        own are expected to, the doubt is raised to match. Without any test there is no accuracy.
        """
        lines = pd.concat(self._figures, ignore_index=True)
        n_markers = self._sums.shape[1]
        sizes = np.array([len(panel.rows) for panel in self._imputer.panels])
        among_all = _variances(self._sums.sum(axis=0), self._squares.sum(axis=0), len(lines))
        leading = {test.panel: test for test in reversed(tests)}
        in_gaps = np.zeros(len(lines))
        for number, panel in enumerate(self._imputer.panels):
            gaps = self._gaps[number]
            if not gaps.any():
                continue
            doubts = lines["doubt"].to_numpy()[panel.rows]
            usual = float(np.average(doubts, weights=lines["imputed"].to_numpy()[panel.rows]))
            test = leading.get(number + 1)
            shortfall = max(test.rmse**2 - usual, 0) if test and test.test == CUT else 0
            lines.loc[panel.rows, "doubt"] += shortfall
            recovered = _variances(self._sums[number], self._squares[number], sizes[number])
            variances = recovered + (usual + shortfall) * gaps / sizes[number]
            in_gaps[panel.rows] = np.average(variances if sizes[number] >= FEWEST_LINES else among_all, weights=gaps)

        errors = lines["doubt"] * lines["imputed"] * n_markers
        unrecovered = errors / max(among_all.sum() + errors.mean(), 1e-9)
        unexplained = (lines["doubt"] / np.maximum(in_gaps, 1e-9)).clip(upper=1).where(lines["imputed"] > 0)
        accuracy = np.sqrt(1 - unexplained) if tests else unexplained * np.nan
        for test in leading.values():
            is_of_panel = lines["panel"] == test.panel
            most = max(test.r or 0, 0) + LOW_SIDE
            accuracy[is_of_panel] *= most / max(most, accuracy[is_of_panel].mean())
        # A few poor samples make a panel of their own, and are compared with the largest.
        peers = lines["panel"].where(sizes[lines["panel"] - 1] >= FEWEST_LINES, 1)
        by_panel = unexplained.where(lines["imputed"] >= FEW_GAPS).groupby(peers)
        return lines.drop(columns="doubt").assign(
            unrecovered=unrecovered.clip(upper=1),
            accuracy=accuracy,
            did_badly=by_panel.transform(did_badly).astype(bool),
        )


def _variances(sums: np.ndarray, squares: np.ndarray, n_lines: int) -> np.ndarray:
    return np.maximum(squares / n_lines - (sums / n_lines) ** 2, 0)
