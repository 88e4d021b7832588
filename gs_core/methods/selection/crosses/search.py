"""The best set of crosses under a limit on coancestry, on arrays.

Swaps find good plans quickly. HiGHS then improves them or proves them best: coancestry is a sum of squares, and each
square is held above its tangents, of which more are added wherever a solution slips under (outer approximation).
"""

import time
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

OPTIMAL, INFEASIBLE = 0, 2
# As shares of the range of merit, and of the parents' mean coancestry with themselves.
CLOSE_ENOUGH, SLACK = 1e-4, 1e-7
RELAXED_ROUNDS, MOST_PASSES, PENALTIES = 12, 10, (*np.geomspace(0.25, 256, 11), 1e6)


@dataclass(frozen=True, eq=False)
class Found:
    """`plan` indexes the crosses. No plan has a mean merit above `bound`, which is −inf if none can exist."""

    plan: np.ndarray | None
    bound: float
    proved: bool


class Search:
    """`pairs` are crosses × 2, indexing `K`, the parents' coancestries, and `most`, their limits of use."""

    def __init__(self, pairs: np.ndarray, merit: np.ndarray, K: np.ndarray, most: np.ndarray, n_crosses: int) -> None:
        self.pairs, self.most, self.n_crosses = pairs, most, n_crosses
        self.lowest, self.range = merit.min(), np.ptp(merit) or 1.0
        self.merit = (merit - self.lowest) / self.range
        # In these units a plan's coancestry is u'Ku for the parents' uses u, and of the order of the number of crosses.
        self.unit = (K.diagonal().mean() or 1.0) / (2 * n_crosses) ** 2
        self.K = K / (K.diagonal().mean() or 1.0)
        values, vectors = np.linalg.eigh(self.K)
        # Uses are whole, so the squares of a diagonal part can be bounded exactly, which tightens the relaxation.
        self.diagonal = max(values[0], 0)
        kept = values - self.diagonal > 1e-9
        self.axes = (vectors[:, kept] * np.sqrt(values[kept] - self.diagonal)).T
        self.touched = [np.full(len(self.axes), at) for at in (-2.0, -1.0, -0.3, 0.3, 1.0, 2.0)]
        self.plans: list[np.ndarray] = []

    def uses(self, plan: np.ndarray) -> np.ndarray:
        return np.bincount(self.pairs[plan].ravel(), minlength=len(self.K))

    def coancestry(self, plan: np.ndarray) -> float:
        return float(self.uses(plan) @ self.K @ self.uses(plan) * self.unit)

    def unlimited(self) -> np.ndarray | None:
        """The best plan whatever its coancestry, or None if the other rules allow none."""
        counts = sparse.vstack([np.ones((1, len(self.pairs))), self._incidence()])
        rows = LinearConstraint(counts, np.r_[self.n_crosses, 0 * self.most], np.r_[self.n_crosses, self.most])
        solved = milp(-self.merit, constraints=rows, integrality=1, bounds=Bounds(0, 1), options={"mip_rel_gap": 0})
        if solved.x is not None:
            self.plans.append(np.flatnonzero(solved.x > 0.5))
        return self.plans[-1] if solved.x is not None else None

    def most_diverse(self) -> np.ndarray:
        """Found by swaps from the plans so far, so there may be a more diverse one."""
        self.plans += [self._swapped(self.plans[0], 0, penalties) for penalties in (PENALTIES, PENALTIES[-1:])]
        return min(self.plans, key=self.coancestry)

    def best_known(self, limit: float) -> np.ndarray | None:
        allowed = [plan for plan in self.plans if self.coancestry(plan) <= limit + SLACK * self.unit]
        return max(allowed, key=lambda plan: self.merit[plan].sum(), default=None)

    def best(self, limit: float, seconds: float) -> Found:
        """Needs `unlimited` first."""
        deadline, bound = time.monotonic() + seconds, self.merit[self.plans[0]].mean()
        self.plans.append(self._swapped(self.plans[0], limit, PENALTIES))
        relaxed = RELAXED_ROUNDS
        while not self._reaches(limit, bound) and (left := deadline - time.monotonic()) > 0:
            solved = self._solve(limit, left, whole=not relaxed)
            if solved.status == INFEASIBLE:
                bound = -np.inf
                break
            if (lowest := solved.fun if relaxed and solved.status == OPTIMAL else solved.mip_dual_bound) is not None:
                bound = min(bound, -lowest / self.n_crosses)
            if solved.x is None:
                break
            uses = solved.x[len(self.pairs) :][: len(self.K)]
            self.touched.append(self.axes @ uses)
            if relaxed:
                relaxed = relaxed - 1 if uses @ self.K @ uses * self.unit > 1.002 * limit else 0
                continue
            plan = np.flatnonzero(solved.x[: len(self.pairs)] > 0.5)
            self.plans += [plan, self._swapped(plan, limit, PENALTIES[4:]), self._swapped(plan, limit, PENALTIES[-1:])]
        proved = bound == -np.inf or self._reaches(limit, bound)
        return Found(self.best_known(limit), self.lowest + self.range * bound, proved)

    def _reaches(self, limit: float, bound: float) -> bool:
        plan = self.best_known(limit)
        return plan is not None and bool(self.merit[plan].mean() >= bound - CLOSE_ENOUGH)

    def _incidence(self) -> sparse.csr_array:
        places = self.pairs.ravel(), np.arange(len(self.pairs)).repeat(2)
        return sparse.csr_array((np.ones(self.pairs.size), places), (len(self.K), len(self.pairs)))

    def _solve(self, limit: float, seconds: float, *, whole: bool) -> OptimizeResult:
        """The unknowns: crosses x, uses u, their squares s, places y on the axes, and their squares t."""
        n_pairs, n_parents, n_axes = len(self.pairs), len(self.K), len(self.axes)
        parents, axes = sparse.eye_array(n_parents), sparse.eye_array(n_axes)
        sums = np.full((1, n_parents), self.diagonal), np.ones((1, n_axes))
        # Each group of rows, with its lower and upper bound.
        groups: list[tuple[list, float | np.ndarray, float]] = [
            ([np.ones((1, n_pairs)), None, None, None, None], self.n_crosses, self.n_crosses),
            ([self._incidence(), -parents, None, None, None], 0, 0),
            ([None, self.axes, None, -axes, None], 0, 0),
            ([None, None, sums[0], None, sums[1]], -np.inf, limit / self.unit + SLACK),
            *(
                ([None, -(2 * k + 1) * parents, parents, None, None], -k * (k + 1), np.inf)
                for k in range(self.most.max())
            ),
            *(([None, None, None, sparse.diags_array(-2 * y), axes], -(y**2), np.inf) for y in self.touched),
        ]
        heights = [next(part for part in parts if part is not None).shape[0] for parts, *_ in groups]
        low, high = (
            np.concatenate(
                [np.broadcast_to(group[side], height) for group, height in zip(groups, heights, strict=True)]
            )
            for side in (1, 2)
        )
        matrix = sparse.block_array([parts for parts, *_ in groups], format="csc")
        sizes = [n_pairs, n_parents, n_parents, n_axes, n_axes]
        bounds = Bounds(
            np.repeat([0, 0, 0, -np.inf, 0], sizes), np.r_[np.ones(n_pairs), self.most, [np.inf] * sum(sizes[2:])]
        )
        return milp(
            np.r_[-self.merit, np.zeros(sum(sizes[1:]))],
            constraints=LinearConstraint(matrix, low, high),
            integrality=np.repeat([whole, whole, 0, 0, 0], sizes),
            bounds=bounds,
            options={"time_limit": seconds, "mip_rel_gap": CLOSE_ENOUGH / 10},
        )

    def _swapped(self, plan: np.ndarray, limit: float, penalties: tuple[float, ...]) -> np.ndarray:
        """Replaces one cross at a time while that helps, under ever higher penalties on coancestry over the limit."""
        (first, second), plan, uses = self.pairs.T, plan.copy(), self.uses(plan)
        own = self.K[first, first] + self.K[second, second] + 2 * self.K[first, second]
        for penalty in penalties:
            for _ in range(MOST_PASSES):
                before = plan.copy()
                for place, cross in enumerate(plan):
                    uses[self.pairs[cross]] -= 1
                    pull = self.K @ uses
                    excess = np.maximum(uses @ pull + 2 * (pull[first] + pull[second]) + own - limit / self.unit, 0)
                    score, full = self.merit - penalty * excess / (8 * self.n_crosses), uses >= self.most
                    now = score[cross]
                    score[full[first] | full[second]] = score[plan] = -np.inf
                    if score.max() > now + 1e-7:
                        plan[place] = score.argmax()
                    uses[self.pairs[plan[place]]] += 1
                if (plan == before).all():
                    break
        return plan
