"""A mating plan's rules: those that it starts with, and how a project's rules apply to one run's parents.

A project's rules name lines by their present names, and may name lines that are no parents in a given run.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import pandas as pd

from gs_core.features.crosses.result import CrossesResult
from gs_core.methods.selection.crosses.mating import MatingRules, Merit, allowed_crosses

# The most crosses of a parent that has just been given a limit of its own.
DEFAULT_PARENT_LIMIT = 1
# Gives a line's present name, from its name in any version of the data.
NameNow = Callable[[str], str]


def available_merits(predicted: CrossesResult) -> list[Merit]:
    """List what a plan can be ranked on. One trait with an optimum has only the distance from that."""
    if "distance" in predicted.crosses:
        return ["distance"]
    return ["usefulness", "mean"] if predicted.n_with_usefulness else ["mean"]


def default_rules(predicted: CrossesResult) -> MatingRules:
    """Give rules that take at most a third of the crosses, and go by usefulness if more than half of them have one."""
    n_predicted = len(predicted.crosses)
    rules = MatingRules(
        n_crosses=max(1, min(MatingRules.n_crosses, n_predicted // 3)),
        merit="usefulness" if predicted.n_with_usefulness > n_predicted / 2 else "mean",
    )
    return suited_to(predicted, rules)


def suited_to(predicted: CrossesResult, rules: MatingRules) -> MatingRules:
    """Replace a merit that these crosses lack, and drop the limit on coancestry if that is unknown."""
    merits = available_merits(predicted)
    if rules.merit not in merits:
        rules = replace(rules, merit=merits[0])
    return rules if predicted.knows_kinship else replace(rules, max_coancestry=None)


def renamed(rules: MatingRules, name_of: Callable[[str], str]) -> MatingRules:
    """Call each line of the rules by another name. Lines that get the same name share their rules."""
    forbidden: dict[str, tuple[str, ...]] = {}
    for line, partners in rules.forbidden.items():
        forbidden[name_of(line)] = _unique([*forbidden.get(name_of(line), ()), *map(name_of, partners)])
    uses: dict[str, int] = {}
    for line, limit in rules.uses.items():
        uses[name_of(line)] = min(limit, uses.get(name_of(line), limit))
    return replace(rules, uses=uses, male_sterile=_unique(map(name_of, rules.male_sterile)), forbidden=forbidden)


def among_parents(rules: MatingRules, parents: Collection[str], name_now: NameNow = str) -> MatingRules:
    """Keep what the rules say of these parents, under the names that those have in their run."""
    name_in_run = {name_now(parent): parent for parent in parents}
    rules = renamed(rules, lambda line: line if line in parents else name_in_run.get(name_now(line), line))
    forbidden = {
        parent: tuple(partner for partner in parents if partner in rules.forbidden[parent])
        for parent in parents
        if parent in rules.forbidden
    }
    return replace(
        rules,
        uses={parent: rules.uses[parent] for parent in parents if parent in rules.uses},
        male_sterile=tuple(parent for parent in parents if parent in rules.male_sterile),
        forbidden={parent: partners for parent, partners in forbidden.items() if partners},
    )


def with_edit(project_rules: MatingRules, edited: MatingRules, parents: Collection[str]) -> MatingRules:
    """Take the `edited` rules for these parents, and keep all that the project's rules say of any other line."""
    other_sterile = [line for line in project_rules.male_sterile if line not in parents]
    other_uses = {line: limit for line, limit in project_rules.uses.items() if line not in parents}
    forbidden = {line: partners for line, partners in edited.forbidden.items() if partners}
    for line, partners in project_rules.forbidden.items():
        outside_run = [partner for partner in partners if line not in parents or partner not in parents]
        if outside_run:
            forbidden[line] = (*forbidden.get(line, ()), *outside_run)
    return replace(
        edited, uses=other_uses | edited.uses, male_sterile=(*other_sterile, *edited.male_sterile), forbidden=forbidden
    )


def are_same_rules(first: MatingRules, second: MatingRules, name_now: NameNow = str) -> bool:
    """Whether two sets of rules allow the same plans and rank them alike. The time to search plays no part."""
    return _essence(renamed(first, name_now)) == _essence(renamed(second, name_now))


def _essence(rules: MatingRules) -> tuple:
    pairs = {frozenset((line, partner)) for line, partners in rules.forbidden.items() for partner in partners}
    uses = {line: limit for line, limit in rules.uses.items() if limit != rules.max_uses}
    return rules.n_crosses, rules.max_uses, rules.max_coancestry, rules.merit, uses, set(rules.male_sterile), pairs


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def check_rules(predicted: CrossesResult, rules: MatingRules) -> None:
    """Raise an InputError, without searching, if the rules name unknown parents or leave too few crosses."""
    allowed_crosses(predicted.crosses, pd.Index(predicted.parent_names), rules)
