"""Checks a spec against its data and lays out the work, so that bad input is refused before any fit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.data import Dataset, Files
from gs_core.features.prediction.checking import checked_values
from gs_core.features.prediction.defaults import with_scheme_chosen, with_scheme_for_records
from gs_core.features.prediction.inputs import inputs_for, reach_of
from gs_core.features.prediction.lines import line_sets
from gs_core.features.prediction.lines import line_table as line_table
from gs_core.features.prediction.records import CELL, LearnedRecords, TraitRecords, in_varying_trials
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.features.prediction.splitting import Splitter, twins_in
from gs_core.methods.catalogue import NO_WEATHER, ON, entry_of, find_model
from gs_core.methods.catalogue.entry import BY_ENVIRONMENT, SEVERAL_TRAITS, USES_WEATHER, Entry
from gs_core.methods.composite.predictors import PredictorKind, Predictors, on_predictors
from gs_core.methods.models.classes import has_classes
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.models.line_values import LineValues, line_values
from gs_core.methods.models.nets.devices import find_device
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.set_aside import set_aside_notes
from gs_core.methods.trials.transformation import Transformation
from gs_core.methods.validation.splits import Split, with_siblings
from gs_core.methods.validation.twins import NO_TWINS, with_twins


@dataclass(frozen=True, eq=False)
class TraitPlan:
    """`learned` has what the ranking is trained on, `values` the line means of that, and `trained` the lines among
    them that every model can predict.

    `records` and their line means, `observed`, are what predictions are scored against. The splits are masks over
    `records`, which has a row for every cell, with no value where it is set aside or takes no part. A model is given
    `Plan.records_for` and never these, because they were screened with the held-out records in view.
    """

    trait: str
    lower_is_better: bool
    learned: LearnedRecords
    values: LineValues
    trained: pd.Index
    records: pd.DataFrame
    observed: LineValues
    scorable: pd.Index
    splits: tuple[Split, ...]

    @property
    def adjustment(self) -> Adjustment | None:
        """How plots were turned into BLUEs, if they were."""
        source = self.learned.source
        return source.adjustment if source.by_design else None

    @property
    def transformation(self) -> Transformation:
        return self.learned.source.adjustment.transformation


@dataclass(frozen=True, eq=False)
class Plan:
    """`lines` has the family and entry type of every line, and `rankable` names those of the families to rank.

    `helpers` has the records of the helper traits, and `set_aside` lists the plots that the screening changed.
    `twins` names the near-identical lines, if the run is validated. `spec` names the scheme that is used.
    """

    spec: PredictionSpec
    dataset: Dataset
    inputs: Inputs
    lines: pd.DataFrame
    rankable: pd.Index
    models: tuple[ModelChoice, ...]
    traits: tuple[TraitPlan, ...]
    notes: tuple[str, ...]
    helpers: tuple[LearnedRecords, ...]
    predictors: Predictors
    set_aside: pd.DataFrame
    twins: pd.Series

    @property
    def validation(self) -> Validation:
        return self.spec.validation or Validation()

    @property
    def n_markers(self) -> int:
        """The number of markers that pass the filters."""
        return len(self.inputs.markers.panel.markers) if self.inputs.genotypes else 0

    def build(self, choice: ModelChoice) -> Model:
        """The chosen models get the run's predictors, a twin those of its name, and a baseline all SNPs."""
        name, _, kind = choice.name.removesuffix(NO_WEATHER).partition(ON)
        model = entry_of(name).build(choice.settings)
        if kind:
            return on_predictors(model, replace(self.predictors, kind=cast(PredictorKind, kind)))
        return on_predictors(model, self.predictors) if name in [own.name for own in self.models] else model

    @cached_property
    def ranked(self) -> pd.Index:
        """By the models that need a line's own markers or records."""
        return self.rankable.intersection(self.dataset.predictable)

    def ranked_by(self, model: str) -> pd.Index:
        return self.rankable.intersection(reach_of(entry_of(model), self.dataset, self.inputs))

    def records_for(self, model: str, trait: TraitPlan, training: np.ndarray | None = None) -> pd.DataFrame:
        """The records of a split's `training` cells, or of all that are learned from.

        A model of several traits also gets the others, but not where this one is held out.
        """
        training = trait.learned.cells if training is None else training
        records, entry = trait.learned.within(training), entry_of(model)
        if SEVERAL_TRAITS not in entry.abilities:
            return records
        others = [other.learned for other in self.traits if other is not trait] + list(self.helpers)
        known: list[pd.DataFrame] = []
        if self.validation.helpers_known and BY_ENVIRONMENT not in entry.abilities:
            others, known = others[: len(self.traits) - 1], [helper.records for helper in self.helpers]
        holds_out = (trait.learned.cells & ~training).any()
        if BY_ENVIRONMENT in entry.abilities or (holds_out and self.validation.by_environment):
            cells = pd.MultiIndex.from_frame(trait.records.loc[training, CELL])
            allowed = [pd.MultiIndex.from_frame(other.source.cells[CELL]).isin(cells) for other in others]
        else:
            hidden = self._hidden_lines(trait, training)
            allowed = [~other.source.cells["line"].isin(hidden).to_numpy() for other in others]
        beside = [other.within(cells) for other, cells in zip(others, allowed, strict=True)]
        return pd.concat([records, *beside, *known], ignore_index=True)

    def _hidden_lines(self, trait: TraitPlan, training: np.ndarray) -> pd.Index:
        """The lines held out, with the twins and the siblings that only other traits have records of."""
        lines = trait.records["line"]
        hidden = pd.Index(lines[trait.learned.cells].unique()).difference(lines[training].unique())
        if self.validation.scheme == "new-families":
            families = self.lines.loc[self.lines["entry_type"] == CANDIDATE, "family"]
            hidden = hidden.union(with_siblings(hidden, families))
        return with_twins(hidden, self.twins)


