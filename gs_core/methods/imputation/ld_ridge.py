"""The algebra of regressing each of many markers on a panel, with most weight on the markers in highest LD with it.

For a target y and the panel's standardised calls X (lines × p markers), y = X u + X_S b + e. Every marker has a small
effect u of variance c = 1 / (p × ridge), and together these follow kinship. The target's partners S have a further
effect b, whose variance grows with their LD. With V = c X X' + I, b is a ridge regression on calls whitened by V, and

    prediction = g(y) + (x_S - g(X_S)) b,    where g(z) = c x X' V⁻¹ z.

So kinship predicts every marker of a new line x, and its departures from that at the partners correct the target.
Arrays of calls are markers × lines.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

PARTNERS = 32
# A partner's variance is first set by its LD with the target. This share is kept, and its effect gives the rest.
KEPT_VARIANCE = 0.3


class WhitenedPanel:
    """A panel's calls times `whitener`, a root of V⁻¹, as `directions` of length 1 and their `lengths`."""

    def __init__(self, panel: np.ndarray, products: np.ndarray, ridge: float) -> None:
        """`products` is X X', as lines × lines."""
        self.effect_variance = len(products) / (ridge * max(float(products.trace()), 1))
        identity = np.eye(len(products), dtype=np.float32)
        root = linalg.cholesky(products * self.effect_variance + identity, lower=True)
        self.whitener = linalg.solve_triangular(root, identity, lower=True).T.astype(np.float32)
        self.directions = panel @ self.whitener
        self.lengths = np.sqrt(np.einsum("ij,ij->i", self.directions, self.directions)).clip(1e-6)
        self.directions /= self.lengths[:, None]


@dataclass(frozen=True, eq=False)
class Partners:
    """Some targets' partners, as places in the panel, with their whitened correlations and the targets' lengths."""

    markers: np.ndarray
    with_target: np.ndarray
    with_each_other: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray, own: np.ndarray, panel: WhitenedPanel) -> "Partners":
        """Find the partners of some targets' calls. `own` is each target's place in the panel, or -1."""
        directions = targets @ panel.whitener
        lengths = np.linalg.norm(directions, axis=1).clip(1e-6)
        correlations = (directions / lengths[:, None]) @ panel.directions.T
        in_panel = np.flatnonzero(own >= 0)
        correlations[in_panel, own[in_panel]] = 0
        count = min(PARTNERS, correlations.shape[1])
        markers = np.argpartition(np.abs(correlations), -count, axis=1)[:, -count:].astype(np.int32)
        with_each_other = np.empty((len(targets), count, count), np.float32)
        # A few targets at a time stay in the processor's cache.
        for start in range(0, len(targets), 8):
            chosen = panel.directions[markers[start : start + 8]]
            with_each_other[start : start + 8] = chosen @ chosen.transpose(0, 2, 1)
        return cls(markers, np.take_along_axis(correlations, markers, axis=1), with_each_other, lengths)

    def equations(self, local_variance: float, n_lines: int) -> np.ndarray:
        """Return the left-hand side of each target's ridge regression, on the scale of correlations."""
        variances = local_variance * self.with_target**4
        effects = self.effects(self._penalised(variances, n_lines))
        return self._penalised(KEPT_VARIANCE * variances + (1 - KEPT_VARIANCE) * effects**2, n_lines)

    def effects(self, equations: np.ndarray) -> np.ndarray:
        """Solve the equations, as targets × partners."""
        return np.linalg.solve(equations, self.with_target[:, :, None])[:, :, 0]

    def unexplained(self, effects: np.ndarray) -> np.ndarray:
        """Return y' P y for each target, where P is the inverse of the variance of y under its model."""
        return np.asarray(self.lengths**2 * (1 - (effects * self.with_target).sum(axis=1)).clip(0))

    def _penalised(self, variances: np.ndarray, n_lines: int) -> np.ndarray:
        """Add the penalties of these variances to the partners' correlations, and enough to part identical markers."""
        diagonal = np.arange(self.markers.shape[1])
        equations = self.with_each_other.copy()
        equations[:, diagonal, diagonal] += 1 / (n_lines * variances + 1e-8) + 1e-4
        return equations


@dataclass(frozen=True, eq=False)
class LocalFit:
    """The partners' effects b as targets × panel, each target's effect u on itself, and its residual variance.

    A target that is in the panel helps to predict itself. Taking that effect out, and dividing by one minus it, gives
    exactly the regression on the other markers.
    """

    weights: sparse.csr_array
    own_weights: np.ndarray
    residual_variances: np.ndarray

    @classmethod
    def of(cls, partners: Partners, panel: WhitenedPanel, own: np.ndarray, local_variance: float) -> "LocalFit":
        """Fit the targets of `partners`."""
        n_lines = len(panel.whitener)
        effects = partners.effects(partners.equations(local_variance, n_lines))
        unexplained = partners.unexplained(effects)
        own_weights = np.where(own >= 0, unexplained * panel.effect_variance, 0).clip(0, 0.999)
        weights = effects * partners.lengths[:, None] / panel.lengths[partners.markers]
        starts = np.arange(len(effects) + 1, dtype=np.int32) * effects.shape[1]
        matrix = sparse.csr_array((weights.ravel(), partners.markers.ravel(), starts), (len(own), len(panel.lengths)))
        return cls(matrix, own_weights, unexplained / (1 - own_weights) / n_lines)

    @classmethod
    def joined(cls, fits: list["LocalFit"]) -> "LocalFit":
        """Join the fits of blocks of targets."""
        return cls(
            sparse.vstack([fit.weights for fit in fits], "csr"),
            np.concatenate([fit.own_weights for fit in fits]),
            np.concatenate([fit.residual_variances for fit in fits]),
        )

    def predicted(self, by_kinship: np.ndarray, departures: np.ndarray, own_calls: np.ndarray) -> np.ndarray:
        """Combine g(y) with the departures x - g(X). `own_calls` are the rows of x at the targets' own places."""
        predicted = by_kinship + self.weights @ departures
        if not self.own_weights.any():
            return np.asarray(predicted)
        own = self.own_weights[:, None]
        return np.asarray((predicted - own * own_calls) / (1 - own))


def places_in(panel: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each target's place among the panel's markers, which are in order, or -1."""
    places = np.searchsorted(panel, targets).clip(0, len(panel) - 1)
    return np.where(panel[places] == targets, places, -1)


def novelty(new: np.ndarray, departures: np.ndarray, effect_variance: float) -> np.ndarray:
    """Return the variance of g's error in each new line, in residual variances. It is high without close relatives."""
    return np.asarray(1 + effect_variance * np.einsum("ij,ij->j", new, departures).clip(0))
