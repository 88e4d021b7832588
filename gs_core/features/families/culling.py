"""How the project's culling rules fit one file of plants, and which of them leave no plant."""

from collections.abc import Sequence

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.plants import Plants
from gs_core.domain.spelling import plain_spelling
from gs_core.methods.selection.plants.picking import CullingRule, PickingRules


def traits_to_cull_on(rules: PickingRules, plants: Plants) -> list[str]:
    """The file's traits, each spelled as in its rule if it has one, and then the traits of rules for other files."""
    spelling = {rule.column_in(plants): rule.trait for rule in rules.culling}
    in_file = [spelling.get(column, column) for column in plants.records]
    return list(dict.fromkeys([*in_file, *(rule.trait for rule in rules.culling)]))


def classes_to_bar(rule: CullingRule, plants: Plants) -> list[str]:
    """The classes that a rule bars already, and the others of this file."""
    barred = set(map(plain_spelling, rule.barred))
    in_file = plants.records[rule.column_in(plants)].dropna().unique()
    return sorted({*rule.barred, *(name for name in in_file if plain_spelling(name) not in barred)})


def rule_notes(culling: Sequence[CullingRule], plants: Plants) -> list[Message]:
    """Name every rule, or part of one, that cannot be applied to this file, or that no plant of it breaks."""
    absent = []
    unbroken = []
    notes = []
    for rule in culling:
        column = rule.column_in(plants)
        if column is None:
            absent.append(rule.trait)
            continue
        misfits = _misfit_notes(rule, is_measured=plants.is_measured(column))
        notes += misfits
        applied = rule.as_it_applies(plants)
        if applied and applied.broken_by(plants).any():
            notes += _absent_class_notes(applied, plants) + _crossed_limit_notes(applied)
        elif applied or not misfits:
            unbroken.append(rule.trait)
    if absent:
        notes.append(Message("picking.rule_not_applied", traits=absent))
    if unbroken:
        notes.append(Message("picking.rule_unbroken", traits=unbroken))
    return notes


def _misfit_notes(rule: CullingRule, *, is_measured: bool) -> list[Message]:
    if is_measured and rule.barred:
        return [Message("picking.rule_needs_classes", trait=rule.trait, classes=rule.barred)]
    if not is_measured and rule.has_limits:
        return [Message("picking.rule_needs_numbers", trait=rule.trait)]
    return []


def _absent_class_notes(rule: CullingRule, plants: Plants) -> list[Message]:
    if not rule.barred:
        return []
    in_file = set(map(plain_spelling, plants.records[rule.trait].dropna().unique()))
    absent = [name for name in rule.barred if plain_spelling(name) not in in_file]
    return [Message("picking.classes_absent", trait=rule.trait, classes=absent)] if absent else []


def _crossed_limit_notes(rule: CullingRule) -> list[Message]:
    if rule.least is not None and rule.most is not None and rule.least > rule.most:
        return [Message("picking.limits_cross", trait=rule.trait, least=rule.least, most=rule.most)]
    return []


def rules_that_empty(culling: Sequence[CullingRule], plants: Plants, candidates: pd.Index) -> list[CullingRule]:
    """Find a minimal set of rules that together cull every candidate. It is empty if some candidate passes all.

    The rules must come from `CullingRule.as_it_applies`. `candidates` has the keys of the plants that could be picked.
    """
    passes = {rule: (rule.faults(plants) == "")[candidates] for rule in culling}

    def leave_none(rules: Sequence[CullingRule]) -> bool:
        return bool(rules) and not pd.concat([passes[rule] for rule in rules], axis=1).all(axis=1).any()

    needed = list(passes)
    if candidates.empty or not leave_none(needed):
        return []
    for rule in passes:
        others = [other for other in needed if other != rule]
        if leave_none(others):
            needed = others
    return needed
