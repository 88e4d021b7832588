"""What a new ranking starts from, and what the user should know before starting it."""

from collections.abc import Sequence

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import Facts, lost_trait_notes
from gs_core.features.families.spec import FamiliesSpec
from gs_core.methods.trials.cane import CaneYield, with_cane_yield


def rankable_traits(phenotypes: Phenotypes, cane: CaneYield | None) -> tuple[str, ...]:
    """The traits that families can be ranked on: any derived yields, and then those of the files."""
    return with_cane_yield(phenotypes, cane).traits


def propose_traits(rankable: Sequence[str], cane: CaneYield | None, earlier: FamiliesSpec) -> list[str]:
    """The traits of the last ranking that can still be ranked on. No other trait takes the place of a lost one.

    The first trait is proposed if nothing was ranked before, or if the derived yields were turned on or off.
    """
    if earlier.traits and (cane is None) == (earlier.cane is None):
        return [trait for trait in earlier.traits if trait in rankable]
    return list(rankable[:1])


def lost_choice_notes(earlier: FamiliesSpec, phenotypes: Phenotypes) -> list[Message]:
    """Name the traits and the cane columns of the last ranking that these data cannot give."""
    cane_columns = earlier.cane.columns if earlier.cane else ()
    return lost_trait_notes(phenotypes, dict.fromkeys([*earlier.measured_traits, *cane_columns]))


def propose_weight(trait: str, earlier: FamiliesSpec, facts: Facts, *, lower_is_better: bool) -> float:
    """Propose a trait's weight in a sum whose direction is `lower_is_better`.

    A trait of the last sum keeps its weight. Otherwise the weight is 1, or -1 if the trait's own direction is the
    opposite of the sum's, or 0 if the trait has an optimum.
    """
    if len(earlier.traits) > 1 and trait in earlier.traits:
        return earlier.weight_of(trait)
    target = facts.target(trait)
    if target is None:
        return 1.0
    if target.optimum is not None:
        return 0.0
    return 1.0 if target.lower_is_better == lower_is_better else -1.0


def weight_notes(spec: FamiliesSpec, facts: Facts) -> list[Message]:
    """Name the traits of a sum whose weights do not follow their stated targets."""
    if len(spec.traits) < 2:
        return []
    with_optimum = []
    contrary = []
    for trait in spec.traits:
        target = facts.target(facts.trait_name(trait))
        weight = spec.weight_of(trait)
        favours_less = (weight < 0) != spec.lower_is_better
        if target and target.optimum is not None:
            with_optimum.append(trait)
        elif target and weight != 0 and favours_less != target.lower_is_better:
            contrary.append(trait)
    notes = []
    if with_optimum:
        notes.append(Message("families.optimum_in_sum", traits=with_optimum))
    if contrary:
        notes.append(Message("families.weight_against_direction", traits=contrary))
    return notes


def exclusion_notes(spec: FamiliesSpec, phenotypes: Phenotypes) -> list[Message]:
    """Say how many of the plots in `phenotypes` the user has excluded for the traits that are ranked on."""
    by_trait = {
        trait: phenotypes.plots.index.intersection(list(spec.data.excluded.get(trait, ())))
        for trait in spec.measured_traits
    }
    traits = [trait for trait, records in by_trait.items() if len(records)]
    if not traits:
        return []
    return [Message("families.excluded_plots", count=len(set().union(*by_trait.values())), traits=traits)]
