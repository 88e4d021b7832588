"""Checks a spec against its data and makes its plan, so that bad input is refused before any model is fitted.

A cell is a possible training record: a plot, or a line's BLUE in a trial. `learned` records are those of the families
to train on. A helper is a trait that helps to predict the others, and is not ranked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Target
from gs_core.features.data import Dataset, Files
from gs_core.features.prediction.checking import (
    check_environments,
    check_pedigree,
    check_scorable,
    checked_values,
    notes_on_lacking_models,
)
from gs_core.features.prediction.defaults import with_scheme_chosen, with_scheme_for_records
from gs_core.features.prediction.inputs import inputs_for
from gs_core.features.prediction.lines import LineSets, line_sets
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.records import LearnedRecords, TraitRecords, in_varying_trials
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.features.prediction.splitting import Splitter, twins_in
from gs_core.methods.catalogue import find_model
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS, Entry
from gs_core.methods.models.classes import has_classes
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.line_values import LineValues, line_values
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.set_aside import set_aside_notes
from gs_core.methods.validation.twins import NO_TWINS


@dataclass(frozen=True, eq=False)
class _CheckedTrait:
    """A trait whose records can be trained on. The fields are those of `TraitPlan`."""

    trait: str
    learned: LearnedRecords
    values: LineValues
    trained: pd.Index


def make_plan(spec: PredictionSpec, dataset: Dataset, files: Files, context: Context | None = None) -> Plan:
    """Screen the records, fit the trials' designs and draw the folds. Raises an InputError if the run cannot work."""
    if not spec.traits or not spec.models:
        raise InputError(Message("prediction.nothing_chosen"))
    context = context or Context()
    spec = with_scheme_chosen(spec, dataset)
    choices = {find_model(choice.name): choice for choice in spec.models}
    entries = list(choices)
    for entry in entries:
        entry.check_library()
    models = tuple(ModelChoice(entry.name, entry.complete(choice.settings)) for entry, choice in choices.items())
    phenotypes = dataset.phenotypes
    trait_names = _as_spelled_in(phenotypes, spec.traits)
    helper_names = [name for name in _as_spelled_in(phenotypes, spec.helpers) if name not in trait_names]
    validation = spec.validation or Validation()
    _check_helpers(helper_names, entries, validation)
    lower_is_better = _as_spelled_in(phenotypes, spec.lower_is_better)
    optima = {phenotypes.find_trait(name): optimum for name, optimum in spec.optima.items()}
    inputs = inputs_for(spec, dataset, entries)
    sets = line_sets(spec, dataset, inputs)
    further = [name for adjustment in spec.adjustments.values() for name in adjustment.further_traits]
    notes = dataset.notes_on([*trait_names, *helper_names, *further])
    if spec.fixed_markers and spec.validation:
        notes.append(Message("prediction.fixed_markers_flatter"))
    classifies = any(entry.classifies(choice.settings) for entry, choice in zip(entries, models, strict=True))

    checked = []
    for name in trait_names:
        learned = _learned_records(name, spec, phenotypes, sets, context, notes, classifies=classifies)
        values, trained = checked_values(name, learned.records, dataset, sets, entries, notes)
        notes += learned.source.scale_notes(learned.cells)
        check_environments(entries, learned.records[learned.records["line"].isin(trained)], dataset, notes)
        check_pedigree(entries, name, trained, inputs, notes)
        checked.append(_CheckedTrait(name, learned, values, trained))
    if validation.by_default:
        # Some trials may have proved unfit, which can change the scheme that suits.
        spec = with_scheme_for_records(spec, dataset, sets, [trait.learned for trait in checked])
    by_environment = bool(spec.validation and spec.validation.by_environment and spec.validation.scheme != "replay")
    notes += notes_on_lacking_models(entries, dataset, by_environment=by_environment)

    traits = []
    changes = []
    for trait in checked:
        splitter = Splitter(spec, dataset, sets, trait.learned.source.cells, _usable_cells(trait.learned, validation))
        target = Target.of(lower_is_better=trait.trait in lower_is_better, optimum=optima.get(trait.trait))
        trait_plan, trait_changes = _plan_trait(trait, target, splitter, files, notes)
        traits.append(trait_plan)
        changes += trait_changes
    helpers = [
        _learned_records(name, spec, phenotypes, sets, context, notes, classifies=classifies) for name in helper_names
    ]
    changes += [helper.source.set_aside(helper.cells) for helper in helpers]
    set_aside = pd.concat(changes).drop_duplicates(["trait", "record"], ignore_index=True)
    notes += set_aside_notes(set_aside)

    return Plan(
        spec=spec,
        dataset=dataset,
        inputs=_with_training_facts(inputs, dataset, traits, helpers),
        lines=sets.table,
        rankable=sets.rankable,
        models=models,
        traits=tuple(traits),
        notes=tuple(dict.fromkeys(notes)),
        helpers=tuple(helpers),
        set_aside=set_aside,
        twins=twins_in(dataset) if spec.validation else NO_TWINS,
    )


