"""The training data as the compiled loops take them."""

import numpy as np

from gs_core.domain.genotypes import blocks
from gs_core.methods.genetics.matrix import MarkerRows

# A dosage is stored in this many steps from none to all copies, which is exact for whole dosages at most ploidies.
STEPS = 120
Arguments = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Design:
    """Values are standardised, and effects are per step until `in_units` turns them back."""

    def __init__(self, lines: MarkerRows, values: np.ndarray, weights: np.ndarray) -> None:
        panel = lines.matrix.panel
        self.per_copy, self.means = STEPS // panel.ploidy, panel.means
        self.mean, self.sd = float(np.average(values, weights=weights)), float(values.std())
        self.y, self.weights = (values - self.mean) / self.sd, (weights / weights.mean()).astype(np.float32)
        self.mean_weight = float(weights.mean())
        self.calls = np.empty((lines.n_markers, len(lines)), np.int8)
        self.centres, self.squares = np.empty(lines.n_markers, np.float32), np.empty(lines.n_markers)
        for markers in blocks(lines.n_markers, len(lines)):
            steps = lines.centred(markers)
            steps += panel.means[markers].astype(np.float32)
            steps *= self.per_copy
            self.calls[markers] = np.rint(steps, out=steps).astype(np.int8).T
            self.centres[markers] = self.weights @ steps / len(lines)
            steps -= self.centres[markers]
            self.squares[markers] = self.weights @ np.square(steps, out=steps)

    @property
    def marker_variance(self) -> float:
        """The sum of the markers' variances."""
        return max(float(self.squares.sum()) / len(self.y), 1.0)

    def start(self) -> tuple[Arguments, np.ndarray, np.ndarray]:
        """The loops' first arguments, and among them the weighted residuals and the effects."""
        weighted, effects = (self.y * self.weights).astype(np.float32), np.zeros(len(self.squares))
        return (self.calls, self.centres, self.squares, self.weights, weighted, effects), weighted, effects

    def in_units(self, effects: np.ndarray) -> np.ndarray:
        return effects * self.per_copy * self.sd

    def mean_with(self, effects: np.ndarray) -> float:
        """The value of a line with the panel's average dosages."""
        return float(self.mean + self.in_units(effects) @ (self.means - self.centres / self.per_copy))
