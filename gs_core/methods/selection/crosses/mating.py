"""A mating plan: the crosses with the most gain under limits on coancestry and on each parent's use."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, counted, listed
from gs_core.methods.selection.crosses.search import Found, Search

MAX_CROSSES, MAX_SECONDS, FRONTIER_STEPS = 200, 3600, 8


@dataclass(frozen=True)
class MatingRules:
    """Without `max_coancestry`, the limit lies halfway between the most diverse plan and the one of most gain.

    `uses` are single parents' own limits, and `forbidden` lists the partners that a parent must not have.
    """

    n_crosses: int = 10
    max_uses: int = 3
    max_coancestry: float | None = None
    merit: Literal["usefulness", "mean"] = "usefulness"
    uses: dict[str, int] = field(default_factory=dict)
    male_sterile: tuple[str, ...] = ()
    forbidden: dict[str, tuple[str, ...]] = field(default_factory=dict)
    seconds: float = 20

    def __post_init__(self) -> None:
        if not 1 <= self.n_crosses <= MAX_CROSSES:
            raise InputError(f"A plan has from 1 to {MAX_CROSSES} crosses.")
        if self.max_uses < 1 or min(self.uses.values(), default=0) < 0:
            raise InputError("Allow the parents at least one cross each. A single parent's own limit may be 0.")
        if not 0 <= self.seconds <= MAX_SECONDS:
            raise InputError(f"The search can last up to {MAX_SECONDS:,} seconds.")


@dataclass(frozen=True, eq=False)
class MatingPlan:
    crosses: pd.DataFrame
    frontier: pd.DataFrame
    summary: dict[str, Any]


def allowed_crosses(crosses: pd.DataFrame, parents: pd.Index, rules: MatingRules) -> tuple[pd.DataFrame, np.ndarray]:
    """With the most crosses that each parent can be in. Refuses rules that plainly leave too few."""
    barred = [(parent, other) for parent, others in rules.forbidden.items() for other in others]
    named = {*rules.uses, *rules.male_sterile, *(name for pair in barred for name in pair)}
    if unknown := sorted(named - set(parents)):
        raise InputError(f"The rules name {listed(unknown)}, which the parents do not include.")
    most, pairs = (
        np.array([rules.uses.get(name, rules.max_uses) for name in parents]),
        crosses[["parent_1", "parent_2"]],
    )
    reasons = {
        "without an SD": crosses[rules.merit].isna(),
        "between male-sterile parents": pairs.isin(rules.male_sterile).all(axis=1),
        "forbidden": pd.MultiIndex.from_frame(pairs).isin([*barred, *(pair[::-1] for pair in barred)]),
        "of a parent that is not to be used": pairs.isin(list(parents[most == 0])).any(axis=1),
    }
    allowed = crosses[~np.any(list(reasons.values()), axis=0)].reset_index(drop=True)
    if len(allowed) < rules.n_crosses:
        lost = "".join(f"; {found.sum():,} {reason}" for reason, found in reasons.items() if found.any())
        raise InputError(
            f"Only {len(allowed):,} of the crosses can be made ({len(crosses):,} in all{lost}), and the plan needs "
            f"{rules.n_crosses:,}. Plan fewer, or choose more parents."
        )
    partners = pd.concat([allowed["parent_1"], allowed["parent_2"]]).value_counts().reindex(parents, fill_value=0)
    most = np.minimum(most, partners.to_numpy())
    if most.sum() < 2 * rules.n_crosses:
        raise InputError(
            f"The limits on the parents' use allow at most {counted(most.sum() // 2, 'cross', 'crosses')}, and the "
            f"plan needs {rules.n_crosses:,}. Raise them, plan fewer crosses, or choose more parents."
        )
    return allowed, most


def plan_matings(
    crosses: pd.DataFrame, coancestry: pd.DataFrame, rules: MatingRules, direction: float, context: Context
) -> MatingPlan:
    """`coancestry` is parents × parents, and `direction` is −1 where less is better."""
    parents, n_given = coancestry.index, len(crosses)
    notes = []
    if lacking := int(crosses[rules.merit].isna().sum()):
        notes.append(
            f"{lacking:,} of the {n_given:,} crosses have no SD and were left out. Plan on the mean to include them."
        )
    crosses, most = allowed_crosses(crosses, parents, rules)
    pairs = np.column_stack([parents.get_indexer(crosses[column]) for column in ("parent_1", "parent_2")])
    search = Search(pairs, direction * crosses[rules.merit].to_numpy(), coancestry.to_numpy(), most, rules.n_crosses)
    if (greediest := search.unlimited()) is None:
        raise InputError(
            f"No {rules.n_crosses:,} crosses keep to the limits on use, the male-sterile parents and the forbidden "
            "pairs together. Allow the fertile parents more crosses, or plan fewer."
        )
    ends = search.coancestry(search.most_diverse()), search.coancestry(greediest)
    limit = float(np.mean(ends)) if rules.max_coancestry is None else rules.max_coancestry
    # Half of the time goes to the frontier, whose plans also give the search for the chosen one a start.
    steps, found = np.unique(np.linspace(*ends, FRONTIER_STEPS + 1)), dict[float, Found]()
    for at, step in enumerate(steps):
        context.progress(at / len(steps) / 2)
        found[step] = search.best(step, rules.seconds / 2 / FRONTIER_STEPS)
    context.progress(0.5)
    found[limit] = chosen = search.best(limit, rules.seconds / 2)
    if chosen.plan is None:
        outcome = "No plan has" if chosen.proved else "In the time allowed, the search found no plan with"
        lowest = np.ceil(1e4 * min(map(search.coancestry, search.plans))) / 1e4
        raise InputError(
            f"{outcome} a coancestry of {limit:g} or less. The lowest found is {lowest:g}. Raise the limit, plan more "
            "crosses, or choose parents that are less alike."
        )

    def figures(step: float) -> dict[str, Any]:
        plan = search.best_known(step)
        assert plan is not None
        gain = float(crosses[rules.merit].iloc[plan].mean())
        return {
            "coancestry": search.coancestry(plan),
            "gain": gain,
            "parents": int(np.count_nonzero(search.uses(plan))),
            "proved": found[step].proved,
            "bound": gain if found[step].proved else float(direction * found[step].bound),
        }

    frontier = pd.DataFrame([{"limit": step, **figures(step)} for step in sorted(found)])
    summary = {"limit": limit, **figures(limit), "unlimited_gain": float(crosses[rules.merit].iloc[greediest].mean())}
    table = crosses.iloc[chosen.plan].sort_values(rules.merit, ascending=direction < 0, ignore_index=True)
    return MatingPlan(_with_sexes(table, rules.male_sterile), frontier, summary | {"notes": notes})


def _with_sexes(crosses: pd.DataFrame, male_sterile: tuple[str, ...]) -> pd.DataFrame:
    first, second = crosses["parent_1"], crosses["parent_2"]
    turned = second.isin(male_sterile)
    female, male = first.mask(turned, second), second.mask(turned, first)
    sexes = pd.DataFrame({"female": female, "male": male, "reversible": ~female.isin(male_sterile)})
    return sexes.join(crosses.drop(columns=["parent_1", "parent_2"]))
