"""A trial model whose terms the user types."""

from dataclasses import dataclass

from gs_core.features.data import DataSpec
from gs_core.methods.trials.transformation import Transformation


@dataclass(frozen=True)
class TypedSpec:
    """A trial model whose terms the user types. They are fitted as typed, whatever the columns' roles.

    A term is a column, or several joined by colons. `spatial` names the columns of field rows and columns.
    `kept`, `screened` and `transformation` are as in `Adjustment`.
    """

    data: DataSpec
    trait: str
    entry: str
    fixed: tuple[str, ...] = ()
    random: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    weights: str | None = None
    spatial: tuple[str, ...] = ()
    checks_apart: bool = False
    kept: tuple[str, ...] = ()
    screened: bool = True
    transformation: Transformation = "none"
    version: int = 1

    @property
    def measured(self) -> list[str]:
        """The columns of numbers: the trait, the covariates and the weights."""
        names = [self.trait, *self.covariates]
        if self.weights:
            names.append(self.weights)
        return names
