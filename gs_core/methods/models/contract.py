"""What every model is given, and what it has to do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.environments import Environments
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_plain, to_plain
from gs_core.domain.relationship import Relationship
from gs_core.methods.genetics.ancestry import everyone_in
from gs_core.methods.genetics.imputation import filled_from_neighbours
from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.genetics.panel import MarkerPanel, choose_panel
from gs_core.methods.genetics.qc import MarkerRules, marker_statistics, with_failure_rates
from gs_core.methods.models.choices import Part


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that is known of the lines and environments apart from their phenotypes.

    `families` gives the family by line. `frequent_lines` names lines that many fits will share, so that
    work on their markers is done once. `pedigree` and `hybrids` have each line's mother and father, and `omics`
    further measurements by line. `measured_traits` are not in classes, however few values a training fold has.
    `failure_rates` are those of `with_failure_rates`, for genotypes whose panels were imputed.
    """

    genotypes: Genotypes | None = None
    rules: MarkerRules = field(default_factory=MarkerRules)
    families: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))
    frequent_lines: tuple[str, ...] = ()
    environments: Environments = field(default_factory=Environments)
    marker_map: pd.DataFrame | None = None
    maturity_groups: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))
    relationship: Relationship | None = None
    pedigree: pd.DataFrame | None = None
    hybrids: pd.DataFrame | None = None
    omics: dict[str, pd.DataFrame] = field(default_factory=dict)
    fixed_markers: tuple[str, ...] = ()
    measured_traits: tuple[str, ...] = ()
    failure_rates: pd.Series | None = None

    @property
    def offers(self) -> set[str]:
        """The needs of catalogue entries that these inputs meet, apart from the need for several environments."""
        facts = {
            "genotypes": self.genotypes is not None,
            "relationships": bool(self.genotypes or self.relationship),
            "pedigree": len(self.related_lines) > 0,
            "parents": self.hybrids is not None,
            "omics": bool(self.omics),
            "weather": bool(self.environments.variables),
        }
        return {need for need, is_met in facts.items() if is_met}

    @cached_property
    def related_lines(self) -> pd.Index:
        """The lines of the uploaded relationship matrix or, without one, of the pedigree, parents included."""
        if self.relationship:
            return self.relationship.line_index
        return pd.Index([], dtype=str) if self.pedigree is None else everyone_in(self.pedigree)

    @cached_property
    def adjusted_by_records(self) -> dict[bytes, pd.DataFrame]:
        """A cache of the line values computed with these inputs, keyed by a hash of the records behind them."""
        return {}

    def in_environments(self, environments: Environments) -> "Inputs":
        """Return a copy with other environments, which shares the marker matrix so that it is not built again."""
        other = replace(self, environments=environments)
        if self.genotypes is not None:
            vars(other).update(markers=self.markers)
        return other

    @property
    def _genotypes(self) -> Genotypes:
        if self.genotypes is None:
            raise ValueError("this model needs genotypes")
        return self.genotypes

    @cached_property
    def marker_statistics(self) -> pd.DataFrame:
        """The quality-control statistics of every marker."""
        return with_failure_rates(marker_statistics(self._genotypes), self.failure_rates)

    @cached_property
    def markers(self) -> MarkerMatrix:
        """The dosages at the markers that pass quality control, with missing calls imputed as `rules` ask."""
        panel = choose_panel(self._genotypes, self.marker_statistics, self.rules)
        if self.rules.imputation != "knn":
            return MarkerMatrix(self._genotypes, panel, self.frequent_lines)
        filled = filled_from_neighbours(self._genotypes.at_markers(panel.markers))
        return MarkerMatrix(filled, choose_panel(filled, marker_statistics(filled), None), self.frequent_lines)

    @property
    def relatives(self) -> MarkerMatrix | Relationship:
        """The source of relationships between lines: the markers or, without any, the uploaded matrix."""
        return self.relationship if self.genotypes is None and self.relationship else self.markers

    def markers_on(self, panel: MarkerPanel) -> MarkerMatrix:
        """Return the genotypes coded by a fitted model's panel: its markers, counted alleles and means."""
        if "markers" in vars(self) and self.markers.panel is panel:
            return self.markers
        return MarkerMatrix(self._genotypes, panel)