def make_plan(spec: PredictionSpec, dataset: Dataset, files: Files, context: Context | None = None) -> Plan:
    if not spec.traits or not spec.models:
        raise InputError("Choose at least one trait and one model.")
    spec = with_scheme_chosen(spec, dataset)
    entries = {find_model(choice.name): choice for choice in spec.models}
    models = tuple(ModelChoice(entry.name, entry.complete(choice.settings)) for entry, choice in entries.items())
    if spec.device not in ("auto", "cpu"):
        find_device(spec.device)
    phenotypes, validation = dataset.phenotypes, spec.validation or Validation()
    names = list(dict.fromkeys(phenotypes.find_trait(name) for name in spec.traits))
    helpers = [name for name in dict.fromkeys(map(phenotypes.find_trait, spec.helpers)) if name not in names]
    if helpers and not any(SEVERAL_TRAITS in entry.abilities for entry in entries):
        raise InputError("Helper traits (--helper) serve only a model of several traits, such as multitrait-gblup.")
    if validation.helpers_known and not helpers:
        raise InputError("Name the helper traits that would be known (--helper). They cannot be traits to predict.")
    reversed_traits = {phenotypes.find_trait(name) for name in spec.lower_is_better}
    inputs, notes = inputs_for(spec, dataset, entries), list(dataset.notes)
    if spec.fixed_markers and spec.validation:
        notes.append("If the fixed markers were chosen from these same records, the validation flatters that model.")
    sets, context = line_sets(spec, dataset, inputs), context or Context()
    classifies = any(entry.classifies(choice.settings) for entry, choice in zip(entries, models, strict=True))

    def learned_of(name: str) -> LearnedRecords:
        by_design = spec.use_design and (phenotypes.has_design or name in phenotypes.reported_errors)
        if by_design and classifies and has_classes(phenotypes.records_of(name)):
            by_design = False
            notes.append(
                f"{quoted(name)} is in classes, so its records are used as they are, without the trial design."
            )
        source = TraitRecords(phenotypes, name, spec.adjustments.get(name, Adjustment()), by_design=by_design)
        cells = source.cells["line"].isin(sets.learned).to_numpy()
        return LearnedRecords(source, cells, source.records(cells, context, notes))

    checked = []
    for name in names:
        learned = learned_of(name)
        values, trained = checked_values(name, learned.records, dataset, sets, entries, notes)
        notes += learned.source.scale_notes(learned.cells)
        _check_needs(entries, learned.records[learned.records["line"].isin(trained)], dataset, notes)
        _check_pedigree(entries, name, trained, inputs, notes)
        checked.append((learned, values, trained))
    if validation.by_default:
        spec = with_scheme_for_records(spec, dataset, sets, [learned for learned, _, _ in checked])

    traits, findings = [], []
    for name, (learned, values, trained) in zip(names, checked, strict=True):
        splitter = Splitter(spec, dataset, sets, learned.source.cells, _usable_cells(learned, validation))
        splits = tuple(splitter.splits(files, notes)) if spec.validation else ()
        records, observed = learned.records, values
        findings.append(learned.source.set_aside(learned.cells))
        if (only_scored := np.any([split.tested for split in splits], axis=0) & ~learned.cells).any():
            records = learned.source.records(learned.cells | only_scored)
            observed = line_values(records)
            findings.append(learned.source.set_aside(learned.cells | only_scored))
        records = learned.source.cells.join(records[["value", "weight"]])
        _check_scorable(splits, records, dataset)
        lower = name in reversed_traits
        traits.append(TraitPlan(name, lower, learned, values, trained, records, observed, splitter.scorable, splits))
    helping = tuple(learned_of(name) for name in helpers)
    findings += [helper.source.set_aside(helper.cells) for helper in helping]
    set_aside = pd.concat(findings).drop_duplicates(["trait", "record"], ignore_index=True)
    notes += set_aside_notes(set_aside)

    everything = (*(trait.learned for trait in traits), *helping)
    frequent = {line for own in everything for line in own.source.cells.loc[own.cells, "line"].unique()}
    measured = tuple(trait.trait for trait in traits if not has_classes(trait.learned.records))
    inputs = replace(
        inputs, frequent_lines=tuple(dataset.genotyped.intersection(list(frequent))), measured_traits=measured
    )
    return Plan(
        spec,
        dataset,
        inputs,
        sets.table,
        sets.rankable,
        models,
        tuple(traits),
        tuple(dict.fromkeys(notes)),
        helping,
        spec.predictors,
        set_aside,
        twins_in(dataset) if spec.validation else NO_TWINS,
    )


