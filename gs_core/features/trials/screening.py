"""What the user is told of the records that the screening changed, and how they overrule it."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.trials.screening import RESCALED
from gs_core.methods.trials.set_aside import alike_changes


@dataclass(frozen=True)
class Overruling:
    """What the user asks of the next fit: the records to keep as typed, and whether to screen at all."""

    kept: tuple[str, ...] = ()
    screened: bool = True


def describe_changes(changes: pd.DataFrame) -> dict[str, list[Message]]:
    """By record key, a sentence for each record set aside, and one for the first record of each trial rescaled."""
    sentences: dict[str, list[Message]] = {}
    rescaled = changes["action"] == RESCALED
    for rows in alike_changes(changes[rescaled], ["trait", "trial"]):
        first = rows.iloc[0]
        trait = _in_trial(first["trait"], first["trial"])
        sentences[first["record"]] = [
            Message(
                "screening.trial_changed",
                file=first["file"],
                row=first["row"],
                count=len(rows),
                trait=trait,
                reason=first["reason"],
            )
        ]
    for change in changes[~rescaled].itertuples():
        sentence = Message(
            "screening.record_changed",
            file=change.file,
            row=change.row,
            trait=change.trait,
            entry=_in_trial(change.line, change.trial),
            value=change.value,
            reason=change.reason,
        )
        sentences.setdefault(change.record, []).append(sentence)
    return sentences


def _in_trial(name: str, trial: str) -> Message | str:
    """A line's or a trait's name, followed by its trial's if that has one."""
    return Message("screening.in_trial", name=name, trial=trial) if trial else name
