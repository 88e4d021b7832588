"""Whether a trait's records can be learned from, and what the user should know of them."""

from collections.abc import Iterable
from functools import reduce

import pandas as pd

from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.rounding import is_constant
from gs_core.features.data import Dataset
from gs_core.features.prediction.lines import LineSets
from gs_core.methods.catalogue.entry import Entry
from gs_core.methods.models.line_values import MIN_TRAINING_LINES, LineValues, line_values

FEW_LINES = 50
# These models train on least-squares line means, as other programs do.
ON_PLAIN_MEANS = ("gblup", "rrblup")


def checked_values(
    trait: str, records: pd.DataFrame, dataset: Dataset, sets: LineSets, entries: Iterable[Entry], notes: list[str]
) -> tuple[LineValues, pd.Index]:
    """The line means of the records, and the tested lines that all the chosen models can predict."""
    place = f"{dataset.phenotypes.source}, column {quoted(trait)}"
    measured = pd.Index(records["line"].unique())
    trained = measured[measured.isin(sets.common)]
    ungenotyped = measured[~measured.isin(reduce(pd.Index.union, sets.reaches))]
    if partly := len(measured) - len(trained) - len(ungenotyped):
        notes.append(
            f"{quoted(trait)}: only some models can predict {counted(partly, 'tested line')}, which none is scored on."
        )
    if len(trained) < MIN_TRAINING_LINES:
        have = "have a value" if len(trained) == len(measured) else "have both a value and a genotype"
        raise InputError(
            f"{place}: too few lines to train on. Only {len(trained)} {have}, and at "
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
    elif len(dataset.genotyped) and len(unmarked := measured.difference(sets.related)):
        notes.append(
            f"{quoted(trait)}: no genotype for {counted(len(unmarked), 'phenotyped line')} "
            f"({listed(unmarked, 3)}), so judged on their own records alone. {dataset.match_advice(measured)}".strip()
        )
    if len(trained) < FEW_LINES:
        notes.append(
            f"{quoted(trait)}: with only {len(trained)} lines to train on, the accuracy is low and only roughly known."
        )
    if (n_groups := values.environments["group"].nunique()) > 1:
        how = _across_unlinked_groups(entries, are_related=bool(trained.isin(sets.related).any()))
        notes.append(f"{quoted(trait)}: the environments fall into {n_groups} groups that share no line. {how}")
    return values, trained


def _across_unlinked_groups(entries: Iterable[Entry], *, are_related: bool) -> str:
    """What compares lines across groups of environments that have no line in common."""
    if not are_related:
        return "Without markers or a pedigree to link them, a line's value is its lead within its group."
    textbook = [entry.title for entry in entries if entry.name in ON_PLAIN_MEANS]
    if textbook:
        return f"{textbook[0]} takes the groups to be equally good on average. The default model links them by kinship."
    return "Lines are compared across them through their markers or pedigree."
