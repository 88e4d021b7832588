"""Transformations for skewed counts: which one to propose, and how to apply the one that the user accepts."""

from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

Transformation = Literal["none", "sqrt", "log"]
DESCRIPTIONS: dict[Transformation, Message] = {
    "sqrt": Message("transformation.sqrt"),
    "log": Message("transformation.log"),
}
FEWEST_RECORDS = 30
LEAST_SKEWNESS = 1.0
HIGHEST_SCORE = 10


def transformed(values: pd.Series, transformation: Transformation, trait: str) -> pd.Series:
    """The values on the scale chosen. Both transformations keep zeros at zero, and refuse negative values."""
    if transformation == "none":
        return values
    if values.min() < 0:
        raise InputError(
            Message(
                "transformation.negative_values",
                trait=trait,
                lowest=values.min(),
                transformation=DESCRIPTIONS[transformation],
            )
        )
    return np.sqrt(values) if transformation == "sqrt" else np.log1p(values)


def scale_in_words(transformation: Transformation) -> Message:
    """The words that follow a difference, such as "in the trait's unit"."""
    if transformation == "none":
        return Message("transformation.traits_unit")
    return Message("transformation.scale", transformation=DESCRIPTIONS[transformation])


def proposed_transformation(values: pd.Series, trials: pd.Series) -> Transformation:
    """For counts with a skewness above 1 within trials, the transformation that leaves least. Otherwise "none".

    Scores from 1 up and yes-or-no traits are no counts. Nor is anything proposed that leaves over three quarters of
    the skewness, as happens when it comes from a major gene.
    """
    present = values.dropna()
    if len(present) < FEWEST_RECORDS or present.min() < 0 or (present % 1 != 0).any() or present.nunique() < 4:
        return "none"
    if present.min() >= 1 and present.max() <= HIGHEST_SCORE:
        return "none"
    trials = trials[values.notna()]
    before = _skewness(present, trials)
    after = {name: abs(_skewness(transformed(present, name, ""), trials)) for name in DESCRIPTIONS}
    best = min(after, key=after.__getitem__)
    return best if before > LEAST_SKEWNESS and after[best] < 0.75 * before else "none"


def _skewness(values: pd.Series, trials: pd.Series) -> float:
    """The skewness of the deviations from the trials' means."""
    return float((values - values.groupby(trials).transform("mean")).skew())


def transformation_notes(
    values: pd.Series, trials: pd.Series, transformation: Transformation, trait: str
) -> list[Message]:
    """Say which scale the results are on or, for untransformed `values` that are skewed counts, propose one."""
    if transformation != "none":
        return [Message("transformation.applied", trait=trait, transformation=DESCRIPTIONS[transformation])]
    proposal = proposed_transformation(values, trials)
    if proposal == "none":
        return []
    return [Message("transformation.proposed", trait=trait, transformation=DESCRIPTIONS[proposal], name=proposal)]
