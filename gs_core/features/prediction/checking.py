"""Whether a trait's records can be trained on and scored, and what the user should know of them."""

from collections.abc import Sequence

import pandas as pd

from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.rounding import is_constant
from gs_core.features.data import Dataset
from gs_core.features.prediction.lines import LineSets
from gs_core.methods.catalogue.entry import ON_PLAIN_MEANS, USES_WEATHER, Entry
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.line_values import MIN_TRAINING_LINES, LineValues, line_values
from gs_core.methods.validation.splits import Split

# With fewer training lines, the user is warned that the accuracy is low.
FEW_LINES = 50


def checked_values(
    trait: str, records: pd.DataFrame, dataset: Dataset, sets: LineSets, entries: Sequence[Entry], notes: list[str]
) -> tuple[LineValues, pd.Index]:
    """Return the line means of a trait's records, and the phenotyped lines that every chosen model can predict.

    Raises an InputError if those lines are too few or do not differ. Lesser faults are added to the notes.
    """
    place = f"{dataset.phenotypes.source}, column {quoted(trait)}"
    phenotyped = pd.Index(records["line"].unique())
    trained = phenotyped[phenotyped.isin(sets.predicted_by_all)]
    unpredictable = phenotyped[~phenotyped.isin(sets.predicted_by_any)]
    n_predicted_by_some = len(phenotyped) - len(trained) - len(unpredictable)
    if n_predicted_by_some:
        notes.append(
            f"{quoted(trait)}: only some models can predict {counted(n_predicted_by_some, 'tested line')}, "
            "which none is scored on."
        )
    if len(trained) < MIN_TRAINING_LINES:
        have = "have a value" if len(trained) == len(phenotyped) else "have both a value and a genotype"
        raise InputError(
            f"{place}: too few lines to train on. Only {len(trained)} {have}, and at "
            f"least {MIN_TRAINING_LINES} are needed. Add lines or families, or check that the IDs match."
        )
    values = line_values(records)
    _check_variation(place, records, values, trained)

    def note_lines_without_genotype(lines: pd.Index, consequence: str) -> None:
        notes.append(
            f"{quoted(trait)}: no genotype for {counted(len(lines), 'phenotyped line')} "
            f"({listed(lines, 3)}), so {consequence}. {dataset.match_advice(phenotyped)}".strip()
        )

    unrelated = phenotyped.difference(sets.related)
    if len(unpredictable):
        note_lines_without_genotype(unpredictable, "neither trained on nor ranked")
    elif len(dataset.genotyped) and len(unrelated):
        note_lines_without_genotype(unrelated, "judged on their own records alone")
    if len(trained) < FEW_LINES:
        notes.append(
            f"{quoted(trait)}: with only {len(trained)} lines to train on, the accuracy is low and only roughly known."
        )
    n_groups = values.environments["group"].nunique()
    if n_groups > 1:
        how = _how_groups_are_compared(entries, are_related=bool(trained.isin(sets.related).any()))
        notes.append(f"{quoted(trait)}: the environments fall into {n_groups} groups that share no line. {how}")
    return values, trained


def check_environments(entries: Sequence[Entry], records: pd.DataFrame, dataset: Dataset, notes: list[str]) -> None:
    """Raise an InputError if a model needs several environments, or weather, and these records lack them."""
    tested = pd.Index(records["environment"].unique())
    without_weather = tested.difference(dataset.environments.with_weather)
    for entry in entries:
        if "environments" in entry.needs and len(tested) < 2:
            raise InputError(
                f"{entry.title} needs records from several environments. Name the column that holds them "
                "(--column environment=NAME), or choose another model."
            )
        if "weather" in entry.needs and len(without_weather) == len(tested):
            raise InputError(f"{entry.title} needs the trials' weather. Add it (--weather), or choose another model.")
        if USES_WEATHER in entry.abilities and 0 < len(without_weather) < len(tested):
            notes.append(
                f"{entry.title} has no weather for {listed(without_weather, 8)}, and takes it there to be the usual."
            )


def check_pedigree(entries: Sequence[Entry], trait: str, trained: pd.Index, inputs: Inputs, notes: list[str]) -> None:
    """If a model needs the pedigree, note the training lines that it lacks. Raise an InputError if it lacks all."""
    if not any("pedigree" in entry.needs for entry in entries):
        return
    absent = trained.difference(inputs.related_lines)
    if len(absent) == len(trained):
        raise InputError(
            f"The pedigree ({listed(inputs.related_lines, 3)}) has none of the lines to train on "
            f"({listed(trained, 3)}). Spell the IDs alike in both."
        )
    if len(absent):
        notes.append(
            f"{quoted(trait)}: the pedigree lacks {counted(len(absent), 'tested line')} ({listed(absent, 3)}), "
            "which only the markers relate."
        )


def check_scorable(splits: Sequence[Split], records: pd.DataFrame, dataset: Dataset) -> None:
    """Raise an InputError if there are splits, and none of the records that they hold out has a value."""
    if splits and not any(records.loc[split.tested, "value"].notna().any() for split in splits):
        raise InputError(
            f"{dataset.phenotypes.source}, column {quoted(records['trait'].iloc[0])}: every record that is held out is "
            "set aside, or stands in a trial that cannot be fitted. Correct those records, or choose another scheme."
        )


def _check_variation(place: str, records: pd.DataFrame, values: LineValues, trained: pd.Index) -> None:
    """Raise an InputError if the training lines do not differ, before or after environment effects are removed."""
    if is_constant(records.loc[records["line"].isin(trained), "value"]):
        constant = records.loc[records["line"] == trained[0], "value"].iloc[0]
        raise InputError(
            f"{place}: the trait is constant ({constant:g} for every line), so there is nothing to rank on. "
            "Choose another trait, or correct the column."
        )
    means = values.table["value"]
    if is_constant(means[trained]) or means.std() < 1e-10 * records["value"].std():
        raise InputError(
            f"{place}: the trait is constant once environment effects are removed, so there is nothing to rank "
            "on. Check that each environment holds several lines, and which columns name the environment."
        )


def _how_groups_are_compared(entries: Sequence[Entry], *, are_related: bool) -> str:
    """Say how lines are compared across groups of environments that have no line in common."""
    if not are_related:
        return "Without markers or a pedigree to link them, a line's value is its lead within its group."
    for entry in entries:
        if ON_PLAIN_MEANS in entry.abilities:
            return (
                f"{entry.title} takes the groups to be equally good on average. "
                "The default model links them by kinship."
            )
    return "Lines are compared across them through their markers or pedigree."
