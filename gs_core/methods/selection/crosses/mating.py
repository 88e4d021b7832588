"""A mating plan: the crosses with the most gain under limits on coancestry and on each parent's use."""

from dataclasses import asdict, dataclass, field, fields
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.selection.crosses.search import Search, Solution

Merit = Literal["usefulness", "mean", "distance"]
MAX_CROSSES = 200
MAX_SECONDS = 3600
FRONTIER_STEPS = 8


@dataclass(frozen=True)
class MatingRules:
    """What a mating plan must keep to, and how long to search for it.

    Without `max_coancestry`, the limit lies halfway between the most diverse plan and the one of most gain.
    A parent is in at most `max_uses` crosses, unless `uses` gives it another limit. `forbidden` lists the partners
    that a parent must not have. The merit `distance` is that of a cross's mean from an optimum.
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
            raise InputError(Message("mating.bad_count", most=MAX_CROSSES))
        if self.max_uses < 1 or min(self.uses.values(), default=0) < 0:
            raise InputError(Message("mating.bad_uses"))
        if not 0 <= self.seconds <= MAX_SECONDS:
            raise InputError(Message("mating.bad_seconds", most=MAX_SECONDS))


@dataclass(frozen=True)
class PlanFigures:
    """The coancestry, mean merit and number of parents of the best plan found under a `limit` on coancestry.

    No plan under that limit gains more than `bound`, and `proved` says that this plan reaches it. The limit and
    the coancestry are None if the parents' kinship is unknown.
    """

    limit: float | None
    coancestry: float | None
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
    notes: tuple[Message, ...]


def allowed_crosses(crosses: pd.DataFrame, parents: pd.Index, rules: MatingRules) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the crosses that the rules allow, and the most crosses that each parent can be in.

    Raises an InputError if the rules name a line that is no parent, or plainly leave too few crosses.
    """
    forbidden = [(parent, partner) for parent, partners in rules.forbidden.items() for partner in partners]
    forbidden += [(partner, parent) for parent, partner in forbidden]
    named = {*rules.uses, *rules.male_sterile, *(parent for parent, _ in forbidden)}
    unknown = sorted(named - set(parents))
    if unknown:
        raise InputError(Message("mating.unknown_parents", lines=unknown))

    max_uses = np.array([rules.uses.get(name, rules.max_uses) for name in parents])
    pairs = crosses[["parent_1", "parent_2"]]
    no_merit = crosses[rules.merit].isna()
    both_sterile = pairs.isin(rules.male_sterile).all(axis=1)
    is_forbidden = pd.MultiIndex.from_frame(pairs).isin(forbidden)
    has_unused_parent = pairs.isin(list(parents[max_uses == 0])).any(axis=1)
    allowed = crosses[~(no_merit | both_sterile | is_forbidden | has_unused_parent)].reset_index(drop=True)
    if len(allowed) < rules.n_crosses:
        counts = [
            Message("mating.in_all", count=len(crosses)),
            Message("mating.without_sd", count=no_merit.sum()),
            Message("mating.both_sterile", count=both_sterile.sum()),
            Message("mating.forbidden", count=is_forbidden.sum()),
            Message("mating.unused_parent", count=has_unused_parent.sum()),
        ]
        raise InputError(
            Message(
                "mating.too_few_allowed",
                n_allowed=len(allowed),
                counts=[part for part in counts if part.arguments["count"]],
                n_crosses=rules.n_crosses,
            )
        )

    n_partners = pd.concat([allowed["parent_1"], allowed["parent_2"]]).value_counts().reindex(parents, fill_value=0)
    max_uses = np.minimum(max_uses, n_partners.to_numpy())
    if max_uses.sum() < 2 * rules.n_crosses:
        raise InputError(Message("mating.too_few_uses", count=max_uses.sum() // 2, n_crosses=rules.n_crosses))
    return allowed, max_uses


def plan_matings(
    crosses: pd.DataFrame, coancestry: pd.DataFrame, rules: MatingRules, direction: float, context: Context
) -> MatingPlan:
    """Choose the crosses with the best mean merit under the rules, and trace gain against coancestry.

    `coancestry` is parents × parents, and `direction` is −1 where less is better. If the coancestries are unknown,
    which NaN stands for, the plan keeps to the other rules and has no frontier.
    """
    parents = coancestry.index
    allowed, max_uses = allowed_crosses(crosses, parents, rules)
    merit = allowed[rules.merit]
    pairs = np.column_stack([parents.get_indexer(allowed[column]) for column in ("parent_1", "parent_2")])
    knows_kinship = bool(coancestry.notna().to_numpy().all())
    if not knows_kinship and rules.max_coancestry is not None:
        raise InputError(Message("mating.limit_needs_kinship"))
    search = Search(pairs, direction * merit.to_numpy(), coancestry.fillna(0).to_numpy(), max_uses, rules.n_crosses)
    unlimited = search.unlimited()
    if unlimited is None:
        raise InputError(Message("mating.infeasible", n_crosses=rules.n_crosses))
    unlimited_gain = float(merit.iloc[unlimited].mean())
    notes = _notes_on_missing_merit(crosses[rules.merit])
    if not knows_kinship:
        n_parents = int(np.count_nonzero(search.uses(unlimited)))
        return MatingPlan(
            crosses=_plan_table(allowed.iloc[unlimited], rules, direction),
            figures=PlanFigures(None, None, unlimited_gain, n_parents, proved=True, bound=unlimited_gain),
            frontier=pd.DataFrame(columns=[figure.name for figure in fields(PlanFigures)], dtype=float),
            unlimited_gain=unlimited_gain,
            notes=(*notes, Message("mating.kinship_unknown")),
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
    return MatingPlan(
        crosses=_plan_table(allowed.iloc[chosen.plan], rules, direction),
        figures=_figures(search, limit, chosen, merit, direction),
        frontier=pd.DataFrame([asdict(row) for row in figures.values()]),
        unlimited_gain=unlimited_gain,
        notes=notes,
    )


def _plan_table(chosen: pd.DataFrame, rules: MatingRules, direction: float) -> pd.DataFrame:
    """List the chosen crosses, the best first, each with its female and male."""
    best_first = chosen.sort_values(rules.merit, ascending=direction < 0, ignore_index=True)
    return _with_sexes(best_first, rules.male_sterile)


def _limit_too_low(search: Search, limit: float, *, proved: bool) -> InputError:
    lowest = np.ceil(1e4 * min(map(search.coancestry, search.plans))) / 1e4
    if proved:
        return InputError(Message("mating.limit_impossible", limit=limit, lowest=lowest))
    return InputError(Message("mating.limit_not_reached", limit=limit, lowest=lowest))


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


def _notes_on_missing_merit(merit: pd.Series) -> tuple[Message, ...]:
    n_missing = int(merit.isna().sum())
    if not n_missing:
        return ()
    return (Message("mating.left_out", n_missing=n_missing, n_crosses=len(merit)),)


def _with_sexes(crosses: pd.DataFrame, male_sterile: tuple[str, ...]) -> pd.DataFrame:
    """Name each cross's female and male. A male-sterile parent is the female, and its cross is not reversible."""
    first = crosses["parent_1"]
    second = crosses["parent_2"]
    is_second_sterile = second.isin(male_sterile)
    female = first.mask(is_second_sterile, second)
    male = second.mask(is_second_sterile, first)
    sexes = pd.DataFrame({"female": female, "male": male, "reversible": ~female.isin(male_sterile)})
    return sexes.join(crosses.drop(columns=["parent_1", "parent_2"]))
