"""How the traits of a prediction of crosses follow the targets that the project states for them."""

import math
from collections.abc import Callable
from dataclasses import replace

from gs_core.domain.traits import Direction, Target
from gs_core.features.crosses.list_column import ListColumn
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.prediction import Adjustment

# Gives the project's target for a trait, or None if the user has stated none.
StatedTarget = Callable[[str], Target | None]


def signed(weight: float, direction: Direction) -> float:
    """Give a weight the sign of a direction. The weight of an optimum is positive."""
    return -abs(weight) if direction == "less" else abs(weight)


def following_targets(spec: CrossesSpec, stated: StatedTarget) -> CrossesSpec:
    """Give the spec under the stated targets. It stays equal if it agrees with them.

    In an index, a weight may go against its trait's direction on purpose. So its sign is set anew only when that
    direction changes.
    """
    if spec.columns:
        return _columns_following(spec, stated)
    weights = dict(spec.weights)
    directions = dict(spec.directions)
    optima = dict(spec.training.optima)
    for trait, weight in spec.weights.items():
        target = stated(trait)
        if target is None:
            continue
        before = spec.direction_of(trait)
        if target.optimum is None and before is None:
            continue
        if target.optimum is None:
            optima.pop(trait, None)
        else:
            optima[trait] = target.optimum
        if target.direction != before:
            weights[trait] = signed(weight, target.direction)
            directions[trait] = target.direction
    if weights == spec.weights and optima == spec.training.optima:
        return spec
    return replace(spec, weights=weights, directions=directions, training=replace(spec.training, optima=optima))


def _columns_following(spec: CrossesSpec, stated: StatedTarget) -> CrossesSpec:
    """Give the stated target to each of a shortlist's columns that follows the project."""
    weights = dict(spec.weights)
    columns = []
    for column in spec.columns:
        target = _target_now(column, stated)
        if target.direction != column.target.direction:
            weights[column.label] = signed(weights[column.label], target.direction)
        columns.append(replace(column, target=target))
    return replace(spec, weights=weights, columns=tuple(columns))


def _target_now(column: ListColumn, stated: StatedTarget) -> Target:
    """Give a column's target on its fitted scale. One that differs only by rounding stays as it is."""
    target = stated(column.trait) if column.follows_project else None
    if target is None:
        return column.target
    fitted = column.training.adjustments.get(column.trait, Adjustment()).fitted_target(target, column.trait)
    if fitted.optimum is None or column.target.optimum is None:
        return fitted
    return column.target if math.isclose(fitted.optimum, column.target.optimum, abs_tol=1e-9) else fitted
