"""Converts what a shortlist's rules state on the scale of one run's values to the scale of its successor's."""

import math
from dataclasses import dataclass, replace

from gs_core.features.shortlists.identities import unit_factor_since
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column
from gs_core.features.shortlists.values import adjustment_of, environment_mean, values_of
from gs_core.methods.selection.shortlist.rules import Rules
from gs_core.methods.trials.transformation import Transformation


@dataclass(frozen=True)
class UnitChange:
    """The multiplication of a trait's records by `factor`, as it shows in values that have a `transformation`."""

    factor: float
    transformation: Transformation

    def of_level(self, level: float) -> float:
        """Transform a level back, convert it, and transform it again. A negative level keeps its sign."""
        if self.transformation == "log":
            # This is log(1 + factor * (exp(size) - 1)), in a form that does not overflow.
            size = abs(level)
            return math.copysign(size + math.log(self.factor + (1 - self.factor) * math.exp(-size)), level)
        return level * self.slope_at(level)

    def slope_at(self, level: float) -> float:
        """Give the factor for small differences near a level. Only with the logarithm does it depend on the level."""
        if self.transformation == "log":
            return self.factor / (self.factor + (1 - self.factor) * math.exp(-abs(level)))
        return math.sqrt(self.factor) if self.transformation == "sqrt" else self.factor


def rescaled(rules: Rules, old: Column, new: Column, library: Library) -> Rules:
    """Convert a column's limit, its optimum, and a weight or gain per unit, to the same column of a later run.

    Weights and deviations are converted by the slope at the trait's mean. Deviations also gain their environment's
    mean, if that environment has since been tested.
    """
    adjustment = adjustment_of(old, library)
    factor = unit_factor_since(old, library) * adjustment_of(new, library).factor / adjustment.factor
    are_deviations = bool(old.environment) and environment_mean(old, library) is None
    mean_gained = (environment_mean(new, library) or 0.0) if are_deviations else 0.0
    if factor == 1 and mean_gained == 0:
        return rules
    change = UnitChange(factor, adjustment.transformation)
    with_mean = replace(old, environment="") if are_deviations else old
    slope = change.slope_at(values_of(with_mean, library).table["value"].mean())

    def converted(level: float | None) -> float | None:
        if level is None:
            return None
        exact = level * slope + mean_gained if are_deviations else change.of_level(level)
        return float(f"{exact:.12g}")

    label = old.label
    goal = rules.goal(label)
    weight = goal.weight
    if rules.per_unit:
        weight = weight * slope if rules.states_gains else weight / slope
    goals = rules.goals | {label: replace(goal, weight=weight, optimum=converted(goal.optimum))}
    limits = dict(rules.limits)
    if label in limits and not limits[label].of_checks:
        limits[label] = replace(limits[label], least=converted(limits[label].least), most=converted(limits[label].most))
    return replace(rules, goals=goals, limits=limits)