def _as_spelled_in(phenotypes: Phenotypes, traits: Sequence[str]) -> list[str]:
    """These traits as the files spell them, each once."""
    return list(dict.fromkeys(phenotypes.find_trait(name) for name in traits))


def _check_helpers(helpers: list[str], entries: Sequence[Entry], validation: Validation) -> None:
    if helpers and not any(SEVERAL_TRAITS in entry.abilities for entry in entries):
        raise InputError(Message("prediction.helpers_unused"))
    if validation.helpers_known and not helpers:
        raise InputError(Message("prediction.no_helpers"))


def _learned_records(
    trait: str,
    spec: PredictionSpec,
    phenotypes: Phenotypes,
    sets: LineSets,
    context: Context,
    notes: list[Message],
    *,
    classifies: bool,
) -> LearnedRecords:
    """Make a trait's training records: each trial's BLUEs where the spec and the data allow, and else the plots."""
    by_design = spec.use_design and (phenotypes.has_design or trait in phenotypes.reported_errors)
    if by_design and classifies and has_classes(phenotypes.records_of(trait)):
        by_design = False
        notes.append(Message("prediction.classes_without_design", trait=trait))
    source = TraitRecords(phenotypes, trait, spec.adjustments.get(trait, Adjustment()), by_design=by_design)
    cells = source.cells["line"].isin(sets.learned).to_numpy()
    return LearnedRecords(source, cells, source.records(cells, context, notes))


def _usable_cells(learned: LearnedRecords, validation: Validation) -> np.ndarray:
    """Mark the training cells that have a value. A replay and a default scheme also skip trials that do not vary."""
    if validation.by_default or validation.scheme == "replay":
        return in_varying_trials(learned.by_cell)
    return learned.by_cell["value"].notna().to_numpy()


def _plan_trait(
    trait: _CheckedTrait, target: Target, splitter: Splitter, files: Files, notes: list[Message]
) -> tuple[TraitPlan, list[pd.DataFrame]]:
    """Draw a trait's folds and make the records to score against. Also returns tables of the plots set aside."""
    learned = trait.learned
    source = learned.source
    splits = tuple(splitter.splits(files, notes)) if splitter.spec.validation else ()
    records = learned.records
    observed = trait.values
    changes = [source.set_aside(learned.cells)]
    # Families that are ranked but not trained on can be scored against their records.
    only_scored = np.any([split.tested for split in splits], axis=0) & ~learned.cells
    if only_scored.any():
        records = source.records(learned.cells | only_scored)
        observed = line_values(records)
        changes.append(source.set_aside(learned.cells | only_scored))
    by_cell = source.cells.join(records[["value", "weight"]])
    check_scorable(splits, by_cell, splitter.dataset)
    plan = TraitPlan(
        trait=trait.trait,
        target=source.adjustment.fitted_target(target, trait.trait),
        learned=learned,
        values=trait.values,
        trained=trait.trained,
        records=by_cell,
        observed=observed,
        scorable=splitter.scorable,
        splits=splits,
    )
    return plan, changes


def _with_training_facts(
    inputs: Inputs, dataset: Dataset, traits: list[TraitPlan], helpers: list[LearnedRecords]
) -> Inputs:
    """Tell the models which genotyped lines the fits will share, and which traits are not in classes."""
    training_lines: set[str] = set()
    for learned in [trait.learned for trait in traits] + helpers:
        training_lines.update(learned.source.cells.loc[learned.cells, "line"].unique())
    return replace(
        inputs,
        frequent_lines=tuple(dataset.genotyped.intersection(list(training_lines))),
        measured_traits=tuple(trait.trait for trait in traits if not has_classes(trait.learned.records)),
    )
