"""What to rank families on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr, tr_count
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Target
from gs_core.features.data import DataSpec, Facts
from gs_core.methods.trials.cane import CaneYield, source_traits
from gs_core.methods.trials.set_aside import screen_traits
from gs_core.methods.trials.transformation import DESCRIPTIONS, Transformation

INDEX = "weighted sum"


@dataclass(frozen=True)
class FamiliesSpec:
    """What to rank families on: one trait, or the sum of several, each times its weight.

    `lower_is_better` holds for the sum. `kept` and `screened` are as in `Adjustment`. The `transformation` is for one
    trait alone, and so is the `optimum`, which is in the unit of the files and overrules the direction.
    """

    data: DataSpec
    traits: tuple[str, ...]
    weights: dict[str, float] = field(default_factory=dict)
    lower_is_better: bool = False
    cane: CaneYield | None = None
    kept: tuple[str, ...] = ()
    screened: bool = True
    transformation: Transformation = "none"
    optimum: float | None = None
    version: int = 1

    def __post_init__(self) -> None:
        # Here, so that whatever reads a ranking's data gets them without the trials of clones.
        object.__setattr__(self, "data", self.data.at_family_stage)

    @property
    def label(self) -> str:
        """The name of what is ranked on."""
        return self.traits[0] if len(self.traits) == 1 else INDEX

    @property
    def target(self) -> Target:
        """What is wanted of the one trait, or of the sum. An optimum is in the unit of the files."""
        return Target.of(lower_is_better=self.lower_is_better, optimum=self.optimum)

    @property
    def measured_traits(self) -> list[str]:
        """The columns of the files that the traits are, or are derived from."""
        return source_traits(self.traits, self.cane)

    def with_target(self, target: Target) -> "FamiliesSpec":
        """The same ranking, by this target."""
        return replace(self, lower_is_better=target.lower_is_better, optimum=target.optimum)

    @property
    def title(self) -> str:
        """The name of the run in lists."""
        parts = [tr("Families by {traits:commas}", traits=self.traits)]
        if self.optimum is not None:
            parts.append(tr("nearest to {optimum:g}", optimum=self.optimum))
        if self.transformation != "none":
            parts.append(tr("on the scale of {scale}", scale=DESCRIPTIONS[self.transformation]))
        if not self.screened:
            parts.append(tr("all records as typed"))
        elif self.kept:
            parts.append(tr_count("{count:,} record kept as typed", "{count:,} records kept as typed", len(self.kept)))
        return ", ".join(parts)

    def screen(self, phenotypes: Phenotypes) -> tuple[Phenotypes, pd.DataFrame]:
        """Screen the measured traits, before anything is derived from them, and list what changed."""
        traits = list(dict.fromkeys(map(phenotypes.find_trait, self.measured_traits)))
        return screen_traits(phenotypes, traits, kept=self.kept, screened=self.screened)

    def total(self, phenotypes: Phenotypes) -> pd.Series:
        """Each record's value of what is ranked on: the one trait, or the weighted sum."""
        weights = [self.weight_of(name) for name in self.traits] if len(self.traits) > 1 else [1.0]
        if not any(weights):
            raise InputError(Message("families.zero_weights"))
        values = phenotypes.values[[phenotypes.find_trait(name) for name in self.traits]]
        return (values * weights).sum(axis=1, skipna=False)

    def weight_of(self, trait: str) -> float:
        """A trait's weight in a sum, which is 1 unless it was set."""
        return self.weights.get(trait, 1.0)

    def carried(self, facts: Facts) -> "FamiliesSpec":
        """Update this spec to the project's present data, in which traits may be renamed and records have new keys.

        This covers the traits, weights, cane columns and kept records. The weight of a trait that was converted to
        another unit is converted too, so that the sum stays the same.
        """
        weights = {}
        for trait in dict.fromkeys([*self.traits, *self.weights]):
            factor = facts.unit_factor_since(self.data, trait)
            if trait in self.weights or (factor != 1 and len(self.traits) > 1):
                weights[facts.trait_name(trait)] = self.weight_of(trait) / factor
        return replace(
            self,
            traits=tuple(dict.fromkeys(map(facts.trait_name, self.traits))),
            weights=weights,
            cane=self.cane.renamed(facts.trait_name) if self.cane else None,
            kept=facts.carried_if_unchanged(self.kept),
        )

    def for_traits(self, traits: Sequence[str]) -> "FamiliesSpec":
        """The spec from which to start a ranking on these traits.

        If the traits differ from this spec's, its kept records, screening, transformation and optimum are reset.
        """
        if tuple(traits) == self.traits:
            return self
        return replace(self, traits=tuple(traits), kept=(), screened=True, transformation="none", optimum=None)
