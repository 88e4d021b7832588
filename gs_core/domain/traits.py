"""A trait, apart from any one file's column of it."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gs_core.domain.messages import Message

Direction = Literal["more", "less", "optimum"]
Scale = Literal["continuous", "whole numbers", "classes"]


@dataclass(frozen=True)
class Target:
    """What is wanted of a trait: more, less, or a value near an `optimum`."""

    direction: Direction = "more"
    optimum: float | None = None

    def __post_init__(self) -> None:
        if (self.direction == "optimum") != (self.optimum is not None):
            raise ValueError("an optimum needs a value, and no other direction takes one")

    @classmethod
    def of(cls, *, lower_is_better: bool, optimum: float | None = None) -> "Target":
        """Make the target that a spec describes by these two fields. An optimum overrules the direction."""
        if optimum is not None:
            return cls("optimum", optimum)
        return cls("less" if lower_is_better else "more")

    @property
    def lower_is_better(self) -> bool:
        """Whether less of the trait is always better."""
        return self.direction == "less"

    @property
    def description(self) -> Message:
        """A sentence such as "More is better."."""
        if self.optimum is not None:
            return Message("target.optimum", optimum=self.optimum)
        return Message("target.less") if self.lower_is_better else Message("target.more")

    def about(self, mean: float) -> "Target":
        """Give the same target for values that are deviations from this mean."""
        return self if self.optimum is None else Target("optimum", self.optimum - mean)

    def merits(self, values: pd.Series) -> pd.Series:
        """Score values so that more is better. With an optimum, the score is minus the distance from it."""
        if self.optimum is not None:
            return -(values - self.optimum).abs()
        return -values if self.lower_is_better else values


MORE = Target("more")


@dataclass(frozen=True)
class Trait:
    """A trait with its unit, or "" if that is unknown, and its scale. `target` is None until the user has said."""

    name: str
    unit: str = ""
    scale: Scale = "continuous"
    target: Target | None = None
