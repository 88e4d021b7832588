"""Keeps an index and its optima the same when a trait is given in another unit, or under another name."""

import math
from dataclasses import replace

from gs_core.domain.traits import Target
from gs_core.features.crosses.list_column import ListColumn
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import Facts, carried_adjustment
from gs_core.features.prediction import Adjustment, PredictionSpec


def in_present_terms(spec: CrossesSpec, facts: Facts) -> CrossesSpec:
    """Restate the weights, directions and optima of a spec's traits in their present names and units."""
    name_now = facts.trait_name
    weights = {}
    for trait, weight in spec.weights.items():
        is_index = len(spec.weights) > 1
        weights[name_now(trait)] = present_weight(weight, trait, spec.training, facts) if is_index else weight
    optima = {
        name_now(trait): _rounded(optimum * facts.unit_factor_since(spec.data, trait))
        for trait, optimum in spec.training.optima.items()
    }
    directions = {name_now(trait): direction for trait, direction in spec.directions.items()}
    return replace(spec, training=replace(spec.training, optima=optima), weights=weights, directions=directions)


def present_weight(weight: float, trait: str, training: PredictionSpec, facts: Facts) -> float:
    """Convert a weight per unit of a trait, as an earlier training fitted it. A logarithm has no unit."""
    factor = _factor_since(trait, training, facts)
    transformation = training.adjustments.get(trait, Adjustment()).transformation
    if factor == 1 or transformation == "log":
        return weight
    return _rounded(weight / (math.sqrt(factor) if transformation == "sqrt" else factor))


def present_target(column: ListColumn, facts: Facts) -> Target:
    """Convert a column's optimum, which is on the fitted scale, to the trait's present unit."""
    optimum = column.target.optimum
    factor = _factor_since(column.trait, column.training, facts)
    if optimum is None or factor == 1:
        return column.target
    transformation = column.training.adjustments.get(column.trait, Adjustment()).transformation
    if transformation == "log":
        return Target("optimum", math.log1p(math.expm1(optimum) * factor))
    return Target("optimum", optimum * (math.sqrt(factor) if transformation == "sqrt" else factor))


def _factor_since(trait: str, training: PredictionSpec, facts: Facts) -> float:
    """Give the factor between a trait's adjusted values now and in an earlier training, before any transformation."""
    before = training.adjustments.get(trait, Adjustment())
    now = carried_adjustment(trait, before, training.data, facts)
    return facts.unit_factor_since(training.data, trait) * now.factor / before.factor


def _rounded(number: float) -> float:
    return float(f"{number:.12g}")
