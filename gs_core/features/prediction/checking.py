"""Whether a trait's records can be trained on and scored, and what the user should know of them."""

from collections.abc import Sequence

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant
from gs_core.features.data import Dataset
from gs_core.features.prediction.lines import LineSets
from gs_core.methods.catalogue import MAIN_EFFECT, entry_of
from gs_core.methods.catalogue.entry import ON_PLAIN_MEANS, USES_WEATHER, Entry
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.line_values import MIN_TRAINING_LINES, LineValues, line_values
from gs_core.methods.validation.splits import Split

# With fewer training lines, the user is warned that the accuracy is low.
FEW_LINES = 50
NAMES_SHOWN = 3


def checked_values(
    trait: str, records: pd.DataFrame, dataset: Dataset, sets: LineSets, entries: Sequence[Entry], notes: list[Message]
) -> tuple[LineValues, pd.Index]:
    """Return the line means of a trait's records, and the phenotyped lines that every chosen model can predict.

    Raises an InputError if those lines are too few or do not differ. Lesser faults are added to the notes.
    """
    file = dataset.phenotypes.source
    phenotyped = pd.Index(records["line"].unique())
    trained = phenotyped[phenotyped.isin(sets.predicted_by_all)]
    unpredictable = phenotyped[~phenotyped.isin(sets.predicted_by_any)]
    n_predicted_by_some = len(phenotyped) - len(trained) - len(unpredictable)
    if n_predicted_by_some:
        notes.append(
            Message(
                "prediction.predicted_by_some",
                trait=trait,
                n_lines=Message("prediction.tested_lines", count=n_predicted_by_some),
            )
        )
    if len(trained) < MIN_TRAINING_LINES:
        raise InputError(_too_few_lines(file, trait, len(trained), len(phenotyped)))

    values = line_values(records)
    _check_variation(file, trait, records, values, trained)

    unrelated = phenotyped.difference(sets.related)
    if len(unpredictable):
        advice = dataset.match_advice(phenotyped) or ()
        notes.append(
            Message(
                "prediction.ungenotyped_left_out",
                trait=trait,
                count=len(unpredictable),
                lines=_first_names(unpredictable),
                advice=advice,
            )
        )
    elif len(dataset.genotyped) and len(unrelated):
        advice = dataset.match_advice(phenotyped) or ()
        notes.append(
            Message(
                "prediction.ungenotyped_on_own_records",
                trait=trait,
                count=len(unrelated),
                lines=_first_names(unrelated),
                advice=advice,
            )
        )
    if len(trained) < FEW_LINES:
        notes.append(Message("prediction.few_lines", trait=trait, n_lines=len(trained)))
    n_groups = values.environments["group"].nunique()
    if n_groups > 1:
        how = _how_groups_are_compared(entries, are_related=bool(trained.isin(sets.related).any()))
        notes.append(Message("prediction.unlinked_groups", trait=trait, n_groups=n_groups, how=how))
    return values, trained


def check_environments(entries: Sequence[Entry], records: pd.DataFrame, dataset: Dataset, notes: list[Message]) -> None:
    """Raise an InputError if a model needs several environments, or weather, and these records lack them."""
    tested = pd.Index(records["environment"].unique())
    without_weather = tested.difference(dataset.environments.with_weather)
    for entry in entries:
        if "environments" in entry.needs and len(tested) < 2:
            raise InputError(Message("prediction.needs_environments", model=entry.title))
        if "weather" in entry.needs and len(without_weather) == len(tested):
            raise InputError(Message("prediction.needs_weather", model=entry.title))
        if USES_WEATHER in entry.abilities and 0 < len(without_weather) < len(tested):
            notes.append(Message("prediction.weather_missing", model=entry.title, environments=without_weather))


def notes_on_lacking_models(entries: Sequence[Entry], dataset: Dataset, *, by_environment: bool) -> list[Message]:
    """Name the models that a run on these data would have by default, but whose library does not load here."""
    notes = []
    reaction_norm = entry_of("reaction-norm")
    uses_weather = any(USES_WEATHER in entry.abilities for entry in entries)
    if (
        not uses_weather
        and {"weather", *reaction_norm.needs} <= dataset.offers
        and (lack := reaction_norm.known_lack())
    ):
        notes.append(Message("library.weather_unused", lack=lack))
    if by_environment and len(dataset.genotyped) and (lack := entry_of(MAIN_EFFECT).lack()):
        notes.append(Message("library.baseline_left_out", lack=lack))
    return notes


def check_pedigree(
    entries: Sequence[Entry], trait: str, trained: pd.Index, inputs: Inputs, notes: list[Message]
) -> None:
    """If a model needs the pedigree, note the training lines that it lacks. Raise an InputError if it lacks all."""
    if not any("pedigree" in entry.needs for entry in entries):
        return
    absent = trained.difference(inputs.related_lines)
    if len(absent) == len(trained):
        raise InputError(Message("prediction.pedigree_unmatched", related=inputs.related_lines, trained=trained))
    if len(absent):
        notes.append(
            Message(
                "prediction.pedigree_lacks_lines",
                trait=trait,
                n_lines=Message("prediction.tested_lines", count=len(absent)),
                lines=_first_names(absent),
            )
        )


def check_scorable(splits: Sequence[Split], records: pd.DataFrame, dataset: Dataset) -> None:
    """Raise an InputError if there are splits, and none of the records that they hold out has a value."""
    if splits and not any(records.loc[split.tested, "value"].notna().any() for split in splits):
        raise InputError(
            Message("prediction.nothing_to_score", file=dataset.phenotypes.source, trait=records["trait"].iloc[0])
        )


def _too_few_lines(file: str, trait: str, n_trained: int, n_phenotyped: int) -> Message:
    """Say whether it is values or genotypes that too few lines have."""
    if n_trained == n_phenotyped:
        return Message(
            "prediction.too_few_phenotyped", file=file, trait=trait, n_lines=n_trained, fewest=MIN_TRAINING_LINES
        )
    return Message("prediction.too_few_genotyped", file=file, trait=trait, n_lines=n_trained, fewest=MIN_TRAINING_LINES)


def _check_variation(file: str, trait: str, records: pd.DataFrame, values: LineValues, trained: pd.Index) -> None:
    """Raise an InputError if the training lines do not differ, before or after environment effects are removed."""
    if is_constant(records.loc[records["line"].isin(trained), "value"]):
        constant = records.loc[records["line"] == trained[0], "value"].iloc[0]
        raise InputError(Message("prediction.constant_trait", file=file, trait=trait, value=constant))
    means = values.table["value"]
    if is_constant(means[trained]) or means.std() < 1e-10 * records["value"].std():
        raise InputError(Message("prediction.constant_within_environments", file=file, trait=trait))


def _how_groups_are_compared(entries: Sequence[Entry], *, are_related: bool) -> Message:
    """Say how lines are compared across groups of environments that have no line in common."""
    if not are_related:
        return Message("prediction.groups_apart")
    for entry in entries:
        if ON_PLAIN_MEANS in entry.abilities:
            return Message("prediction.groups_taken_as_equal", model=entry.title)
    return Message("prediction.groups_linked_by_kinship")


def _first_names(lines: pd.Index) -> Message:
    """Name the first few lines and count the rest, so that a stored note does not hold thousands of names."""
    if len(lines) <= NAMES_SHOWN:
        return Message("prediction.names", names=lines)
    return Message("prediction.first_names", names=lines[:NAMES_SHOWN], n_more=len(lines) - NAMES_SHOWN)