def _usable_cells(learned: LearnedRecords, validation: Validation) -> np.ndarray:
    """The learned cells that have a value. A replay and a default scheme also pass over trials that do not vary."""
    if validation.by_default or validation.scheme == "replay":
        return in_varying_trials(learned.by_cell)
    return learned.by_cell["value"].notna().to_numpy()


def _check_scorable(splits: tuple[Split, ...], records: pd.DataFrame, dataset: Dataset) -> None:
    if splits and not any(records.loc[split.tested, "value"].notna().any() for split in splits):
        raise InputError(
            f"{dataset.phenotypes.source}, column {quoted(records['trait'].iloc[0])}: every record that is held out is "
            "set aside, or stands in a trial that cannot be fitted. Correct those records, or choose another scheme."
        )


def _check_needs(entries: Iterable[Entry], records: pd.DataFrame, dataset: Dataset, notes: list[str]) -> None:
    tested = pd.Index(records["environment"].unique())
    lacking = tested.difference(dataset.environments.with_weather)
    for entry in entries:
        if "environments" in entry.needs and len(tested) < 2:
            raise InputError(
                f"{entry.title} needs records from several environments. Name the column that holds them "
                "(--column environment=NAME), or choose another model."
            )
        if "weather" in entry.needs and len(lacking) == len(tested):
            raise InputError(f"{entry.title} needs the trials' weather. Add it (--weather), or choose another model.")
        if USES_WEATHER in entry.abilities and 0 < len(lacking) < len(tested):
            notes.append(f"{entry.title} has no weather for {listed(lacking, 8)}, and takes it there to be the usual.")


def _check_pedigree(entries: Iterable[Entry], trait: str, trained: pd.Index, inputs: Inputs, notes: list[str]) -> None:
    if not any("pedigree" in entry.needs for entry in entries):
        return
    if len(absent := trained.difference(inputs.related_lines)) == len(trained):
        raise InputError(
            f"The pedigree ({listed(inputs.related_lines, 3)}) has none of the lines to train on "
            f"({listed(trained, 3)}). Spell the IDs alike in both."
        )
    if len(absent):
        notes.append(
            f"{quoted(trait)}: the pedigree lacks {counted(len(absent), 'tested line')} ({listed(absent, 3)}), "
            "which only the markers relate."
        )
