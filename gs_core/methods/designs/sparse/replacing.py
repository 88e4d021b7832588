"""Decides how many plots each test gets, by handing a site's plots from one test to another.

The aim is the least sum of the tests' prediction error variances. C is the inverse of the mixed-model equations, and Q
is C H C, where H takes the tests' deviations from their mean. If the precision of a cell changes by d, the sum falls by
w x'Qx, with w = d / (1 + d x'Cx). The vector x has a 1 for the cell's entry and a 1 for its site.
"""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.context import Context
from gs_core.methods.designs.sparse.accuracy import Prior
from gs_core.methods.designs.sparse.dealing import fewest_copies
from gs_core.methods.designs.sparse.testing import FEWEST_TESTS, Testing

# Changes to C and Q are collected, and made this many at a time by one matrix product.
CHANGES_AT_ONCE = 64
MOST_PASSES = 8
# A pass leaves a site once this many of its plots in a row have found no better use.
PATIENCE = 12
# A gain below this is rounding error.
LEAST_GAIN = 1e-7


@dataclass(frozen=True, eq=False)
class _Change:
    """A change to one cell's precision. It takes w uu' from C, and w (uv' + vu') from Q."""

    w: float
    u: np.ndarray
    v: np.ndarray


class _Errors:
    """C and Q under a series of changes.

    Their diagonals and their rows of the sites are always up to date. The rest lacks the changes that are pending.
    """

    def __init__(self, prior: Prior, copies: np.ndarray) -> None:
        self.n_entries = n = len(copies)
        self.C = prior.errors(prior.precision_of(copies))
        deviations = prior.less_test_mean(self.C[:n])[prior.is_test]
        self.Q = deviations.T @ deviations
        self.C_diagonal = self.C.diagonal().copy()
        self.Q_diagonal = self.Q.diagonal().copy()
        self.C_sites = self.C[n:].copy()
        self.Q_sites = self.Q[n:].copy()
        self.w = np.zeros(CHANGES_AT_ONCE)
        self.U = np.zeros((CHANGES_AT_ONCE, len(self.C)))
        self.V = np.zeros_like(self.U)
        self.n_pending = 0

    def gains(self, site: int, steps: np.ndarray, after: _Change | None = None) -> np.ndarray:
        """Give the gain from changing each entry's precision at a site by its step, `after` a change not yet made."""
        n = self.n_entries
        xCx = self.C_diagonal[:n] + 2 * self.C_sites[site, :n] + self.C_diagonal[n + site]
        xQx = self.Q_diagonal[:n] + 2 * self.Q_sites[site, :n] + self.Q_diagonal[n + site]
        if after:
            xu = after.u[:n] + after.u[n + site]
            xv = after.v[:n] + after.v[n + site]
            xCx -= after.w * xu**2
            xQx -= 2 * after.w * xu * xv
        return steps * xQx / np.maximum(1 + steps * xCx, LEAST_GAIN)

    def change(self, entry: int, site: int, step: float) -> _Change:
        """Work out what a step in one cell's precision would do."""
        place = self.n_entries + site
        U = self.U[: self.n_pending]
        V = self.V[: self.n_pending]
        w = self.w[: self.n_pending]
        weighted = w * U[:, entry]
        Cx = self.C[entry] - weighted @ U + self.C_sites[site]
        Qx = self.Q[entry] - weighted @ V - (w * V[:, entry]) @ U + self.Q_sites[site]
        weight = step / (1 + step * (Cx[entry] + Cx[place]))
        return _Change(weight, Cx, Qx - weight * (Qx[entry] + Qx[place]) / 2 * Cx)

    def make(self, change: _Change) -> None:
        """Make a change that was worked out for the present state."""
        n = self.n_entries
        wu = change.w * change.u
        self.C_diagonal -= wu * change.u
        self.Q_diagonal -= 2 * wu * change.v
        self.C_sites -= np.outer(wu[n:], change.u)
        self.Q_sites -= np.outer(wu[n:], change.v) + np.outer(change.v[n:], wu)
        self.w[self.n_pending] = change.w
        self.U[self.n_pending] = change.u
        self.V[self.n_pending] = change.v
        self.n_pending += 1
        if self.n_pending == CHANGES_AT_ONCE:
            WU = self.w[:, None] * self.U
            _subtract_product(self.C, WU, self.U)
            _subtract_product(self.Q, np.vstack([WU, self.V]), np.vstack([self.V, WU]))
            self.n_pending = 0


