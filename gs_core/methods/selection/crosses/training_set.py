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

# So wide a prior makes the mean a fixed effect to five digits, and still leaves the others to the sums.
MEAN_VARIANCE = 1e5
HELD_BACK, MOST_PASSES = 64, 5


@dataclass(frozen=True, eq=False)
class Design:
    """`start` is the CDmean that the records at hand give."""

    V: np.ndarray
    H: np.ndarray
    ratio: float
    start: float

    @classmethod
    def of(cls, G: np.ndarray, n_known: int, ratio: float) -> "Design":
        """The first `n_known` lines of G have a record, and the rest are the candidates."""
        known, new, wide = slice(n_known), slice(n_known, None), MEAN_VARIANCE * G.diagonal().mean(dtype=float)
        W = G[new].astype(float)
        centre = W.mean(axis=0)
        spread = G.diagonal()[new] - 2 * centre[new] + centre[new].mean()
        if not (differs := spread > 1e-5 * G.diagonal().mean()).any():
            raise InputError("The candidates all have the same genotype, so there is nothing to choose between.")
        V = W[:, new] + wide
        W -= centre
        W *= (differs / np.sqrt(np.where(differs, spread, 1) * differs.sum()))[:, None]
        if not n_known:
            return cls(V, W.T @ W, ratio, 0.0)
        records = G[known, known].astype(float) + wide
        records[np.diag_indices(n_known)] += ratio
        factor = cholesky(records, lower=True, overwrite_a=True)
        values, deviations = (
            solve_triangular(factor, part, lower=True) for part in (G[known, new].astype(float) + wide, W[:, known].T)
        )
        V -= values.T @ values
        W = W[:, new] - deviations.T @ values
        return cls(V, W.T @ W, ratio, float(np.sum(deviations**2)))

    def curve(self, lines: np.ndarray) -> np.ndarray:
        """CDmean with the first line, the first two, and so on."""
        among = np.ix_(lines, lines)
        factor = cholesky(self.V[among] + self.ratio * np.eye(len(lines)), lower=True)
        half = solve_triangular(factor, self.H[among], lower=True)
        return self.start + np.cumsum(solve_triangular(factor, half.T, lower=True).diagonal())

    def choose(self, size: int, context: Context) -> np.ndarray:
        """Adds the best line in turn, then exchanges lines while that helps. The most telling line comes first."""
        state = _Conditioned(self.V, self.H)
        chosen = state.add_best(size, self.ratio, context.part(0, 0.3))
        for done in range(MOST_PASSES if size < len(self.V) and (size > 1 or self.start) else 0):
            before = chosen.copy()
            for place, line in enumerate(before):
                context.progress(0.3 + 0.7 * (done + place / size) / MOST_PASSES)
                chosen[place] = state.exchange(line, chosen, self.ratio)
            if (chosen == before).all():
                break
        among = np.ix_(chosen, chosen)
        return chosen[_Conditioned(self.V[among], self.H[among]).add_best(size, self.ratio, Context())]


class _Conditioned:
    """V and H as records come and go. Updates wait in a batch, because a pass over the matrices costs most."""

    def __init__(self, V: np.ndarray, H: np.ndarray) -> None:
        self.V, self.H = V.copy(), H.copy()
        self.diagonals = np.array([V.diagonal(), H.diagonal()])
        self.waiting, self.n_waiting = np.empty((3, HELD_BACK, len(V))), 0

    def _update(self, line: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """The vectors by which V loses b v' and H loses b h' + h b', and the diagonals after that."""
        bs, vs, hs = self.waiting[:, : self.n_waiting]
        v = self.V[line] - bs[:, line] @ vs
        b, h = v / (v[line] + noise), self.H[line] - bs[:, line] @ hs - hs[:, line] @ bs
        h -= h[line] / 2 * b
        return np.array([b, v, h]), self.diagonals - [b * v, 2 * b * h]

    def _record(self, line: int, noise: float) -> None:
        self.waiting[:, self.n_waiting], self.diagonals = self._update(line, noise)
        self.n_waiting = (self.n_waiting + 1) % HELD_BACK
        if not self.n_waiting:
            bs, vs, hs = self.waiting
            self.V -= bs.T @ vs
            self.H -= np.vstack([bs, hs]).T @ np.vstack([hs, bs])

    def add_best(self, size: int, ratio: float, context: Context) -> np.ndarray:
        chosen = np.empty(size, int)
        for place in range(size):
            context.progress(place / size)
            gains = self.diagonals[1] / (self.diagonals[0] + ratio)
            gains[chosen[:place]] = -np.inf
            chosen[place] = gains.argmax()
            self._record(chosen[place], ratio)
        return chosen

    def exchange(self, line: int, chosen: np.ndarray, ratio: float) -> int:
        """The line that takes this one's place, which may be itself."""
        variances, squares = self._update(line, -ratio)[1]
        gains = squares / (variances + ratio)
        own, gains[chosen] = gains[line], -np.inf
        if gains.max() <= own + 1e-9:
            return line
        # In this order, the mean never loses its last record.
        self._record(best := int(gains.argmax()), ratio)
        self._record(line, -ratio)
        return best
