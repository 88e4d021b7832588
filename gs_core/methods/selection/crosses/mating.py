"""A mating plan: the crosses with the most gain under limits on coancestry and on each parent's use."""

from dataclasses import asdict, dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, counted, listed
from gs_core.methods.selection.crosses.search import Search, Solution

Merit = Literal["usefulness", "mean"]
MAX_CROSSES = 200
MAX_SECONDS = 3600
FRONTIER_STEPS = 8


@dataclass(frozen=True)
class MatingRules:
    """What a mating plan must keep to, and how long to search for it.

    Without `max_coancestry`, the limit lies halfway between the most diverse plan and the one of most gain.
    A parent is in at most `max_uses` crosses, unless `uses` gives it another limit. `forbidden` lists the partners
    that a parent must not have.
    """

    n_crosses: int = 10
    max_uses: int = 3
    max_coancestry: float | None = None
    merit: Merit = "usefulness"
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


@dataclass(frozen=True)
class PlanFigures:
    """The coancestry, mean merit and number of parents of the best plan found under a `limit` on coancestry.

    No plan under that limit gains more than `bound`, and `proved` says that this plan reaches it.
    """

    limit: float
    coancestry: float
    gain: float
    parents: int
    proved: bool
    bound: float


@dataclass(frozen=True, eq=False)
class MatingPlan:
    """The chosen `crosses`, best first, with their `figures`. `frontier` has such figures for a range of limits."""

    crosses: pd.DataFrame
    figures: PlanFigures
    frontier: pd.DataFrame
    unlimited_gain: float
    notes: tuple[str, ...]


