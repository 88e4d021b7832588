"""What to analyse over the seasons, and what is proposed when the user has chosen nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import MORE, Target
from gs_core.features.data import DataSpec, Facts
from gs_core.features.trials import Adjustment, propose_adjustment

DEFAULT_FACTORS = 2
MOST_FACTORS = 4
# A project with more traits than this is at first offered only these many.
MOST_PROPOSED_TRAITS = 8


@dataclass(frozen=True)
class SeasonsSpec:
    """Some traits, each with the adjustment for its trials, to be analysed over all years and locations.

    More is better of a trait that has none of the `targets`. `regions` has the locations of each of the breeder's
    regions. A trial whose location is unknown stands there under its own name. With no `factors`, the model over the
    locations is not fitted. Markers and the pedigree relate the lines if the spec `uses_relatives`. The
    result has the `first_trait` first, and the others in the files' order.
    """

    data: DataSpec
    adjustments: dict[str, Adjustment]
    targets: dict[str, Target] = field(default_factory=dict)
    regions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    factors: int = DEFAULT_FACTORS
    uses_relatives: bool = True
    first_trait: str = ""

    def __post_init__(self) -> None:
        if not self.adjustments:
            raise InputError(Message("seasons.no_trait"))
        if not 0 <= self.factors <= MOST_FACTORS:
            raise InputError(Message("seasons.bad_factors", most=MOST_FACTORS))

    @property
    def title(self) -> str:
        """The name of the run in lists."""
        traits = list(self.adjustments)
        return (
            tr("Seasons of {traits}", traits=", ".join(traits))
            if len(traits) <= 2
            else tr("Seasons of {n_traits} traits", n_traits=len(traits))
        )

    def target(self, trait: str) -> Target:
        """Say what is wanted of a trait, on the scale on which it is fitted."""
        return self.adjustments[trait].fitted_target(self.targets.get(trait, MORE), trait)

    def used(self, data: DataSpec) -> DataSpec:
        """Reduce some data to the files that this analysis reads. A table of environments may date the trials."""
        used = replace(data.records_only, environments=data.environments)
        if not self.uses_relatives:
            return used
        used = replace(used, genotypes=data.genotypes, repeats=data.repeats, swaps=data.swaps)
        if data.genotypes and data.markers.imputation == "auto":
            used = replace(used, map=data.map)
        return replace(used, markers=data.markers, relationship=data.relationship)


def stated_targets(traits: Sequence[str], facts: Facts) -> dict[str, Target]:
    """Give the targets that the user has stated for these traits, apart from the usual one that more is better."""
    targets = {trait: facts.target(trait) for trait in traits}
    return {trait: target for trait, target in targets.items() if target and target != MORE}


def stated_regions(facts: Facts) -> dict[str, tuple[str, ...]]:
    """Give the places of each of the user's sets of trials."""
    return {name: (*trial_set.locations, *trial_set.trials) for name, trial_set in facts.trial_sets.items()}


def propose_traits(phenotypes: Phenotypes, earlier: Sequence[str]) -> list[str]:
    """Propose the `earlier` run's traits or, failing those, the traits with the most records, in the files' order."""
    still_there = [trait for trait in earlier if trait in phenotypes.traits]
    if still_there:
        return still_there
    most_recorded = phenotypes.values.count().nlargest(MOST_PROPOSED_TRAITS).index
    return [trait for trait in phenotypes.traits if trait in most_recorded]


def propose_seasons(
    data: DataSpec, phenotypes: Phenotypes, traits: Sequence[str], facts: Facts, adjusted: Mapping[str, Adjustment]
) -> SeasonsSpec:
    """Make the spec for these traits, with all that the user has stated, and the trials `adjusted` as before."""
    adjustments = {trait: propose_adjustment(phenotypes, trait, adjusted) for trait in traits}
    return SeasonsSpec(
        data, adjustments, stated_targets(traits, facts), stated_regions(facts), first_trait=next(iter(traits), "")
    )
