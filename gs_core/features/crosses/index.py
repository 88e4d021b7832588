"""What parents and crosses are ranked on: one trait with its target, or an index of several."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Index:
    """The `weights` by trait, and the `optima` of the traits that have one, as deviations from their means.

    A single trait keeps its unit and its sign, and its weight gives only the direction. Among several, a trait with
    an optimum counts by its distance from that, and the size of its weight is what one unit of distance costs.
    """

    weights: pd.Series
    optima: dict[str, float]

    @property
    def is_one_trait(self) -> bool:
        """Whether the ranking is on a single trait."""
        return len(self.weights) == 1

    @property
    def direction(self) -> float:
        """−1 if a lower value is always better, and otherwise 1."""
        if self.is_one_trait and not self.optima:
            return float(np.sign(self.weights.iloc[0]))
        return 1.0

    @property
    def linear_weights(self) -> pd.Series | None:
        """The weights that turn the traits into `values`, or None if an optimum makes those no weighted sum."""
        if self.is_one_trait:
            return pd.Series(1.0, self.weights.index)
        return None if self.optima else self.weights

    def values(self, traits: pd.DataFrame) -> pd.Series:
        """Give each row's value of the one trait, or its index, from a table with a column for each trait."""
        if self.is_one_trait:
            return traits[self.weights.index[0]]
        total = pd.Series(0.0, traits.index)
        for trait, weight in self.weights.to_dict().items():
            if trait in self.optima:
                total -= abs(weight) * (traits[trait] - self.optima[trait]).abs()
            else:
                total += weight * traits[trait]
        return total

    def distances(self, values: pd.Series) -> pd.Series | None:
        """Give the distance of a single trait's values from its optimum. None for any other kind of ranking."""
        if not self.is_one_trait or not self.optima:
            return None
        (optimum,) = self.optima.values()
        return (values - optimum).abs()

    def merits(self, values: pd.Series) -> pd.Series:
        """Score the result of `values` so that more is better."""
        distances = self.distances(values)
        return self.direction * values if distances is None else -distances
