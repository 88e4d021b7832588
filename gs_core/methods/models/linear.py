"""Models that end in one effect for each marker."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.contract import FitReport, Inputs, Model, State, panel_state, restore_panel
from gs_core.methods.models.marker_effects import effects_table
from gs_core.methods.models.training_values import training_values


class Linear(Model):
    """prediction = mean + Z × effects, with Z the centred dosages. Subclasses estimate the effects."""

    effects: np.ndarray

    @abstractmethod
    def estimate(self, lines: MarkerRows, values: np.ndarray, weights: np.ndarray, context: Context) -> None:
        """Set `effects`, by marker, and a `report` whose mean is the value of a line with average dosages."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        values = training_values(records, inputs)
        self.panel = inputs.markers.panel
        self.estimate(
            inputs.markers.select(values.index), values["value"].to_numpy(), values["weight"].to_numpy(), context
        )

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        codes, names = pd.factorize(targets["line"])
        return self.for_lines(inputs.markers_on(self.panel).select(names)).iloc[codes].set_axis(targets.index)

    def for_lines(self, lines: MarkerRows) -> pd.DataFrame:
        """Return the predictions for these lines, a row each."""
        return pd.DataFrame({"predicted": self.report.mean + lines.times(self.effects)})

    def marker_effects(self) -> pd.DataFrame:
        return effects_table(self.panel, self.effects)

    def state(self) -> State:
        return panel_state(self.panel) | State({"mean": self.report.mean}, {"effects": self.effects})

    def restore(self, state: State) -> None:
        self.panel = restore_panel(state)
        self.effects = state.arrays["effects"]
        self.report = FitReport(state.facts["mean"])
