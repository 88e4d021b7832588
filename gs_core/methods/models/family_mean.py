"""The baseline that needs no markers: a line is as good as its tested relatives."""

import pandas as pd

from gs_core.domain.context import Context
from gs_core.methods.models.contract import FitReport, Inputs, Model, State
from gs_core.methods.models.line_values import line_values

FAMILY_MEAN = "family-mean"


class FamilyMean(Model):
    """Predicts the mean of a line's tested siblings. A line without any gets the mean of all tested lines."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        values = line_values(records).table["value"]
        self.means = values.groupby(inputs.families.reindex(values.index)).mean().to_dict()
        self.report = FitReport(float(values.mean()))

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        means = targets["line"].map(inputs.families).map(self.means)
        return pd.DataFrame({"predicted": means.astype(float).fillna(self.report.mean)})

    def state(self) -> State:
        return State({"means": self.means, "mean": self.report.mean}, {})

    def restore(self, state: State) -> None:
        self.means = state.facts["means"]
        self.report = FitReport(state.facts["mean"])
