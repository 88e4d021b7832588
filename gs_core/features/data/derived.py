"""Traits that the user defines by a formula over other traits, and what those formulas are in a later version."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.formulas import Formula
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.files import DataSpec

if TYPE_CHECKING:
    from gs_core.features.data.facts import Facts

LONGEST_TRAIT_NAME = 80
MOST_DERIVED = 50
PREVIEW_ROWS = 8


@dataclass(frozen=True)
class DerivedTrait:
    """This trait is worked out by this formula, which has its traits' names in quotes. An empty one removes it.

    With `as_typed`, the inputs are not screened for gross errors and wrong units.
    """

    name: str
    formula: str = ""
    as_typed: bool = False


def checked_trait_name(typed: str) -> str:
    """Clean the name of a derived trait, and refuse one that is too long or has no letter."""
    name = " ".join(clean(typed).split())
    if len(name) > LONGEST_TRAIT_NAME or not any(map(str.isalpha, name)):
        raise InputError(Message("derived.bad_name", most=LONGEST_TRAIT_NAME))
    return name


def new_trait_name(typed: str, phenotypes: Phenotypes, facts: "Facts") -> str:
    """Give the name of a further derived trait. Refuse one that a column or trait has, or that a trait once had."""
    name = checked_trait_name(typed)
    taken = {trait.casefold() for trait in (*phenotypes.traits, *phenotypes.problems)}
    if name.casefold() in taken or facts.trait_name(name) != name:
        raise InputError(Message("derived.name_taken", trait=name))
    if len(facts.derived) >= MOST_DERIVED:
        raise InputError(Message("derived.too_many", most=MOST_DERIVED))
    return name


def deriving(name: str, typed: str, phenotypes: Phenotypes, facts: "Facts", *, as_typed: bool = False) -> DerivedTrait:
    """Make the fact that gives a trait this formula. Refuse a faulty one, and one that leads back to the trait."""
    formula = Formula.read(typed, [*phenotypes.traits, *phenotypes.problems], name)
    if name in with_inputs(formula.inputs, facts.derived):
        raise InputError(Message("derived.loop", trait=name))
    for trait in formula.inputs:
        phenotypes.find_trait(trait)
    # The quotes lengthen it, and it has to be read again as it is stored.
    return DerivedTrait(name, str(Formula.read(str(formula))), as_typed)


def removing(name: str, facts: "Facts") -> DerivedTrait:
    """Make the fact that removes a derived trait. Refuse it while another formula uses the trait."""
    users = [other for other in facts.derived if other != name and name in with_inputs([other], facts.derived)]
    if users:
        raise InputError(Message("derived.in_use", trait=name, traits=users))
    return DerivedTrait(name)


def first_derived_rows(phenotypes: Phenotypes, trait: DerivedTrait) -> pd.DataFrame:
    """Tabulate the first plots that have a derived trait, with their inputs. Raises InputError if it is unusable."""
    name = phenotypes.find_trait(trait.name)
    inputs = map(phenotypes.find_trait, Formula.read(trait.formula).inputs)
    values = phenotypes.values[[*inputs, name]].dropna(subset=[name]).head(PREVIEW_ROWS)
    labels = phenotypes.plots.loc[values.index, ["line", "trial"]].rename(
        columns={"line": tr("Line"), "trial": tr("Trial")}
    )
    return pd.concat([labels.drop(columns=values.columns, errors="ignore"), values], axis=1)


def with_inputs(traits: Iterable[str], formulas: Mapping[str, str]) -> set[str]:
    """Give these traits, and all that any of them is derived from, however indirectly, by a project's formulas."""
    found: set[str] = set()
    waiting = list(traits)
    while waiting:
        trait = waiting.pop()
        if trait in formulas and trait not in found:
            # A formula that cannot be read is refused where its trait is asked for.
            with suppress(InputError):
                waiting += Formula.read(formulas[trait]).inputs
        found.add(trait)
    return found


def present_derived_traits(facts: "Facts") -> list[DerivedTrait]:
    """Fold the statements into the derived traits, with formulas over their inputs' present names.

    An input that has since been converted is converted back, so that the derived trait keeps its values and unit.
    """
    latest = {
        facts.trait_name(statement.fact.name): (statement.fact, statement.version)
        for statement in facts.statements
        if isinstance(statement.fact, DerivedTrait)
    }
    traits = []
    for name, (fact, version) in latest.items():
        formula = fact.formula
        # A formula that cannot be read is refused where its trait is asked for.
        with suppress(InputError):
            formula = str(Formula.read(formula).carried(facts.trait_name, partial(facts.unit_factor_from, version)))
        if formula:
            traits.append(replace(fact, name=name, formula=formula))
    return traits


def with_derived(data: DataSpec, traits: Iterable[DerivedTrait]) -> DataSpec:
    """Add derived traits to a spec, in place of any of the same names."""
    formulas = dict(data.derived)
    as_typed = dict.fromkeys(data.derived_as_typed, True)
    for trait in traits:
        formulas[trait.name] = trait.formula
        as_typed[trait.name] = trait.as_typed
    return replace(data, derived=formulas, derived_as_typed=tuple(name for name in as_typed if as_typed[name]))
