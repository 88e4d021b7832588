"""A trait, apart from any one file's column of it."""

from dataclasses import dataclass
from typing import Literal

Direction = Literal["more", "less"]
Scale = Literal["continuous", "whole numbers", "classes"]


@dataclass(frozen=True)
class Trait:
    """A trait with its unit, or "" if that is unknown, and its scale.

    `direction` says whether more or less of it is better. It is None until the user has said.
    """

    name: str
    unit: str = ""
    scale: Scale = "continuous"
    direction: Direction | None = None