@dataclass(frozen=True)
class State:
    """A fitted model as JSON values and arrays. Nothing in it can run."""

    facts: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def __or__(self, other: "State") -> "State":
        return State(self.facts | other.facts, self.arrays | other.arrays)

    def arrays_under(self, prefix: str) -> dict[str, np.ndarray]:
        """Return the arrays whose names start with `prefix`, with the prefix removed."""
        return {name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)}


@dataclass(frozen=True)
class FitReport:
    """How a fit went. Genetic values are deviations from `mean`, and `details` go into the summary unchanged."""

    mean: float
    variances: dict[str, float] = field(default_factory=dict)
    notes: tuple[Message, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)

    def to_facts(self) -> dict[str, Any]:
        """Write the report as JSON values for a model's `State`, with each note as its ID and arguments."""
        return to_plain(self)

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> "FitReport":
        """Rebuild a report that `to_facts` wrote. Its notes are messages again, and its `details` stay JSON values."""
        return from_plain(cls, facts)


class Model(ABC):
    """A predictor of one trait. Settings go in the constructor and data in `fit`, which starts afresh each time."""

    report: FitReport
    # Whether a line's prediction can differ between environments.
    knows_environments = False
    # Set by models whose data decide whether they are non-additive. The catalogue lists those that always are.
    is_non_additive = False
    # Whether its error variances and reliabilities allow for the errors of imputed genotypes.
    allows_for_imputation = False
    # The libraries that fit the model again when it is restored, because they have no safe format to save it in.
    refitted_with: tuple[str, ...] = ()

    @abstractmethod
    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        """Fit the model to `records`, which have line, environment, trait, value and weight.

        Records that are BLUEs also have plots and error_variance.
        """

    @abstractmethod
    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        """Predict each row of `targets` (line, environment, trait), under the same index.

        The result has `predicted`, in the trait's unit, and where the model has them `error_variance`, `reliability`
        and the probabilities of classes. An environment of "" stands for the mean of the training environments.
        """

    def predict_values(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        """Predict as `predict` does, but leave out error variances and reliabilities if that saves time."""
        return self.predict(targets, inputs)

    @abstractmethod
    def state(self) -> State:
        """Return all that is needed to predict again, in a form that can be saved."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Load a fit from its `state`, into a model that was built with the same settings."""

    @property
    def used_weather(self) -> bool:
        """Whether the fit made use of weather data."""
        return False

    def parts_alone(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> dict[Part, "Model"]:
        """If the model joins kernels and a network, return each as a fitted model, given the arguments of `fit`."""
        return {}

    def reliability_within_families(self, inputs: Inputs) -> pd.Series | None:
        """Return the reliability of each line's deviation from its family's mean, if the model has one."""
        return None

    def breeding_values(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        """Return `breeding_value` and `breeding_value_reliability` by line, if they differ from the predictions.

        A breeding value is the additive part of the genetic value, as a deviation from the report's mean.
        """
        return None

    def error_factors(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        """Return F, lines × factors, such that FF' approximates the prediction error covariances, if it is known."""
        return None

    def marker_effects(self) -> pd.DataFrame | None:
        """Return the table of `effects_table`, if the model has additive marker effects."""
        return None

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return any further tables that the fit has to show, by name."""
        return {}

    def attention(self, environments: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        """Return a network's attention maps, or None if the model has none.

        The columns are member, environment, axis (variable or region), item, window and weight. The weights of one map
        sum to 1.
        """
        return None


def panel_state(panel: MarkerPanel) -> State:
    """Write a marker panel as part of a model's state."""
    facts = {"markers": list(panel.markers), "counted_alleles": list(panel.counted_alleles), "ploidy": panel.ploidy}
    return State(facts, {"marker_means": panel.means, "marker_variances": panel.variances, "fills": panel.fills})


def restore_panel(state: State) -> MarkerPanel:
    """Rebuild the marker panel that `panel_state` wrote."""
    return MarkerPanel(
        tuple(state.facts["markers"]),
        tuple(state.facts["counted_alleles"]),
        state.facts["ploidy"],
        state.arrays["marker_means"],
        state.arrays["marker_variances"],
        state.arrays["fills"],
    )
