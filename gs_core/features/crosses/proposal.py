"""The choices that a prediction of crosses starts with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import Dataset, DataSpec, Facts
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, PredictionSpec, line_table, reach_of
from gs_core.methods.catalogue import find_model
from gs_core.methods.models.line_values import line_values


@dataclass(frozen=True)
class CrossesProposal:
    """A spec to start from, and the weights for any traits that the user adds to it.

    `earlier_weights` are those chosen before, which may be for traits that the data no longer have.
    `lower_is_better` has the traits that were ranked from low to high in any prediction run.
    """

    spec: CrossesSpec
    earlier_weights: dict[str, float]
    lower_is_better: frozenset[str]

    @property
    def absent_traits(self) -> list[str]:
        """The traits that were chosen before and are not in the data."""
        return [trait for trait in self.earlier_weights if trait not in self.spec.weights]

    def with_directions(self, facts: Facts, traits: Sequence[str]) -> "CrossesProposal":
        """Let the directions that the user has stated for these traits overrule those of earlier runs."""
        stated = {trait: target.direction for trait in traits if (target := facts.target(trait))}
        less = {trait for trait, direction in stated.items() if direction == "less"}
        more = {trait for trait, direction in stated.items() if direction == "more"}
        weights = self.earlier_weights
        # The weights of an index are the user's own, and may go against a trait's direction on purpose.
        if len(weights) == 1 and weights.keys() <= less | more:
            weights = {trait: -1.0 if trait in less else 1.0 for trait in weights}
        return replace(self, earlier_weights=weights, lower_is_better=(self.lower_is_better - more) | less)

    def direction(self, trait: str) -> float:
        """Return −1 if less of the trait is better, and otherwise 1. An earlier weight counts before a ranking."""
        if trait in self.earlier_weights:
            return -1.0 if self.earlier_weights[trait] < 0 else 1.0
        return -1.0 if trait in self.lower_is_better else 1.0

    def index_weight(self, trait: str, phenotypes: Phenotypes) -> float:
        """Return the trait's weight in the earlier index, or else the one that makes its SD among lines count as 1."""
        if trait in self.earlier_weights and len(self.earlier_weights) > 1:
            return float(self.earlier_weights[trait])
        sd = line_values(phenotypes.records_of(trait)).table["value"].std()
        per_sd = float(f"{1 / sd:.2g}") if sd > 0 else 1.0
        return self.direction(trait) * per_sd

    def training_for(
        self, traits: Collection[str], families: tuple[str, ...] | None, adjustments: Mapping[str, Adjustment]
    ) -> PredictionSpec:
        """Return the training that takes parents from `families`, with those `adjustments` that are for `traits`."""
        used = {trait: adjustment for trait, adjustment in adjustments.items() if trait in traits}
        return replace(self.spec.training, rank_families=families, adjustments=used)


def starting_weights(draft: CrossesSpec | None, trained: Sequence[PredictionSpec]) -> dict[str, float]:
    """Return the draft's weights, or else ±1 for the first trait of the newest prediction run, or else none.

    `trained` has the project's prediction runs, the newest first.
    """
    if draft is not None:
        return draft.weights
    if not trained:
        return {}
    trait = trained[0].traits[0]
    return {trait: -1.0 if trait in trained[0].lower_is_better else 1.0}


def propose_crosses(
    data: DataSpec, traits: Sequence[str], draft: CrossesSpec | None, trained: Sequence[PredictionSpec]
) -> CrossesProposal:
    """Propose the choices of the `draft`, or the defaults, for data that have these `traits`.

    Effects are learned as in the newest of the `trained` runs on the same data, or else by the default model.
    """
    if not traits:
        raise InputError(Message("crosses.no_trait"))
    training = next((spec for spec in trained if spec.data == data), PredictionSpec(data, (), DEFAULT_MODELS))
    lower_is_better = frozenset(trait for spec in trained for trait in spec.lower_is_better)
    earlier_weights = starting_weights(draft, trained)
    weights = {trait: weight for trait, weight in earlier_weights.items() if trait in traits}
    if not any(weights.values()):
        first = next(iter(weights), traits[0])
        weights[first] = -1.0 if first in lower_is_better else 1.0

    if draft is None:
        spec = CrossesSpec(training, weights)
    else:
        training = replace(training, rank_families=draft.training.rank_families)
        spec = replace(draft, training=training, weights=weights)
    return CrossesProposal(spec, earlier_weights, lower_is_better)


def predictable_lines(spec: CrossesSpec, dataset: Dataset) -> pd.Index:
    """Return the lines to which the spec's model can give a breeding value, and which can so be named as parents."""
    model = find_model(spec.additive.models[0].name)
    return reach_of(model, dataset, dataset.inputs(spec.data.markers))


def candidate_families(dataset: Dataset, lines: pd.Index) -> list[str]:
    """List the families of those of the lines that are selection candidates, in natural order."""
    table = line_table(dataset, lines).loc[lines]
    return sorted(set(table.loc[table["entry_type"] == CANDIDATE, "family"]), key=natural_order)