def allowed_crosses(crosses: pd.DataFrame, parents: pd.Index, rules: MatingRules) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the crosses that the rules allow, and the most crosses that each parent can be in.

    Raises an InputError if the rules name a line that is no parent, or plainly leave too few crosses.
    """
    forbidden = [(parent, partner) for parent, partners in rules.forbidden.items() for partner in partners]
    forbidden += [(partner, parent) for parent, partner in forbidden]
    named = {*rules.uses, *rules.male_sterile, *(parent for parent, _ in forbidden)}
    unknown = sorted(named - set(parents))
    if unknown:
        raise InputError(f"The rules name {listed(unknown)}, which the parents do not include.")

    max_uses = np.array([rules.uses.get(name, rules.max_uses) for name in parents])
    pairs = crosses[["parent_1", "parent_2"]]
    excluded = {
        "without an SD": crosses[rules.merit].isna(),
        "between male-sterile parents": pairs.isin(rules.male_sterile).all(axis=1),
        "forbidden": pd.MultiIndex.from_frame(pairs).isin(forbidden),
        "of a parent that is not to be used": pairs.isin(list(parents[max_uses == 0])).any(axis=1),
    }
    allowed = crosses[~np.any(list(excluded.values()), axis=0)].reset_index(drop=True)
    if len(allowed) < rules.n_crosses:
        lost = "".join(f"; {rows.sum():,} {reason}" for reason, rows in excluded.items() if rows.any())
        raise InputError(
            f"Only {len(allowed):,} of the crosses can be made ({len(crosses):,} in all{lost}), and the plan needs "
            f"{rules.n_crosses:,}. Plan fewer, or choose more parents."
        )

    n_partners = pd.concat([allowed["parent_1"], allowed["parent_2"]]).value_counts().reindex(parents, fill_value=0)
    max_uses = np.minimum(max_uses, n_partners.to_numpy())
    if max_uses.sum() < 2 * rules.n_crosses:
        raise InputError(
            f"The limits on the parents' use allow at most {counted(max_uses.sum() // 2, 'cross', 'crosses')}, and "
            f"the plan needs {rules.n_crosses:,}. Raise them, plan fewer crosses, or choose more parents."
        )
    return allowed, max_uses


def plan_matings(
    crosses: pd.DataFrame, coancestry: pd.DataFrame, rules: MatingRules, direction: float, context: Context
) -> MatingPlan:
    """Choose the crosses with the best mean merit under the rules, and trace gain against coancestry.

    `coancestry` is parents × parents, and `direction` is −1 where less is better.
    """
    parents = coancestry.index
    allowed, max_uses = allowed_crosses(crosses, parents, rules)
    merit = allowed[rules.merit]
    pairs = np.column_stack([parents.get_indexer(allowed[column]) for column in ("parent_1", "parent_2")])
    search = Search(pairs, direction * merit.to_numpy(), coancestry.to_numpy(), max_uses, rules.n_crosses)
    unlimited = search.unlimited()
    if unlimited is None:
        raise InputError(
            f"No {rules.n_crosses:,} crosses keep to the limits on use, the male-sterile parents and the forbidden "
            "pairs together. Allow the fertile parents more crosses, or plan fewer."
        )
    lowest = search.coancestry(search.most_diverse())
    highest = search.coancestry(unlimited)
    limit = (lowest + highest) / 2 if rules.max_coancestry is None else rules.max_coancestry

    # Half of the time goes to the frontier, whose plans also give the search for the chosen one a start.
    steps = np.unique(np.linspace(lowest, highest, FRONTIER_STEPS + 1))
    solutions: dict[float, Solution] = {}
    for number, step in enumerate(steps):
        context.progress(number / len(steps) / 2)
        solutions[step] = search.best(step, rules.seconds / 2 / FRONTIER_STEPS)
    context.progress(0.5)
    chosen = search.best(limit, rules.seconds / 2)
    if chosen.plan is None:
        raise _limit_too_low(search, limit, proved=chosen.proved)
    solutions[limit] = chosen

    figures = {step: _figures(search, step, solutions[step], merit, direction) for step in sorted(solutions)}
    best_first = allowed.iloc[chosen.plan].sort_values(rules.merit, ascending=direction < 0, ignore_index=True)
    return MatingPlan(
        crosses=_with_sexes(best_first, rules.male_sterile),
        figures=_figures(search, limit, chosen, merit, direction),
        frontier=pd.DataFrame([asdict(row) for row in figures.values()]),
        unlimited_gain=float(merit.iloc[unlimited].mean()),
        notes=_notes_on_missing_merit(crosses[rules.merit]),
    )


def _limit_too_low(search: Search, limit: float, *, proved: bool) -> InputError:
    finding = "No plan has" if proved else "In the time allowed, the search found no plan with"
    lowest = np.ceil(1e4 * min(map(search.coancestry, search.plans))) / 1e4
    return InputError(
        f"{finding} a coancestry of {limit:g} or less. The lowest found is {lowest:g}. Raise the limit, plan more "
        "crosses, or choose parents that are less alike."
    )


def _figures(search: Search, limit: float, solution: Solution, merit: pd.Series, direction: float) -> PlanFigures:
    """Describe the best plan known under the limit, which a later search may have found after `solution`."""
    plan = search.best_known(limit)
    assert plan is not None
    gain = float(merit.iloc[plan].mean())
    return PlanFigures(
        limit=limit,
        coancestry=search.coancestry(plan),
        gain=gain,
        parents=int(np.count_nonzero(search.uses(plan))),
        proved=solution.proved,
        bound=gain if solution.proved else float(direction * solution.bound),
    )


def _notes_on_missing_merit(merit: pd.Series) -> tuple[str, ...]:
    n_missing = int(merit.isna().sum())
    if not n_missing:
        return ()
    return (
        f"{n_missing:,} of the {len(merit):,} crosses have no SD and were left out. Plan on the mean to include them.",
    )


def _with_sexes(crosses: pd.DataFrame, male_sterile: tuple[str, ...]) -> pd.DataFrame:
    """Name each cross's female and male. A male-sterile parent is the female, and its cross is not reversible."""
    first = crosses["parent_1"]
    second = crosses["parent_2"]
    is_second_sterile = second.isin(male_sterile)
    female = first.mask(is_second_sterile, second)
    male = second.mask(is_second_sterile, first)
    sexes = pd.DataFrame({"female": female, "male": male, "reversible": ~female.isin(male_sterile)})
    return sexes.join(crosses.drop(columns=["parent_1", "parent_2"]))
