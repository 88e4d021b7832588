"""The choices that a prediction of crosses starts with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.domain.traits import MORE, Target
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.targets import following_targets, signed
from gs_core.features.crosses.units import in_present_terms
from gs_core.features.data import Dataset, DataSpec, Facts
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, PredictionSpec, line_table, reach_of
from gs_core.methods.catalogue import find_model
from gs_core.methods.models.line_values import line_values


@dataclass(frozen=True)
class CrossesProposal:
    """A spec to start from, and the target of each trait of the data.

    The spec has the traits that were chosen before, even those that the data can no longer give.
    """

    spec: CrossesSpec
    targets: dict[str, Target]

    @property
    def traits(self) -> list[str]:
        """The chosen traits that the data have. No other trait takes the place of a lost one, so there may be none."""
        return [trait for trait in self.spec.weights if trait in self.targets]

    def index_weight(self, trait: str, phenotypes: Phenotypes) -> float:
        """Return the trait's weight in the earlier index, or else the one that makes its SD among lines count as 1."""
        if trait in self.spec.weights and len(self.spec.weights) > 1:
            return float(self.spec.weights[trait])
        sd = line_values(phenotypes.records_of(trait)).table["value"].std()
        per_sd = float(f"{1 / sd:.2g}") if sd > 0 else 1.0
        return signed(per_sd, self.targets[trait].direction)

    def for_traits(
        self, weights: Mapping[str, float], targets: Mapping[str, Target], adjustments: Mapping[str, Adjustment]
    ) -> CrossesSpec:
        """Give the spec for these weights, with the `targets` and `adjustments` of their traits."""
        optima = {trait: optimum for trait in weights if (optimum := targets[trait].optimum) is not None}
        used = {trait: adjustment for trait, adjustment in adjustments.items() if trait in weights}
        return replace(
            self.spec,
            training=replace(self.spec.training, optima=optima, adjustments=used),
            weights=dict(weights),
            directions={trait: targets[trait].direction for trait in weights},
        )


def preferred_traits(draft: CrossesSpec | None, trained: Sequence[PredictionSpec]) -> list[str]:
    """List the draft's traits, or else the first of the newest prediction run. `trained` has the newest first."""
    if draft is not None:
        return [column.trait for column in draft.columns] or list(draft.weights)
    return [trained[0].traits[0]] if trained else []


def propose_crosses(
    data: DataSpec, traits: Sequence[str], draft: CrossesSpec | None, trained: Sequence[PredictionSpec], facts: Facts
) -> CrossesProposal:
    """Propose the choices of the `draft`, or the defaults, for data that have these `traits`.

    Effects are learned as in the newest of the `trained` runs on the same files and set of trials, or else by the
    default model. A trait has the project's target, or else the draft's, or else that of the newest run that had it.
    """
    if not traits:
        raise InputError(Message("crosses.no_trait"))
    draft = in_present_terms(draft, facts) if draft else None
    targets = dict.fromkeys(traits, MORE) | _earlier_targets(draft, trained, facts)
    targets = {trait: facts.target(trait) or targets[trait] for trait in traits}
    training = _training_like(trained, data)
    if draft is None:
        trait = facts.trait_name(trained[0].traits[0]) if trained else traits[0]
        weight = signed(1.0, targets.get(trait, MORE).direction)
        return CrossesProposal(CrossesSpec(training, {trait: weight}), targets)

    spec = replace(
        draft,
        training=replace(training, rank_families=draft.training.rank_families, optima=draft.training.optima),
        parents=tuple(dict.fromkeys(map(facts.line_name, draft.parents))),
    )
    return CrossesProposal(following_targets(spec, facts.target), targets)


def without_shortlist(draft: CrossesSpec) -> CrossesSpec:
    """Keep a handed-over spec's parents and the traits of its columns, but not their models or environments."""
    weights: dict[str, float] = {}
    for column in draft.columns:
        weights[column.trait] = weights.get(column.trait, 0) + float(f"{draft.weights[column.label]:.4g}")
    if not any(weights.values()):
        weights = dict.fromkeys(weights, 1.0)
    return replace(draft, weights=weights, columns=(), shortlist="", shortlist_state="")


def _training_like(trained: Sequence[PredictionSpec], data: DataSpec) -> PredictionSpec:
    """Give the newest training on the same files and set of trials, with the present checks and exclusions."""
    for spec in trained:
        if spec.data.as_analysed == data.as_analysed and spec.data.trial_set == data.trial_set:
            return replace(spec, data=data)
    return PredictionSpec(data, (), DEFAULT_MODELS)


def _earlier_targets(draft: CrossesSpec | None, trained: Sequence[PredictionSpec], facts: Facts) -> dict[str, Target]:
    """Give each trait, by its present name, the target that it had in the draft or else in its newest run."""
    targets = {facts.trait_name(trait): spec.target(trait) for spec in reversed(trained) for trait in spec.traits}
    if draft is not None:
        for trait, weight in draft.weights.items():
            is_less = (draft.direction_of(trait) or ("less" if weight < 0 else "more")) == "less"
            optimum = draft.training.optima.get(trait)
            targets[trait] = Target.of(lower_is_better=is_less, optimum=optimum)
    return targets


def predictable_lines(spec: CrossesSpec, dataset: Dataset) -> pd.Index:
    """Return the lines of the data to which the spec's model can give a value, and which can so be named as parents."""
    model = spec.columns[0].model if spec.columns else spec.additive.models[0].name
    return reach_of(find_model(model), dataset, dataset.inputs(spec.data.markers))


def candidate_families(dataset: Dataset, lines: pd.Index) -> list[str]:
    """List the families of those of the lines that are selection candidates, in natural order."""
    table = line_table(dataset, lines).loc[lines]
    return sorted(set(table.loc[table["entry_type"] == CANDIDATE, "family"]), key=natural_order)


def lost_family_notes(chosen: Collection[str] | None, families: Collection[str]) -> list[Message]:
    """Name the families that were chosen before, and that the data no longer have."""
    lost = [family for family in chosen or () if family not in families]
    return [Message("crosses.families_absent", families=lost)] if lost else []
