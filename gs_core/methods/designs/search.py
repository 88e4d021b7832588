"""The search for an efficient design: simulated annealing on the A-criterion itself, by swaps of two plots."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.context import Context
from gs_core.methods.designs.efficiency import ZERO, indicators
from gs_core.methods.devices.threads import threads_for

# Work is counted in matrix elements read, of which a processor manages about a billion a second.
LEAST_WORK = 120_000_000
WORK_PER_SWAP = 1500
MOST_WORK = 1_200_000_000
QUICK_WORK = 30_000_000
# A tiny design needs no more than this for each possible swap.
AMPLE_WORK_PER_SWAP = 200_000
# While a design cools, the number of worse swaps that are accepted, of as many tried as are possible, falls between
# these. They are never more than a small share.
HOT = 20.0
COLD = 1.5
MOST_UPHILL_SHARE = 0.03
N_STAGES = 12
# A small design cools several times over, each time with about this much work for each possible swap.
WORK_PER_SWAP_AND_COOLING = 30_000
# The criterion is the sum of the reciprocal canonical factors. Two copies in one row or column add this to it.
CLOSENESS_WEIGHT = 1.0
# The canonical factor that a disconnected design is taken to have, until swaps have connected it.
RIDGE = 1e-5
CONNECTING_STAGES = 20


@dataclass(frozen=True, eq=False)
class Blocking:
    """What a search has to respect. Each array has a row for every plot.

    `factors` are the blocking factors, by which efficiency is judged. Only plots of one `swap_group` exchange their
    entries, and those of group -1 keep theirs. With `places`, the plots' rows, columns and blocks, the copies of an
    entry are kept out of each other's, and if possible `reach` plots apart.
    """

    factors: list[np.ndarray]
    swap_group: np.ndarray
    places: np.ndarray | None = None
    reach: float = 1.0


def partners_of(groups: np.ndarray) -> np.ndarray:
    """A row for each item that is in a group other than -1: the item, its group's first row, and its group's size."""
    items = np.argsort(groups, kind="stable")
    items = items[groups[items] >= 0]
    first = np.searchsorted(groups[items], groups[items])
    after = np.searchsorted(groups[items], groups[items], side="right")
    return np.column_stack([items, first, after - first])


def levels_of(factors: list[np.ndarray]) -> np.ndarray:
    """Plots × factors: each plot's columns in the factors' `indicators`."""
    return np.sort(indicators(*factors).indices.reshape(-1, len(factors)), axis=1).astype(np.int64)


def loop_generator(rng: np.random.Generator) -> np.ndarray:
    """The state of a random generator for a compiled loop."""
    return rng.integers(2**63, size=1, dtype=np.uint64)


def improve(entries: np.ndarray, blocking: Blocking, context: Context, *, quick: bool) -> np.ndarray:
    """The best arrangement found from these `entries`, which number each plot's from 0.

    It is disconnected only if no swaps were found that connect it.
    """
    partners = partners_of(blocking.swap_group)
    n_swaps = int(partners[:, 2].sum() - len(partners)) // 2
    if n_swaps == 0:
        return entries
    n_levels = sum(len(pd.unique(factor)) for factor in blocking.factors)
    work = LEAST_WORK + WORK_PER_SWAP * len(blocking.factors) ** 2 * n_swaps + 2 * len(partners) * n_levels**2
    work = min(work, AMPLE_WORK_PER_SWAP * n_swaps, QUICK_WORK if quick else MOST_WORK)
    n_coolings = int(np.clip(work // (WORK_PER_SWAP_AND_COOLING * n_swaps), 1, 10))
    cooling = np.geomspace(HOT, COLD, N_STAGES - 1) * min(1 / n_swaps, MOST_UPHILL_SHARE / HOT)
    uphill_shares = np.tile([*cooling, 0], n_coolings)
    with threads_for(n_levels):
        search = _Search(entries, blocking, partners, np.random.default_rng(context.seed))
        if search.connect():
            for stage, uphill_share in enumerate(uphill_shares):
                context.progress(stage / len(uphill_shares))
                search.run(uphill_share, work // len(uphill_shares))
    return search.best


class _Search:
    """A design that is being improved, and the `best` one so far.

    It works on the information matrix of the blocks, which is much smaller than that of the entries.
    """

    def __init__(self, entries: np.ndarray, blocking: Blocking, partners: np.ndarray, rng: np.random.Generator) -> None:
        self.entries = entries.astype(np.int64)
        self.best = self.entries.copy()
        self.blocking = blocking
        self.partners = partners
        self.generator = loop_generator(rng)
        self.copies = np.bincount(entries)
        self.levels = levels_of(blocking.factors)
        self.B = indicators(*blocking.factors)
        self.BB = (self.B.T @ self.B).toarray()
        sizes = self.B.sum(axis=0)
        self.W = self.BB - np.outer(sizes, sizes) / len(entries)
        lengths, directions = np.linalg.eigh(self.W)
        # No design informs on these directions. Adding their projection makes the information matrix invertible.
        aliased = directions[:, lengths < ZERO * len(entries)]
        self.aliased = aliased @ aliased.T
        self.temperature = 1e-3
        self.above_best = 0.0
        self.work_since_inversion = 0

    def connect(self) -> bool:
        """Swap until the design is connected, and return whether it is."""
        for _ in range(CONNECTING_STAGES):
            self._invert(RIDGE)
            # Each canonical factor of zero adds 1 / RIDGE to tr(WM), and 1 / RIDGE² to tr(WP).
            if np.vdot(self.W, self.P) > 0.99 / RIDGE**2 and np.linalg.eigvalsh(self._information())[0] < ZERO:
                self._swap(0.0, 20 * len(self.W) ** 2 + 1000 * len(self.entries), closeness_weight=0.0)
            else:
                self._invert(0.0)
                self.best = self.entries.copy()
                self.above_best = 0.0
                return True
        return False

    def run(self, uphill_share: float, work: int) -> None:
        """Swap for a given amount of work, accepting this share of the swaps tried although they are worse."""
        # Rounding errors gather in the updates. Inverting afresh is left until it adds little to the work.
        if self.work_since_inversion > len(self.W) ** 3:
            self._invert(0.0)
        self._swap(uphill_share, work, 0.0 if self.blocking.places is None else CLOSENESS_WEIGHT)
        self.work_since_inversion += work

    def _information(self) -> np.ndarray:
        """The information matrix of the blocks after the entries, made invertible if the design is connected."""
        n_plots = len(self.entries)
        X = sparse.csr_array((self.copies[self.entries] ** -0.5, (self.entries, np.arange(n_plots))))
        incidence = X @ self.B
        return self.BB - (incidence.T @ incidence).toarray() + self.aliased

    def _invert(self, ridge: float) -> None:
        inverse = np.linalg.inv(self._information() + ridge * self.W)
        self.M = (inverse + inverse.T) / 2
        self.P = self.M @ self.W @ self.M
        self.work_since_inversion = 0

    def _swap(self, uphill_share: float, work: int, closeness_weight: float) -> None:
        from gs_core.methods.designs.swap_loops import anneal

        places = self.blocking.places
        temperature, self.above_best = anneal(
            self.entries,
            self.best,
            np.argsort(self.entries, kind="stable"),
            np.concatenate([[0], self.copies.cumsum()]),
            self.partners,
            self.levels,
            np.zeros((0, 3), np.int64) if places is None else np.ascontiguousarray(places, np.int64),
            closeness_weight,
            float(self.blocking.reach),
            self.M,
            self.P,
            float(uphill_share),
            self.temperature if uphill_share else 0.0,
            self.above_best,
            work,
            self.generator,
        )
        if uphill_share:
            self.temperature = temperature
