"""Checks a spec against its data and lays out the work, so that bad input is refused before any fit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.analyses.dataset import Dataset
from gs_core.analyses.files import Files
from gs_core.analyses.prediction.blues import blue_records
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.catalogue import CATALOGUE, SEVERAL_TRAITS, USES_WEATHER, Entry, find_model
from gs_core.data.context import Context
from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.keys import natural_order
from gs_core.data.phenotypes import CANDIDATE
from gs_core.models.contract import Inputs
from gs_core.models.line_values import MIN_TRAINING_LINES, LineValues, is_constant, line_values
from gs_core.models.nets.devices import find_device
from gs_core.readers.folds import read_folds
from gs_core.readers.table import TableOptions
from gs_core.trials.corrections import Adjustment
from gs_core.validation.environment_splits import environment_splits
from gs_core.validation.splits import WITHOUT_FOLDS, Split, draw_folds, own_folds, split_records

FEW_LINES = 50
# Tukey's "far out" is 3; twice that leaves skewed traits alone and still catches a slipped decimal mark.
FAR_OUT = 6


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
    """`lines` has the family and entry type of every line, and `ranked` names those to rank."""

    dataset: Dataset
    inputs: Inputs
    lines: pd.DataFrame
    ranked: pd.Index
    models: tuple[ModelChoice, ...]
    traits: tuple[TraitPlan, ...]
    notes: tuple[str, ...]
    by_environment: bool
    past_weather: bool

    def records_for(self, model: str, trait: TraitPlan, training: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """A model of several traits also gets the others, but only from the cells that it trains on."""
        records = trait.records[training]
        if model not in CATALOGUE or SEVERAL_TRAITS not in CATALOGUE[model].abilities:
            return records
        cells = records[["line", "environment"]].drop_duplicates()
        return pd.concat([records, *(other.records.merge(cells) for other in self.traits if other is not trait)])


def line_table(dataset: Dataset) -> pd.DataFrame:
    lines = dataset.phenotypes.lines
    return lines.reindex(lines.index.union(dataset.genotyped)).fillna({"family": "", "entry_type": CANDIDATE})


def make_plan(spec: PredictionSpec, dataset: Dataset, files: Files, context: Context | None = None) -> Plan:
    if not spec.traits or not spec.models:
        raise InputError("Choose at least one trait and one model.")
    entries = {find_model(choice.name): choice for choice in spec.models}
    models = tuple(ModelChoice(entry.name, entry.complete(choice.settings)) for entry, choice in entries.items())
    if spec.device not in ("auto", "cpu"):
        find_device(spec.device)
    phenotypes = dataset.phenotypes
    names = list(dict.fromkeys(phenotypes.find_trait(name) for name in spec.traits))
    reversed_traits = {phenotypes.find_trait(name) for name in spec.lower_is_better}
    needs = {need for entry in entries for need in entry.needs}
    if "genotypes" in needs or ("relationships" in needs and dataset.relationship is None):
        dataset.require_genotypes()
    if len(dataset.genotyped):
        dataset.require_shared_lines()
    lines, notes = line_table(dataset), list(dataset.notes)
    learned = _in_families(lines, spec.train_families, "train on")
    ranked = _in_families(lines, spec.rank_families, "rank").intersection(dataset.predictable)
    if ranked.empty:
        raise InputError("No line of the families to rank is genotyped. Choose other families.")
    traits = []
    for name in names:
        records, adjustment = phenotypes.records_of(name), None
        if spec.use_design and phenotypes.has_design:
            adjustment = spec.adjustments.get(name, Adjustment())
            records = blue_records(phenotypes, name, adjustment, context or Context(), notes)
        records = records[records["line"].isin(learned)].sort_values(["line", "environment", "value"])
        values, trained = _checked_values(name, records, dataset, notes)
        _check_needs(entries, records[records["line"].isin(trained)], dataset, notes)
        splits = _splits(spec, records, lines.loc[trained], dataset, files, notes) if spec.validation else []
        traits.append(TraitPlan(name, name in reversed_traits, records, values, trained, tuple(splits), adjustment))
    frequent = {line for trait in traits for line in trait.trained}
    groups = phenotypes.plots.groupby("line")["maturity_group"].max()
    about_lines = dataset.genotypes, spec.data.markers, phenotypes.families, tuple(frequent)
    inputs, validation = (
        Inputs(*about_lines, dataset.environments, dataset.marker_map, groups, dataset.relationship),
        spec.validation or Validation(),
    )
    scheme = validation.by_environment, validation.past_weather
    return Plan(dataset, inputs, lines, ranked, models, tuple(traits), tuple(dict.fromkeys(notes)), *scheme)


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


def _checked_values(
    trait: str, records: pd.DataFrame, dataset: Dataset, notes: list[str]
) -> tuple[LineValues, pd.Index]:
    place = f"{dataset.phenotypes.source}, column {quoted(trait)}"
    measured = pd.Index(records["line"].unique())
    trained, ungenotyped = measured[(known := measured.isin(dataset.predictable))], measured[~known]
    if len(trained) < MIN_TRAINING_LINES:
        raise InputError(
            f"{place}: too few lines to train on. Only {len(trained)} have both a value and a genotype, and at "
            f"least {MIN_TRAINING_LINES} are needed. Add lines or families, or check that the IDs match."
        )
    values = line_values(records)
    if is_constant(records.loc[records["line"].isin(trained), "value"]):
        raise InputError(
            f"{place}: the trait is constant ({records.loc[records['line'] == trained[0], 'value'].iloc[0]:g} "
            "for every line), so there is nothing to rank on. Choose another trait, or correct the column."
        )
    if is_constant(values.table.loc[trained, "value"]) or values.table["value"].std() < 1e-10 * records["value"].std():
        raise InputError(
            f"{place}: the trait is constant once environment effects are removed, so there is nothing to rank "
            "on. Check that each environment holds several lines, and which columns name the environment."
        )
    if len(ungenotyped):
        notes.append(
            f"{quoted(trait)}: no genotype for {counted(len(ungenotyped), 'phenotyped line')} "
            f"({listed(ungenotyped, 3)}), so neither trained on nor ranked. {dataset.match_advice(measured)}".strip()
        )
    if len(trained) < FEW_LINES:
        notes.append(f"{quoted(trait)}: with only {len(trained)} lines to train on, every figure is rough.")
    if (n_groups := values.environments["group"].nunique()) > 1:
        notes.append(
            f"{quoted(trait)}: the environments fall into {n_groups} groups that share no line. The groups are "
            "taken to be equally good on average, so compare lines across them with care."
        )
    _note_far_out(place, records, notes)
    return values, trained


def _note_far_out(place: str, records: pd.DataFrame, notes: list[str]) -> None:
    deviations = records["value"] - records.groupby("environment")["value"].transform("median")
    low, high = deviations.quantile([0.25, 0.75])
    reach = FAR_OUT * (high - low)
    far = records[(deviations < low - reach) | (deviations > high + reach)]
    if reach > 0 and len(far):
        worst = far.loc[deviations[far.index].abs().idxmax()]
        notes.append(
            f"{place}: {counted(len(far), 'value')} far from the rest, such as {worst['value']:g} for "
            f"{quoted(worst['line'])}. All were used: correct any that are slips."
        )


def _splits(
    spec: PredictionSpec, records: pd.DataFrame, lines: pd.DataFrame, dataset: Dataset, files: Files, notes: list[str]
) -> list[Split]:
    validation = spec.validation or Validation()
    if validation.folds:
        listed_folds = read_folds(files.source(validation.folds), TableOptions())
        folds, unmatched = own_folds(listed_folds, lines.index, validation.folds.name)
        notes += unmatched
        return split_records(records, folds, 1)
    families = lines.loc[lines["entry_type"] == CANDIDATE, "family"]
    splits = []
    facts = dataset.environments.facts(pd.Index(records["environment"].unique()))
    for repeat in range(1, 2 if validation.scheme in WITHOUT_FOLDS else validation.repeats + 1):
        drawn = validation.scheme, validation.n_folds, spec.seed, repeat
        try:
            if validation.by_environment:
                splits += environment_splits(records, facts, families.index, *drawn)
            else:
                splits += split_records(records, draw_folds(families, *drawn), repeat)
        except InputError as error:
            place = f"{dataset.phenotypes.source}, column {quoted(records['trait'].iloc[0])}"
            raise InputError(f"{place}: {error}") from error
    return splits
