"""The best set of crosses under a limit on coancestry, on arrays.

Swaps find good plans quickly. HiGHS then improves them or proves them best: coancestry is a sum of squares, and each
square is held above its tangents, of which more are added wherever a solution slips under (outer approximation).
A plan is an array of indices into the crosses.
"""

import time
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

# Status codes of scipy's milp.
OPTIMAL = 0
INFEASIBLE = 2
# A plan this close to the bound, as a share of the range of merit, counts as the best.
MERIT_TOLERANCE = 1e-4
# How far u'Ku may exceed its limit, where K has a mean diagonal of 1.
COANCESTRY_TOLERANCE = 1e-7
# The most rounds with fractional crosses, which add tangents cheaply before whole crosses are required.
RELAXED_ROUNDS = 12
MAX_SWAP_PASSES = 10
PENALTIES = (*np.geomspace(0.25, 256, 11), 1e6)


@dataclass(frozen=True, eq=False)
class Solution:
    """The best plan found under a limit, if any. No plan has a mean merit above `bound`, which is −inf if none exists.

    `proved` says that the plan reaches the bound, or that there can be no plan.
    """

    plan: np.ndarray | None
    bound: float
    proved: bool


@dataclass(frozen=True, eq=False)
class _Constraints:
    """Rows of the linear programme: a block of coefficients, or None, for each group of unknowns, and their bounds."""

    blocks: list
    lower: float | np.ndarray
    upper: float

    @property
    def n_rows(self) -> int:
        return next(block for block in self.blocks if block is not None).shape[0]


