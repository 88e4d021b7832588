"""From a plant's traits to the inputs of a selector, each in [-1, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, quoted

THIRDS = ("low", "middle", "high")


@dataclass(frozen=True)
class Feature:
    """A trait of text has `levels`, the commonest first. One of numbers has a range, and `cuts` if it is classed."""

    trait: str
    levels: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 0.0
    cuts: tuple[float, ...] = ()

    @classmethod
    def learn(cls, values: pd.Series, *, in_thirds: bool = False) -> "Feature":
        if values.dtype != float:
            counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            return cls(values.name, tuple(counts.index))
        return cls(values.name, (), values.min(), values.max(), thirds(values) if in_thirds else ())

    @property
    def names(self) -> list[str]:
        """Of its inputs: none if the trait never varied."""
        if self.levels:
            return [f"{self.trait}: {level} against {self.levels[0]}" for level in self.levels[1:]]
        return [f"{self.trait} (in thirds)" if self.cuts else self.trait] if self.high > self.low else []

    @property
    def step(self) -> float:
        """How far an input moves for one unit of the trait, or one class."""
        return 2 / (1 if self.levels else len(self.cuts) or self.high - self.low)

    def inputs(self, values: pd.Series) -> np.ndarray:
        if self.levels:
            return 2.0 * (values.to_numpy(object)[:, None] == np.array(self.levels[1:], object)) - 1
        if not self.names:
            return np.empty((len(values), 0))
        steps = np.searchsorted(self.cuts, values.to_numpy()) if self.cuts else values.to_numpy() - self.low
        return (steps * self.step - 1)[:, None]

    def doubts(self, values: pd.Series) -> pd.Series:
        """Why each value cannot be scored, or "" if it can."""
        if values.notna().any() and (values.dtype == float) == bool(self.levels):
            kinds = ("numbers", "text") if self.levels else ("text", "numbers")
            raise InputError(f"{quoted(self.trait)} holds {kinds[0]}, and the selector learned it as {kinds[1]}.")
        if self.levels or values.dtype != float:
            strange = ~values.isin(self.levels)
        else:
            # Over a whole range beyond what was seen: a slip, or another unit.
            strange = (values - (self.low + self.high) / 2).abs() > 1.5 * (self.high - self.low)
        doubts = pd.Series("", index=values.index).mask(strange, f"{self.trait} unlike any trained on")
        return doubts.mask(values.isna(), f"{self.trait} not scored")


def thirds(values: pd.Series) -> tuple[float, ...]:
    """Upper limits of the lower classes. Ties may leave fewer than three classes."""
    return tuple(sorted(set(values.quantile([1 / 3, 2 / 3])) - {values.max()}))


def inputs_of(features: Sequence[Feature], traits: pd.DataFrame) -> np.ndarray:
    return np.hstack([feature.inputs(traits[feature.trait]) for feature in features])
