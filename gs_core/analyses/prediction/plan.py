"""Checks a spec against its data and lays out the work, so that bad input is refused before any fit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import cast

import numpy as np
import pandas as pd

from gs_core.analyses.dataset import Dataset
from gs_core.analyses.files import Files
from gs_core.analyses.prediction.blues import blue_records
from gs_core.analyses.prediction.checking import checked_values
from gs_core.analyses.prediction.inputs import CURES, inputs_for, reach_of
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.catalogue import NO_WEATHER, ON, entry_of, find_model
from gs_core.catalogue.entry import BY_ENVIRONMENT, SEVERAL_TRAITS, USES_WEATHER, Entry
from gs_core.composite.predictors import PredictorKind, Predictors, on_predictors
from gs_core.data.context import Context
from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.keys import natural_order
from gs_core.data.phenotypes import CANDIDATE
from gs_core.models.classes import has_classes
from gs_core.models.contract import Inputs, Model
from gs_core.models.line_values import LineValues
from gs_core.models.nets.devices import find_device
from gs_core.readers.folds import read_folds
from gs_core.readers.table import TableOptions
from gs_core.trials.corrections import Adjustment
from gs_core.validation.environment_splits import environment_splits
from gs_core.validation.hybrid_splits import parent_splits
from gs_core.validation.splits import (
    HYBRID_SCHEMES,
    WITHOUT_FOLDS,
    Split,
    draw_folds,
    own_folds,
    split_records,
    with_siblings,
    without_siblings,
)


@dataclass(frozen=True, eq=False)
class TraitPlan:
    """`records` are those that may be learned from, and `values` their line means."""

    trait: str
    lower_is_better: bool
    records: pd.DataFrame
    values: LineValues
    trained: pd.Index
    splits: tuple[Split, ...]
    adjustment: Adjustment | None


@dataclass(frozen=True, eq=False)
class Plan:
    """`lines` has the family and entry type of every line, and `rankable` names those of the families to rank.

    `helpers` has the records of the helper traits.
    """

    dataset: Dataset
    inputs: Inputs
    lines: pd.DataFrame
    rankable: pd.Index
    models: tuple[ModelChoice, ...]
    traits: tuple[TraitPlan, ...]
    notes: tuple[str, ...]
    validation: Validation
    helpers: tuple[pd.DataFrame, ...] = ()
    predictors: Predictors = field(default_factory=Predictors)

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

    def records_for(self, model: str, trait: TraitPlan, training: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """A model of several traits also gets the others, but not where this one is held out."""
        records, entry, cell = trait.records[training], entry_of(model), ["line", "environment"]
        if SEVERAL_TRAITS not in entry.abilities:
            return records
        cells, others = records[cell].drop_duplicates(), [other.records for other in self.traits if other is not trait]
        if BY_ENVIRONMENT in entry.abilities:
            return pd.concat([records, *(other.merge(cells) for other in (*others, *self.helpers))])
        known = self.helpers if self.validation.helpers_known else ()
        others += self.helpers[len(known) :]
        if len(records) < len(trait.records) and self.validation.by_environment:
            return pd.concat([records, *(other.merge(cells) for other in others), *known])
        hidden = set(trait.records["line"]) - set(records["line"])
        if self.validation.scheme == "new-families":
            families = self.lines.loc[self.lines["entry_type"] == CANDIDATE, "family"]
            hidden |= set(with_siblings(hidden, families))
        return pd.concat([records, *(other[~other["line"].isin(hidden)] for other in others), *known])


def line_table(dataset: Dataset, further: Iterable[str] = ()) -> pd.DataFrame:
    lines = dataset.phenotypes.lines
    everyone = lines.index.union(dataset.genotyped).union(pd.Index(list(further), dtype=str))
    return lines.reindex(everyone).fillna({"family": "", "entry_type": CANDIDATE})


def make_plan(spec: PredictionSpec, dataset: Dataset, files: Files, context: Context | None = None) -> Plan:
    if not spec.traits or not spec.models:
        raise InputError("Choose at least one trait and one model.")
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
    reaches = [reach_of(entry, dataset, inputs) for entry in entries]
    lines, common = line_table(dataset, reduce(pd.Index.union, reaches)), reduce(pd.Index.intersection, reaches)
    learned = _in_families(lines, spec.train_families, "train on")
    if (rankable := _in_families(lines, spec.rank_families, "rank")).intersection(common).empty:
        raise InputError("No line of the families to rank is genotyped. Choose other families.")
    classifies = any(entry.classifies(choice.settings) for entry, choice in zip(entries, models, strict=True))

    def records_of(name: str) -> tuple[pd.DataFrame, Adjustment | None]:
        records, adjustment = phenotypes.records_of(name), None
        if spec.use_design and phenotypes.has_design and classifies and has_classes(records):
            notes.append(
                f"{quoted(name)} is in classes, so its records are used as they are, without the trial design."
            )
        elif spec.use_design and phenotypes.has_design:
            adjustment = spec.adjustments.get(name, Adjustment())
            records = blue_records(phenotypes, name, adjustment, context or Context(), notes)
        return records[records["line"].isin(learned)].sort_values(["line", "environment", "value"]), adjustment

    traits = []
    for name in names:
        records, adjustment = records_of(name)
        values, trained = checked_values(name, records, dataset, common, reaches, notes)
        _check_needs(entries, records[records["line"].isin(trained)], dataset, notes)
        _check_pedigree(entries, name, trained, inputs, notes)
        splits = _splits(spec, records, lines, trained, dataset, files, notes) if spec.validation else []
        traits.append(TraitPlan(name, name in reversed_traits, records, values, trained, tuple(splits), adjustment))
    helping = tuple(records_of(name)[0] for name in helpers)
    frequent = {
        line for records in (*(trait.records for trait in traits), *helping) for line in records["line"].unique()
    }
    measured = tuple(trait.trait for trait in traits if not has_classes(trait.records))
    inputs = replace(
        inputs, frequent_lines=tuple(dataset.genotyped.intersection(list(frequent))), measured_traits=measured
    )
    return Plan(
        dataset,
        inputs,
        lines,
        rankable,
        models,
        tuple(traits),
        tuple(dict.fromkeys(notes)),
        validation,
        helping,
        spec.predictors,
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


def _in_families(lines: pd.DataFrame, families: tuple[str, ...] | None, purpose: str) -> pd.Index:
    """Checks and parents always stay: they link the trials, and are what candidates are compared with."""
    if families is None:
        return lines.index
    known = set(lines["family"])
    if unknown := [family for family in families if family not in known]:
        names = sorted(known - {""}, key=natural_order)
        cure = f"Choose from {listed(names, 10)}." if names else "The data name no families."
        raise InputError(f"There is no family {listed(unknown)} to {purpose}. {cure}")
    return lines.index[lines["family"].isin(families) | (lines["entry_type"] != CANDIDATE)]


def _splits(
    spec: PredictionSpec,
    records: pd.DataFrame,
    lines: pd.DataFrame,
    trained: pd.Index,
    dataset: Dataset,
    files: Files,
    notes: list[str],
) -> list[Split]:
    validation = spec.validation or Validation()
    if validation.folds:
        listed_folds = read_folds(files.source(validation.folds), TableOptions())
        folds, unmatched = own_folds(listed_folds, trained, validation.folds.name)
        notes += unmatched
        return split_records(records, folds, 1)
    everyone = lines.loc[lines["entry_type"] == CANDIDATE, "family"]
    families = everyone[trained[trained.isin(everyone.index)]]
    splits = []
    facts = dataset.environments.facts(pd.Index(records["environment"].unique()))
    for repeat in range(1, 2 if validation.scheme in WITHOUT_FOLDS else validation.repeats + 1):
        drawn = validation.scheme, validation.n_folds, spec.seed, repeat
        try:
            if validation.scheme in HYBRID_SCHEMES:
                if dataset.hybrids is None:
                    raise InputError(f"the scheme new-parents needs {CURES['parents']}, or use kfold.")
                splits += parent_splits(
                    records, dataset.hybrids[dataset.hybrids.index.isin(families.index)], *drawn[1:]
                )
            elif validation.by_environment:
                splits += environment_splits(records, facts, families.index, *drawn)
            else:
                own = split_records(records, draw_folds(families, *drawn), repeat)
                splits += (
                    [without_siblings(split, records, everyone) for split in own]
                    if validation.scheme == "new-families"
                    else own
                )
        except InputError as error:
            place = f"{dataset.phenotypes.source}, column {quoted(records['trait'].iloc[0])}"
            raise InputError(f"{place}: {error}") from error
    return splits
