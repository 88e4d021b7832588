"""The plan of a prediction run: its checked data and its folds, and the records that each fit may see.

A cell is a possible training record: a plot, or a line's BLUE in a trial. A helper is a trait that helps to predict the
others, and is not ranked. Twins are lines with near-identical genotypes.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.data import Dataset
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.lines import families_of_candidates
from gs_core.features.prediction.records import CELL, LearnedRecords
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.catalogue import ModelKey, entry_of
from gs_core.methods.catalogue.entry import BY_ENVIRONMENT, SEVERAL_TRAITS
from gs_core.methods.composite.predictors import on_predictors
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.models.line_values import LineValues
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.transformation import Transformation
from gs_core.methods.validation.splits import Split, with_siblings
from gs_core.methods.validation.twins import with_twins


@dataclass(frozen=True, eq=False)
class TraitPlan:
    """One trait's records and folds, and its `target` on the scale on which it is fitted.

    For training: `learned` has the records that the ranking is trained on, `values` their line means, and `trained`
    the lines among them that every chosen model can predict.

    For validation: `records`, and their line means `observed`, are what predictions of the `scorable` lines are scored
    against. `records` has a row for every cell, with no value where it is set aside or takes no part, and the `splits`
    are masks over it. These records were screened with the held-out ones in view, so a model is never given them.
    It gets those of `Plan.records_for`.
    """

    trait: str
    target: Target
    learned: LearnedRecords
    values: LineValues
    trained: pd.Index
    records: pd.DataFrame
    observed: LineValues
    scorable: pd.Index
    splits: tuple[Split, ...]

    @property
    def lower_is_better(self) -> bool:
        """Whether the trait is ranked from low to high."""
        return self.target.lower_is_better

    @property
    def adjustment(self) -> Adjustment | None:
        """How the plots were turned into BLUEs, or None if they are used as plain records."""
        source = self.learned.source
        return source.adjustment if source.by_design else None

    @property
    def transformation(self) -> Transformation:
        """The scale that the trait is fitted on."""
        return self.learned.source.adjustment.transformation


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that the fits of one run need. Its `spec` names the validation scheme that is used.

    `lines` has the family and entry type of every line, and `rankable` names those of the families to rank. `models`
    have all their settings filled in. `helpers` has the records of the helper traits, and `set_aside` lists the plots
    that the screening changed. `twins` names the near-identical lines, if the run is validated.
    """

    spec: PredictionSpec
    dataset: Dataset
    inputs: Inputs
    lines: pd.DataFrame
    rankable: pd.Index
    models: tuple[ModelChoice, ...]
    traits: tuple[TraitPlan, ...]
    notes: tuple[Message, ...]
    helpers: tuple[LearnedRecords, ...]
    set_aside: pd.DataFrame
    twins: pd.Series

    @property
    def validation(self) -> Validation:
        """The spec's validation. For a run that has none, a default one with all its options off."""
        return self.spec.validation or Validation()

    @property
    def chosen(self) -> list[ModelKey]:
        """The keys of the models that the user chose."""
        return [choice.key for choice in self.models]

    @property
    def n_markers(self) -> int:
        """The number of markers that pass the filters."""
        return len(self.inputs.markers.panel.markers) if self.inputs.genotypes else 0

    @cached_property
    def ranked(self) -> pd.Index:
        """The lines to rank that are in `Dataset.predictable`. `ranked_by` gives those of a particular model."""
        return self.rankable.intersection(self.dataset.predictable)

    def ranked_by(self, model: str) -> pd.Index:
        """List the lines of the families to rank that this model can predict."""
        return self.rankable.intersection(reach_of(entry_of(model), self.dataset, self.inputs))

    def build(self, key: ModelKey) -> Model:
        """Make an unfitted model, on the predictors that its key gives, or else on the spec's.

        A baseline always works on all SNPs.
        """
        model = key.entry.build(key.settings)
        if key.predictors is not None:
            return on_predictors(model, replace(self.spec.predictors, kind=key.predictors))
        if key.with_weather() in self.chosen:
            return on_predictors(model, self.spec.predictors)
        return model

    def records_for(self, model: str, trait: TraitPlan, training: np.ndarray | None = None) -> pd.DataFrame:
        """Make the records that a model is trained on, from a split's `training` cells or by default from all.

        A model of several traits also gets the other traits' records, except where this trait is held out.
        """
        if training is None:
            training = trait.learned.cells
        records = trait.learned.within(training)
        abilities = entry_of(model).abilities
        if SEVERAL_TRAITS not in abilities:
            return records

        others = [other.learned for other in self.traits if other is not trait]
        known_in_full = []
        if self.validation.helpers_known and BY_ENVIRONMENT not in abilities:
            known_in_full = [helper.records for helper in self.helpers]
        else:
            others += self.helpers

        # Hide from the other traits what is held out of this one: the same cells, or else the same whole lines.
        holds_out = (trait.learned.cells & ~training).any()
        if BY_ENVIRONMENT in abilities or (holds_out and self.validation.by_environment):
            training_cells = pd.MultiIndex.from_frame(trait.records.loc[training, CELL])
            masks = [pd.MultiIndex.from_frame(other.source.cells[CELL]).isin(training_cells) for other in others]
        else:
            hidden = self._hidden_lines(trait, training)
            masks = [~other.source.cells["line"].isin(hidden).to_numpy() for other in others]
        other_records = [other.within(mask) for other, mask in zip(others, masks, strict=True)]
        return pd.concat([records, *other_records, *known_in_full], ignore_index=True)

    def _hidden_lines(self, trait: TraitPlan, training: np.ndarray) -> pd.Index:
        """The lines whose other traits are hidden: those held out, their twins and, for new families, their sibs."""
        lines = trait.records["line"]
        hidden = pd.Index(lines[trait.learned.cells].unique()).difference(lines[training].unique())
        if self.validation.scheme == "new-families":
            hidden = hidden.union(with_siblings(hidden, families_of_candidates(self.lines)))
        return with_twins(hidden, self.twins)
