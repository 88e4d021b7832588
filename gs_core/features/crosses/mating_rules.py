"""The rules that a mating plan starts with, and those that carry over from one plan to the next.

Male sterility and forbidden partners are facts about the lines themselves. A project remembers them across plans,
as a `MatingRules` of which only those two fields count.
"""

from collections.abc import Callable, Collection

import pandas as pd

from gs_core.features.crosses.result import CrossesResult
from gs_core.methods.selection.crosses.mating import MatingRules, Merit, allowed_crosses

# The most crosses of a parent that has just been given a limit of its own.
DEFAULT_PARENT_LIMIT = 1


def available_merits(predicted: CrossesResult) -> list[Merit]:
    """List what a plan can maximise. Usefulness needs crosses with a standard deviation."""
    return ["usefulness", "mean"] if predicted.n_with_sd else ["mean"]


def propose_rules(predicted: CrossesResult, remembered: MatingRules | None) -> MatingRules:
    """Give the default rules for a plan, with what is `remembered` of these parents.

    The plan takes at most a third of the crosses, and goes by usefulness if more than half of them have one.
    """
    remembered = remembered or MatingRules()
    parents = predicted.parent_names
    n_predicted = len(predicted.crosses)
    forbidden = {
        parent: tuple(partner for partner in parents if partner in remembered.forbidden[parent])
        for parent in parents
        if parent in remembered.forbidden
    }
    return MatingRules(
        n_crosses=max(1, min(MatingRules.n_crosses, n_predicted // 3)),
        merit="usefulness" if predicted.n_with_sd > n_predicted / 2 else "mean",
        male_sterile=tuple(parent for parent in parents if parent in remembered.male_sterile),
        forbidden=forbidden,
    )


def under_names(
    remembered: MatingRules | None, parents: Collection[str], name_now: Callable[[str], str]
) -> MatingRules:
    """Call each remembered line by its name among these `parents`, if it has since been renamed or given an alias."""
    remembered = remembered or MatingRules()
    parent_by_present_name = {name_now(parent): parent for parent in parents}

    def as_parent(line: str) -> str:
        return line if line in parents else parent_by_present_name.get(name_now(line), line)

    forbidden: dict[str, tuple[str, ...]] = {}
    for line, partners in remembered.forbidden.items():
        forbidden[as_parent(line)] = (*forbidden.get(as_parent(line), ()), *map(as_parent, partners))
    return MatingRules(male_sterile=tuple(map(as_parent, remembered.male_sterile)), forbidden=forbidden)


def remember_parents(remembered: MatingRules | None, rules: MatingRules, parents: Collection[str]) -> MatingRules:
    """Update the remembered male sterility and forbidden pairs with the `rules` of a plan among these `parents`.

    The rules replace what was remembered of these parents. What concerns any other line is kept.
    """
    remembered = remembered or MatingRules()
    other_sterile = [line for line in remembered.male_sterile if line not in parents]
    forbidden = dict(rules.forbidden)
    for line, partners in remembered.forbidden.items():
        outside_plan = [partner for partner in partners if line not in parents or partner not in parents]
        if outside_plan:
            forbidden[line] = (*forbidden.get(line, ()), *outside_plan)
    return MatingRules(male_sterile=(*other_sterile, *rules.male_sterile), forbidden=forbidden)


def check_rules(predicted: CrossesResult, rules: MatingRules) -> None:
    """Raise an InputError, without searching, if the rules name unknown parents or leave too few crosses."""
    allowed_crosses(predicted.crosses, pd.Index(predicted.parent_names), rules)
