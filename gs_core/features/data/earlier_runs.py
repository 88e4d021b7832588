"""What the units and trials of an earlier run's data are in a project's present terms."""

from functools import partial
from math import isclose

from gs_core.domain.formulas import Formula
from gs_core.features.data.facts import Facts, TraitUnit
from gs_core.features.data.files import DataSpec
from gs_core.features.data.traits import unit_in_heading


def unit_in_run(facts: Facts, data_spec: DataSpec, trait: str) -> str:
    """Give the unit of a trait, named as in an earlier run, as that run's data had it. "" if it is not known for sure.

    After a conversion, that is the unit which was stated of the unconverted values, or else the one in their heading.
    """
    if _is_derived_otherwise(facts, data_spec, trait):
        return ""
    name = facts.trait_name(trait)
    factor = facts.unit_factor_since(data_spec, trait)
    if factor == 1:
        return facts.unit(name) or (unit_in_heading(trait) if name != trait else "")
    unit = unit_in_heading(trait)
    for statement in facts.statements:
        fact = statement.fact
        if not isinstance(fact, TraitUnit) or fact.trait != trait:
            continue
        if isclose(facts.unit_factor_from(statement.version, trait), factor):
            unit = fact.unit
    # If the values changed and their unit did not, the earlier ones were mislabelled.
    return "" if unit == facts.unit(name) else unit


def _is_derived_otherwise(facts: Facts, data: DataSpec, trait: str) -> bool:
    """Whether a trait now has another formula than in these data, apart from renamed and converted inputs."""
    formula = data.derived.get(trait)
    now = facts.derived.get(facts.trait_name(trait))
    if formula is None or now is None:
        return formula != now
    return now != str(Formula.read(formula).carried(facts.trait_name, partial(facts.unit_factor_since, data)))


def renamed_trials(facts: Facts, data: DataSpec) -> dict[str, str]:
    """Lead from the names that trials had in earlier data to their present ones, for those that have changed."""
    version = facts.version_of(data)
    if version == facts.version:
        return {}
    then = facts.snapshot_of(version).trials
    now = facts.snapshot_of(facts.version).trials
    return {name: now[trial_id] for trial_id, name in then.items() if now.get(trial_id, name) != name}
