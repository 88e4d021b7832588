"""Codes a plant's traits as the inputs of a selector, scaled so that the training plants span -1 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.language import ENGLISH, read_by
from gs_core.domain.messages import Message, tr
from gs_core.domain.spelling import spelled_alike

THIRDS = ("low", "middle", "high")


@dataclass(frozen=True)
class Feature:
    """How one trait becomes inputs of a selector.

    A trait of text has `levels`, the commonest first. One of numbers has a range from `low` to `high`, and `cuts` if
    it is divided into classes.
    """

    trait: str
    levels: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 0.0
    cuts: tuple[float, ...] = ()

    @classmethod
    def learn(cls, values: pd.Series, *, in_thirds: bool = False) -> "Feature":
        """Take the levels, or the range and any thirds, from a trait's values among the plants to train on."""
        if values.dtype != float:
            counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            return cls(values.name, tuple(counts.index))
        cuts = thirds(values) if in_thirds else ()
        return cls(values.name, low=float(values.min()), high=float(values.max()), cuts=cuts)

    @property
    def names(self) -> list[str]:
        """The names of the trait's inputs, in English. It has none if it never varied."""
        with read_by(ENGLISH):
            return self.titles

    @property
    def titles(self) -> list[str]:
        """The names of the trait's inputs, in the reader's language."""
        if self.levels:
            usual, *others = self.levels
            return [
                tr("{trait}: {level} against {usual}", trait=self.trait, level=level, usual=usual) for level in others
            ]
        if self.high > self.low:
            return [tr("{trait} (in thirds)", trait=self.trait) if self.cuts else self.trait]
        return []

    @property
    def step(self) -> float:
        """How far an input moves for one unit of the trait, or one class."""
        if self.levels:
            return 2.0
        if self.cuts:
            return 2 / len(self.cuts)
        return 2 / (self.high - self.low)

    def respelled(self, values: pd.Series) -> pd.Series:
        """The values, with each class spelled as it was among the plants trained on."""
        if values.dtype == float:
            return values
        return values.replace(spelled_alike(values.dropna().unique(), self.levels))

    def inputs(self, values: pd.Series) -> np.ndarray:
        """Plants × inputs. Each level but the commonest is an input of 1 or -1, and a number is scaled to its range."""
        if self.levels:
            has_level = values.to_numpy(object)[:, None] == np.array(self.levels[1:], object)
            return np.where(has_level, 1.0, -1.0)
        if not self.names:
            return np.empty((len(values), 0))
        steps = np.searchsorted(self.cuts, values.to_numpy()) if self.cuts else values.to_numpy() - self.low
        return (steps * self.step - 1)[:, None]

    def doubts(self, values: pd.Series) -> pd.Series:
        """Why each value cannot be scored, or "" if it can."""
        holds_numbers = values.dtype == float
        if values.notna().any() and holds_numbers and self.levels:
            raise InputError(Message("selector.learned_as_text", trait=self.trait))
        if values.notna().any() and not holds_numbers and not self.levels:
            raise InputError(Message("selector.learned_as_numbers", trait=self.trait))
        if self.levels or values.dtype != float:
            unfamiliar = ~values.isin(self.levels)
        else:
            # A value more than one training range outside that range is probably a typing error, or in another unit.
            unfamiliar = (values - (self.low + self.high) / 2).abs() > 1.5 * (self.high - self.low)
        doubts = pd.Series("", index=values.index, dtype=object)
        doubts = doubts.mask(unfamiliar, Message("picking.unfamiliar", trait=self.trait))
        return doubts.mask(values.isna(), Message("picking.not_scored", trait=self.trait))


def thirds(values: pd.Series) -> tuple[float, ...]:
    """The upper limits of the lower and the middle third. Ties may leave fewer than three classes."""
    return tuple(sorted(set(values.quantile([1 / 3, 2 / 3])) - {values.max()}))


def inputs_of(features: Sequence[Feature], traits: pd.DataFrame) -> np.ndarray:
    """Plants × inputs, for all the features side by side."""
    return np.hstack([feature.inputs(traits[feature.trait]) for feature in features])