def _subtract_product(symmetric: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Subtract left' right in place, a few rows at a time, so that no second matrix is made."""
    for start in range(0, len(symmetric), 256):
        symmetric[start : start + 256] -= left[:, start : start + 256].T @ right


class _Replacer:
    """An allocation whose plots change hands, towards one that sows at most `most_sown` entries."""

    def __init__(self, testing: Testing, prior: Prior, copies: np.ndarray, most_sown: int) -> None:
        self.testing = testing
        self.prior = prior
        self.copies = copies
        self.most_sown = most_sown
        self.totals = copies.sum(axis=1)
        self.errors = _Errors(prior, copies)

    def replace_one(self, site: int, is_untried: np.ndarray) -> bool:
        """Give a site's least useful untried plot to the test that gains most by it, if that is better. Tell whether.

        While too many entries are sown, the plot is the only one of its test, and it changes hands even at a loss.
        """
        testing = self.testing
        copies = self.copies[:, site]
        totals = self.totals
        n_too_many = np.count_nonzero(totals) - self.most_sown
        can_give = is_untried & (totals > testing.must_be_sown)
        if n_too_many > 0:
            can_give &= totals == 1
        if not can_give.any() or copies.sum() < FEWEST_TESTS:
            return False
        precisions = self.prior.precision_of(copies)
        steps_down = self.prior.precision_of(np.maximum(copies - 1, 0)) - precisions
        losses = -self.errors.gains(site, steps_down)
        giver = int(np.where(can_give, losses, np.inf).argmin())
        is_untried[giver] = False

        can_take = (
            testing.is_test & testing.may_grow[:, site] & (copies < testing.most_copies) & (totals < testing.seed)
        )
        can_take[giver] = False
        if n_too_many > 0 or (n_too_many == 0 and totals[giver] > 1):
            can_take &= totals > 0
        if not can_take.any():
            return False
        removal = self.errors.change(giver, site, steps_down[giver])
        steps_up = self.prior.precision_of(copies + 1) - precisions
        gains = np.where(can_take, self.errors.gains(site, steps_up, removal), -np.inf)
        taker = int(gains.argmax())
        if n_too_many <= 0 and gains[taker] < losses[giver] + LEAST_GAIN:
            return False
        self.errors.make(removal)
        self.errors.make(self.errors.change(taker, site, steps_up[taker]))
        copies[[giver, taker]] += (-1, 1)
        totals[[giver, taker]] += (-1, 1)
        return True


def replace_plots(
    testing: Testing, prior: Prior, copies: np.ndarray, most_sown: int, most_moves: int, context: Context
) -> None:
    """Improve `copies` in place. The sites take turns, and each offers its least useful plot to all other tests."""
    generator = np.random.default_rng(context.seed)
    replacer = _Replacer(testing, prior, copies, most_sown)
    n_moves = 0
    for _ in range(MOST_PASSES):
        moves_before = n_moves
        is_untried = copies > fewest_copies(testing, copies, generator)
        failures = np.zeros(testing.n_sites, int)
        while n_moves < most_moves and (failures < PATIENCE).any():
            context.progress(n_moves / most_moves)
            for site in np.flatnonzero(failures < PATIENCE).tolist():
                if replacer.replace_one(site, is_untried[:, site]):
                    n_moves += 1
                    failures[site] = 0
                else:
                    failures[site] += 1
        if n_moves == moves_before:
            break
