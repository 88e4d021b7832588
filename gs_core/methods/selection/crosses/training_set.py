"""The candidates to phenotype so that all candidates are predicted most reliably: CDmean (Rincent et al. 2012).

The model is y = mean + g + e with var(g) = G and var(e) = ratio × I. A candidate's CD is the reliability of its
deviation from the candidates' mean. V is the covariance of mean + g among the candidates, given the records so far.
H is W'W for W, the covariance of the standardised deviations with those values, over the root of their number.
A record of line i then adds H_ii / (V_ii + ratio) to CDmean, and taking it away again is a record with −ratio.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

# The prior variance of the mean, relative to the genetic variance. It makes the mean a fixed effect to five digits,
# and leaves enough of a float's digits for the rest of the arithmetic.
MEAN_VARIANCE = 1e5
BATCH_SIZE = 64
MAX_EXCHANGE_PASSES = 5


@dataclass(frozen=True, eq=False)
class Design:
    """The choice of a training set, with V, H and ratio as defined above. `start` is CDmean with no new record."""

    V: np.ndarray
    H: np.ndarray
    ratio: float
    start: float

    @classmethod
    def of(cls, G: np.ndarray, n_known: int, ratio: float) -> "Design":
        """Set up the choice. The first `n_known` lines of G have a record, and the rest are the candidates."""
        known = slice(n_known)
        new = slice(n_known, None)
        mean_variance = MEAN_VARIANCE * G.diagonal().mean(dtype=float)
        W = G[new].astype(float)
        with_mean = W.mean(axis=0)
        deviation_variances = G.diagonal()[new] - 2 * with_mean[new] + with_mean[new].mean()
        differs = deviation_variances > 1e-5 * G.diagonal().mean()
        if not differs.any():
            raise InputError(Message("training_set.identical_candidates"))
        V = W[:, new] + mean_variance
        W -= with_mean
        # A candidate that does not differ from the mean has no CD, and gets the weight 0.
        scales = np.zeros(len(W))
        scales[differs] = 1 / np.sqrt(deviation_variances[differs] * differs.sum())
        W *= scales[:, None]
        if not n_known:
            return cls(V, W.T @ W, ratio, 0.0)

        # Condition V and W on the records at hand.
        record_covariance = G[known, known].astype(float) + mean_variance
        record_covariance[np.diag_indices(n_known)] += ratio
        factor = cholesky(record_covariance, lower=True, overwrite_a=True)
        values = solve_triangular(factor, G[known, new].astype(float) + mean_variance, lower=True)
        deviations = solve_triangular(factor, W[:, known].T, lower=True)
        V -= values.T @ values
        W = W[:, new] - deviations.T @ values
        return cls(V, W.T @ W, ratio, float(np.sum(deviations**2)))

    def curve(self, lines: np.ndarray) -> np.ndarray:
        """Return CDmean with a record of the first of these candidates, of the first two, and so on."""
        among = np.ix_(lines, lines)
        factor = cholesky(self.V[among] + self.ratio * np.eye(len(lines)), lower=True)
        half = solve_triangular(factor, self.H[among], lower=True)
        return self.start + np.cumsum(solve_triangular(factor, half.T, lower=True).diagonal())

    def choose(self, size: int, context: Context) -> np.ndarray:
        """Choose `size` candidates, the most informative first.

        The best line is added in turn, and then lines are exchanged while that raises CDmean.
        """
        state = _Conditioned(self.V, self.H)
        chosen = state.add_best(size, self.ratio, context.part(0, 0.3))
        # An exchange needs a candidate to spare, and another record to estimate the mean from.
        if size < len(self.V) and (size > 1 or self.start):
            for passes_done in range(MAX_EXCHANGE_PASSES):
                before = chosen.copy()
                for place, line in enumerate(before):
                    context.progress(0.3 + 0.7 * (passes_done + place / size) / MAX_EXCHANGE_PASSES)
                    chosen[place] = state.exchange(line, chosen, self.ratio)
                if (chosen == before).all():
                    break
        among = np.ix_(chosen, chosen)
        order = _Conditioned(self.V[among], self.H[among]).add_best(size, self.ratio, Context())
        return chosen[order]


class _Conditioned:
    """V and H as records are added and removed.

    Their diagonals are always current. The other updates wait in a batch, because a pass over the matrices costs most.
    """

    def __init__(self, V: np.ndarray, H: np.ndarray) -> None:
        self.V = V.copy()
        self.H = H.copy()
        self.diagonals = np.array([V.diagonal(), H.diagonal()])
        self.waiting = np.empty((3, BATCH_SIZE, len(V)))
        self.n_waiting = 0

    def _update(self, line: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """Work out what a record of the line would change, without making the change.

        Returns the vectors b, v and h, by which V loses b v' and H loses b h' + h b', and the diagonals after that.
        """
        bs, vs, hs = self.waiting[:, : self.n_waiting]
        v = self.V[line] - bs[:, line] @ vs
        b = v / (v[line] + noise)
        h = self.H[line] - bs[:, line] @ hs - hs[:, line] @ bs
        h -= h[line] / 2 * b
        return np.array([b, v, h]), self.diagonals - [b * v, 2 * b * h]

    def _record(self, line: int, noise: float) -> None:
        """Add a record of the line with this error variance. A negative variance removes one."""
        vectors, self.diagonals = self._update(line, noise)
        self.waiting[:, self.n_waiting] = vectors
        self.n_waiting += 1
        if self.n_waiting == BATCH_SIZE:
            bs, vs, hs = self.waiting
            self.V -= bs.T @ vs
            self.H -= np.vstack([bs, hs]).T @ np.vstack([hs, bs])
            self.n_waiting = 0

    def add_best(self, size: int, ratio: float, context: Context) -> np.ndarray:
        """Record `size` lines, each time the one that adds most to CDmean, and return them in that order."""
        chosen = np.empty(size, int)
        for place in range(size):
            context.progress(place / size)
            V_diagonal, H_diagonal = self.diagonals
            gains = H_diagonal / (V_diagonal + ratio)
            gains[chosen[:place]] = -np.inf
            chosen[place] = gains.argmax()
            self._record(chosen[place], ratio)
        return chosen

    def exchange(self, line: int, chosen: np.ndarray, ratio: float) -> int:
        """Replace a chosen line by a better one if there is any, and return the line that now has its place."""
        _, (V_diagonal, H_diagonal) = self._update(line, -ratio)
        gains = H_diagonal / (V_diagonal + ratio)
        current_gain = gains[line]
        gains[chosen] = -np.inf
        if gains.max() <= current_gain + 1e-9:
            return line
        best = int(gains.argmax())
        # In this order, the mean never loses its last record.
        self._record(best, ratio)
        self._record(line, -ratio)
        return best
