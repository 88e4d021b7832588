"""Changes to a shortlist's rules. Each changes one thing, so that two people can edit the same list at once."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.shortlists.targets import following
from gs_core.methods.selection.shortlist.rules import HOLDING, Goal, Limit, Override, Rules

Aim = Literal["more", "less", "optimum", "hold"]


def offered_aims(rules: Rules) -> list[Aim]:
    """Give the aims that a trait can have. Only some indices can hold a trait unchanged."""
    if rules.method in HOLDING:
        return ["more", "less", "optimum", "hold"]
    return ["more", "less", "optimum"]


def aim_of(rules: Rules, trait: str) -> Aim:
    """Say whether the rules want more of a trait, less of it, a value near an optimum, or no change."""
    return "hold" if trait in rules.held else rules.goal(trait).target.direction


def with_target(rules: Rules, trait: str, target: Target, usual: Target) -> Rules:
    """Set what is wanted of a trait. If that is the project's `usual` target, the trait follows the project again."""
    goal = following(replace(rules.goal(trait), held=False), target)
    return _with_goal(rules, trait, replace(goal, follows_project=target == usual))


def with_aim(rules: Rules, trait: str, aim: Aim, usual: Target, mean: float) -> Rules:
    """Set a trait's aim. An optimum starts at that of the project's `usual` target, or else at the trait's `mean`.

    A held trait keeps its target and weight, which apply again under another index.
    """
    if aim == "hold":
        return _with_goal(rules, trait, replace(rules.goal(trait), held=True))
    if aim == usual.direction:
        return with_target(rules, trait, usual, usual)
    return with_target(rules, trait, Target(aim, float(f"{mean:.3g}") if aim == "optimum" else None), usual)


def with_checks(rules: Rules, checks: Iterable[str]) -> Rules:
    """Choose the checks that take the place of the project's. They count by their predictions, if they have any."""
    return replace(rules, checks=tuple(checks), checks_by_records=False)


def with_weight(rules: Rules, trait: str, weight: float) -> Rules:
    """Set a trait's weight, which some indices read as its desired gain."""
    return _with_goal(rules, trait, replace(rules.goal(trait), weight=weight))


def _with_goal(rules: Rules, trait: str, goal: Goal) -> Rules:
    return replace(rules, goals=rules.goals | {trait: goal})


def with_limit(rules: Rules, trait: str, limit: Limit) -> Rules:
    """Set the limit on one trait."""
    return replace(rules, limits=rules.limits | {trait: limit})


def with_limited_traits(rules: Rules, traits: Iterable[str]) -> Rules:
    """Choose the traits that have a limit. A newly chosen trait starts with a limit that bars nobody."""
    return replace(rules, limits={trait: rules.limit(trait) for trait in traits})


def with_excepted_families(rules: Rules, families: Iterable[str]) -> Rules:
    """Choose the families that have a cap or quota apart. A newly chosen family starts with that of the others."""
    return replace(rules, by_family={family: rules.by_family.get(family, rules.per_family) for family in families})


def with_family_places(rules: Rules, family: str, places: int) -> Rules:
    """Set one family's cap or quota."""
    return replace(rules, by_family=rules.by_family | {family: places})


def with_quotas(rules: Rules, quotas: pd.Series) -> Rules:
    """Fill the list by these quotas, which are by family. Any other family gets no place."""
    by_family = {str(family): int(quota) for family, quota in quotas.items() if quota}
    return replace(rules, family_mode="quota", per_family=0, by_family=by_family)


def with_overrides(rules: Rules, entries: Iterable[str], *, keep: bool, reason: str, actor: str) -> Rules:
    """Force entries onto the list or off it. Raises InputError if the reason is blank."""
    reason = " ".join(reason.split())
    if not reason:
        raise InputError(Message("override.no_reason"))
    return replace(rules, overrides=rules.overrides | dict.fromkeys(entries, Override(keep, reason, actor)))


def without_overrides(rules: Rules, entries: Collection[str]) -> Rules:
    """Leave these entries to the rules again."""
    overrides = {entry: override for entry, override in rules.overrides.items() if entry not in entries}
    return replace(rules, overrides=overrides)


def merged_choice(*, shown: Sequence[str], chosen: Sequence[str], stored: Iterable[str]) -> list[str]:
    """Apply a user's change, from `shown` to `chosen`, to a `stored` choice that somebody else may have changed."""
    kept = [name for name in stored if name in chosen or name not in shown]
    added = [name for name in chosen if name not in shown and name not in kept]
    return kept + added
