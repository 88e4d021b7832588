"""What the user is told of the records that the screening changed, and how they overrule it."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.errors import counted
from gs_core.methods.trials.screening import RESCALED


@dataclass(frozen=True)
class Overruling:
    """What the user asks of the next fit: the records to keep as typed, and whether to screen at all."""

    kept: tuple[str, ...] = ()
    screened: bool = True


def describe_changes(changes: pd.DataFrame) -> pd.Series:
    """By record key, a sentence for each record set aside, and one for the first record of each trial rescaled."""
    sentences = {}
    rescaled = changes["action"] == RESCALED
    for (trait, trial, reason), rows in changes[rescaled].groupby(["trait", "trial", "reason"]):
        first = rows.iloc[0]
        where = f" in {trial}" if trial else ""
        sentences[first["record"]] = (
            f"{first['file']}, from row {first['row']}: {counted(len(rows), 'record')} of {trait}{where} are {reason}."
        )
    for change in changes[~rescaled].itertuples():
        entry = f"{change.line} in {change.trial}" if change.trial else change.line
        sentence = f"{change.file}, row {change.row}: {change.trait} of {entry} is {change.value:g}, {change.reason}."
        if change.record in sentences:
            sentences[change.record] += f"\n{sentence}"
        else:
            sentences[change.record] = sentence
    return pd.Series(sentences, dtype=str)
