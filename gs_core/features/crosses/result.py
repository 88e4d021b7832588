"""The predicted crosses among a set of parents."""

from dataclasses import dataclass, field
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.methods.catalogue import entry_of
from gs_core.methods.selection.crosses.variance import Progeny


@dataclass(frozen=True, kw_only=True)
class CrossesSummary(Summary):
    """How the crosses were predicted.

    `intensity` is the selection intensity within a cross. `assumptions` are those behind the standard deviations,
    and are empty if no cross has one. `progeny` is None if none was chosen and no parent has marker effects.
    `optima` are deviations from the traits' means. Without `are_breeding_values`, the parents' whole genetic values
    were used for at least one trait.
    """

    spec: CrossesSpec
    model: str
    trait_means: dict[str, float]
    lower_is_better: bool
    intensity: float
    progeny: Progeny | None
    assumptions: tuple[Message, ...]
    data_notes: tuple[Message, ...]
    optima: dict[str, float] = field(default_factory=dict)
    are_breeding_values: bool = True

    @property
    def model_title(self) -> str:
        """The English title of the model that gave the breeding values."""
        return entry_of(self.model).title


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossesResult(Result):
    """Every cross, best first, with its parents. Values are deviations from the trait means.

    For an index, `crosses` also has `mean_<trait>` and `parents` has `gebv_<trait>`. With markers, `parents` has
    `heterozygosity` and `call_rate`. `coancestry` is square, with a column for each parent and rows in that order.
    It is all NaN if nothing relates the parents.

    One trait with an optimum adds the `distance` from that. If there are `checks`, `over_checks` is a value less their
    mean. Parents have a `status` and a `last_year`, which a stored run may lack, and a `genetic_value` if they
    come from a shortlist of genetic values.

    If the parents' phase was inferred, they have a `phase_confidence`, and `phase` has two columns for each.
    """

    summary: CrossesSummary
    crosses: Annotated[pd.DataFrame, Columns("parent_1", "parent_2", "mean", "sd", "usefulness", "coancestry")]
    parents: Annotated[pd.DataFrame, Columns("line", "value", "family")]
    coancestry: Annotated[pd.DataFrame, Columns()]
    checks: Annotated[pd.DataFrame | None, Columns("line", "value")] = None
    phase: Annotated[pd.DataFrame | None, Columns("marker", "chromosome", "position")] = None

    @property
    def parent_names(self) -> list[str]:
        """The parents, best first."""
        return list(self.parents["line"])

    @property
    def n_with_sd(self) -> int:
        """The number of crosses that have a standard deviation."""
        return int(self.crosses["sd"].count())

    @property
    def n_with_usefulness(self) -> int:
        """The number of crosses that have a usefulness, which needs a standard deviation and no optimum."""
        return int(self.crosses["usefulness"].count())

    @property
    def knows_kinship(self) -> bool:
        """Whether markers, a pedigree or a relationship matrix gave the parents' coancestries."""
        return bool(self.crosses["coancestry"].notna().any())