class Search:
    """Searches for plans of `n_crosses` crosses, and remembers all that it finds. Call `unlimited` first.

    `pairs` is crosses × 2, with the parents of each cross as indices into `K`, their coancestries, and `max_uses`,
    the most crosses that each may be in. Higher `merit` is better.
    """

    def __init__(
        self, pairs: np.ndarray, merit: np.ndarray, K: np.ndarray, max_uses: np.ndarray, n_crosses: int
    ) -> None:
        self.pairs = pairs
        self.max_uses = max_uses
        self.n_crosses = n_crosses
        self.lowest_merit = merit.min()
        self.merit_range = np.ptp(merit) or 1.0
        self.merit = (merit - self.lowest_merit) / self.merit_range

        # A plan's coancestry is u'Ku × unit, where u counts each parent's crosses.
        self_coancestry = K.diagonal().mean() or 1.0
        self.unit = self_coancestry / (2 * n_crosses) ** 2
        self.K = K / self_coancestry

        # u'Ku = diagonal × |u|² + |axes u|². Uses are whole, so the first squares can be bounded exactly.
        eigenvalues, eigenvectors = np.linalg.eigh(self.K)
        self.diagonal = max(eigenvalues[0], 0)
        kept = eigenvalues - self.diagonal > 1e-9
        self.axes = (eigenvectors[:, kept] * np.sqrt(eigenvalues[kept] - self.diagonal)).T
        self.tangent_points = [np.full(len(self.axes), point) for point in (-2.0, -1.0, -0.3, 0.3, 1.0, 2.0)]
        self.plans: list[np.ndarray] = []

    def uses(self, plan: np.ndarray) -> np.ndarray:
        """Count the plan's crosses of each parent."""
        return np.bincount(self.pairs[plan].ravel(), minlength=len(self.K))

    def coancestry(self, plan: np.ndarray) -> float:
        """Return the group coancestry of the plan's parents, weighted by their contributions."""
        uses = self.uses(plan)
        return float(uses @ self.K @ uses * self.unit)

    def unlimited(self) -> np.ndarray | None:
        """Find the best plan whatever its coancestry, or None if the limits on use allow none."""
        counts = sparse.vstack([np.ones((1, len(self.pairs))), self._incidence()])
        lower = np.r_[self.n_crosses, np.zeros_like(self.max_uses)]
        upper = np.r_[self.n_crosses, self.max_uses]
        solved = milp(
            -self.merit,
            constraints=LinearConstraint(counts, lower, upper),
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        if solved.x is None:
            return None
        plan = np.flatnonzero(solved.x > 0.5)
        self.plans.append(plan)
        return plan

    def most_diverse(self) -> np.ndarray:
        """Find a plan of low coancestry by swaps. There may be a more diverse one."""
        for penalties in (PENALTIES, PENALTIES[-1:]):
            self.plans.append(self._improve_by_swaps(self.plans[0], 0, penalties))
        return min(self.plans, key=self.coancestry)

    def best_known(self, limit: float) -> np.ndarray | None:
        """Return the best of the plans found so far whose coancestry is within the limit, if there is one."""
        allowed = [plan for plan in self.plans if self.coancestry(plan) <= limit + COANCESTRY_TOLERANCE * self.unit]
        return max(allowed, key=lambda plan: self.merit[plan].sum(), default=None)

    def best(self, limit: float, seconds: float) -> Solution:
        """Search for the best plan within a limit on coancestry, until it is proved best or the time is up."""
        deadline = time.monotonic() + seconds
        unlimited = self.plans[0]
        bound = self.merit[unlimited].mean()
        self.plans.append(self._improve_by_swaps(unlimited, limit, PENALTIES))
        relaxed_rounds_left = RELAXED_ROUNDS
        while not self._reaches(limit, bound):
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                break
            is_relaxed = relaxed_rounds_left > 0
            solved = self._solve(limit, seconds_left, integer=not is_relaxed)
            if solved.status == INFEASIBLE:
                bound = -np.inf
                break
            lowest_cost = solved.fun if is_relaxed and solved.status == OPTIMAL else solved.mip_dual_bound
            if lowest_cost is not None:
                bound = min(bound, -lowest_cost / self.n_crosses)
            if solved.x is None:
                break

            uses = solved.x[len(self.pairs) : len(self.pairs) + len(self.K)]
            self.tangent_points.append(self.axes @ uses)
            if is_relaxed:
                is_over_limit = uses @ self.K @ uses * self.unit > 1.002 * limit
                relaxed_rounds_left = relaxed_rounds_left - 1 if is_over_limit else 0
            else:
                plan = np.flatnonzero(solved.x[: len(self.pairs)] > 0.5)
                self.plans.append(plan)
                self.plans.append(self._improve_by_swaps(plan, limit, PENALTIES[4:]))
                self.plans.append(self._improve_by_swaps(plan, limit, PENALTIES[-1:]))
        proved = bool(bound == -np.inf) or self._reaches(limit, bound)
        return Solution(self.best_known(limit), self.lowest_merit + self.merit_range * bound, proved)

    def _reaches(self, limit: float, bound: float) -> bool:
        """Whether a known plan within the limit has the mean merit of the bound."""
        plan = self.best_known(limit)
        return plan is not None and bool(self.merit[plan].mean() >= bound - MERIT_TOLERANCE)

    def _incidence(self) -> sparse.csr_array:
        """Return parents × crosses, with 1 where the parent is in the cross."""
        parents = self.pairs.ravel()
        crosses = np.arange(len(self.pairs)).repeat(2)
        return sparse.csr_array((np.ones(self.pairs.size), (parents, crosses)), (len(self.K), len(self.pairs)))

    def _solve(self, limit: float, seconds: float, *, integer: bool) -> OptimizeResult:
        """Solve the linear programme with the tangents so far.

        The groups of unknowns are the crosses x, the parents' uses u, their squares s, the coordinates y = axes u,
        and their squares t. With `integer`, x and u are whole numbers.
        """
        n_pairs = len(self.pairs)
        n_parents = len(self.K)
        n_axes = len(self.axes)
        groups = self._constraints(limit)
        constraints = LinearConstraint(
            sparse.block_array([group.blocks for group in groups], format="csc"),
            np.concatenate([np.broadcast_to(group.lower, group.n_rows) for group in groups]),
            np.concatenate([np.broadcast_to(group.upper, group.n_rows) for group in groups]),
        )
        sizes = [n_pairs, n_parents, n_parents, n_axes, n_axes]
        lower = np.repeat([0, 0, 0, -np.inf, 0], sizes)
        upper = np.r_[np.ones(n_pairs), self.max_uses, np.full(n_parents + 2 * n_axes, np.inf)]
        return milp(
            np.r_[-self.merit, np.zeros(2 * n_parents + 2 * n_axes)],
            constraints=constraints,
            integrality=np.repeat([integer, integer, 0, 0, 0], sizes),
            bounds=Bounds(lower, upper),
            options={"time_limit": seconds, "mip_rel_gap": MERIT_TOLERANCE / 10},
        )

    def _constraints(self, limit: float) -> list[_Constraints]:
        """Build the constraints on the unknowns x, u, s, y and t of `_solve`."""
        each_parent = sparse.eye_array(len(self.K))
        each_axis = sparse.eye_array(len(self.axes))
        sum_of_x = np.ones((1, len(self.pairs)))
        weighted_sum_of_s = np.full((1, len(self.K)), self.diagonal)
        sum_of_t = np.ones((1, len(self.axes)))
        scaled_limit = limit / self.unit + COANCESTRY_TOLERANCE
        groups = [
            # The plan has n_crosses crosses.
            _Constraints([sum_of_x, None, None, None, None], self.n_crosses, self.n_crosses),
            # u counts each parent's crosses.
            _Constraints([self._incidence(), -each_parent, None, None, None], 0, 0),
            # y = axes u.
            _Constraints([None, self.axes, None, -each_axis, None], 0, 0),
            # The coancestry is within the limit.
            _Constraints([None, None, weighted_sum_of_s, None, sum_of_t], -np.inf, scaled_limit),
        ]
        # s lies above the chord of u² between each two whole numbers.
        for k in range(self.max_uses.max()):
            blocks = [None, -(2 * k + 1) * each_parent, each_parent, None, None]
            groups.append(_Constraints(blocks, -k * (k + 1), np.inf))
        # t lies above the tangent of y² at each point.
        for point in self.tangent_points:
            blocks = [None, None, None, sparse.diags_array(-2 * point), each_axis]
            groups.append(_Constraints(blocks, -(point**2), np.inf))
        return groups

    def _improve_by_swaps(self, plan: np.ndarray, limit: float, penalties: tuple[float, ...]) -> np.ndarray:
        """Replace one cross at a time while that helps, under ever higher penalties on coancestry over the limit."""
        plan = plan.copy()
        uses = self.uses(plan)
        first, second = self.pairs.T
        within_cross = self.K[first, first] + self.K[second, second] + 2 * self.K[first, second]
        for penalty in penalties:
            for _ in range(MAX_SWAP_PASSES):
                before = plan.copy()
                for place, cross in enumerate(plan):
                    # Take this cross out, and score every cross as its replacement.
                    uses[self.pairs[cross]] -= 1
                    with_rest = self.K @ uses
                    coancestries = uses @ with_rest + 2 * (with_rest[first] + with_rest[second]) + within_cross
                    excess = np.maximum(coancestries - limit / self.unit, 0)
                    scores = self.merit - penalty * excess / (8 * self.n_crosses)
                    current_score = scores[cross]
                    is_used_up = uses >= self.max_uses
                    scores[is_used_up[first] | is_used_up[second]] = -np.inf
                    scores[plan] = -np.inf
                    if scores.max() > current_score + 1e-7:
                        plan[place] = scores.argmax()
                    uses[self.pairs[plan[place]]] += 1
                if (plan == before).all():
                    break
        return plan
