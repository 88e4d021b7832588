"""Cane and sugar yields, derived from what is counted and weighed in a plot."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.methods.trials.corrections import checked_percentages

CANE = "cane (t/ha)"
SUGAR = "sugar (t/ha)"
HEAVIEST_STALK_KG = 20


@dataclass(frozen=True)
class CaneYield:
    """The columns of stalk number, mean stalk weight in kg, and Pol or Brix in %. `area` is a record's, in m²."""

    stalks: str
    stalk_weight: str
    area: float
    sugar: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.area < math.inf:
            raise InputError(Message("cane.bad_area"))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the yields are derived from."""
        return (self.stalks, self.stalk_weight, self.sugar) if self.sugar else (self.stalks, self.stalk_weight)

    def renamed(self, name_of: Callable[[str], str]) -> "CaneYield":
        """The same derivation, with each column under the name that `name_of` gives it."""
        sugar = name_of(self.sugar) if self.sugar else None
        return CaneYield(name_of(self.stalks), name_of(self.stalk_weight), self.area, sugar)


def source_traits(traits: Sequence[str], cane: CaneYield | None) -> list[str]:
    """The columns of the files that these traits are, or are derived from."""
    sources: dict[str, list[str]] = {}
    if cane:
        sources[CANE] = [cane.stalks, cane.stalk_weight]
    if cane and cane.sugar:
        sources[SUGAR] = [*sources[CANE], cane.sugar]
    return list(dict.fromkeys(name for trait in traits for name in sources.get(trait, [trait])))


def with_cane_yield(phenotypes: Phenotypes, cane: CaneYield | None) -> Phenotypes:
    """Add the traits of cane, as t/ha = stalks × mean stalk weight × 10 / area, and of sugar if it was measured."""
    if cane is None:
        return phenotypes
    stalks = phenotypes.values[phenotypes.find_trait(cane.stalks)]
    weights = phenotypes.values[phenotypes.find_trait(cane.stalk_weight)]
    if stalks.name == weights.name:
        raise InputError(Message("cane.same_columns"))
    if weights.median() > HEAVIEST_STALK_KG:
        raise InputError(
            Message("cane.stalk_too_heavy", file=phenotypes.source, column=weights.name, weight=weights.median())
        )
    # A plot without stalks has none to weigh, and its yield is zero, not missing.
    derived = {CANE: (stalks * weights * 10 / cane.area).mask(stalks == 0, 0)}
    if cane.sugar:
        sugar = checked_percentages(phenotypes, phenotypes.find_trait(cane.sugar), stalks > 0)
        derived[SUGAR] = (derived[CANE] * sugar / 100).mask(stalks == 0, 0)
    traits = tuple(dict.fromkeys([*derived, *phenotypes.traits]))
    return replace(phenotypes, traits=traits, values=phenotypes.values.assign(**derived))
