"""What a model that was fitted on one training fold predicts for the records held out."""

import pandas as pd

from gs_core.methods.models.across.cells import cell_means
from gs_core.methods.models.classes import probability_columns
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.models.line_values import LineValues, line_values
from gs_core.methods.validation.splits import Split


def predict_lines(model: Model, records: pd.DataFrame, split: Split, inputs: Inputs) -> pd.DataFrame:
    """Predict each held-out line. Of the held-out records, the model is shown only the names."""
    targets = records.loc[split.tested, ["line", "trait"]].drop_duplicates().sort_values("line").assign(environment="")
    predictions = model.predict_values(targets, inputs)
    return targets.join(predictions[["predicted", *probability_columns(predictions)]])


def observed_cells(records: pd.DataFrame) -> pd.Series:
    """The mean value by line and environment, and NaN for a cell whose records were all set aside."""
    return cell_means(records)["value"]


def predict_ranking(model: Model, records: pd.DataFrame, split: Split, inputs: Inputs) -> pd.DataFrame:
    """A row for each held-out cell, in which `predicted` is the line's value in the model's ranking."""
    rows = observed_cells(records[split.tested]).reset_index(name="observed").assign(trait=records["trait"].iloc[0])
    targets = rows[["line", "trait"]].drop_duplicates().assign(environment="")
    values = model.predict_values(targets, inputs)["predicted"].set_axis(targets["line"]) - model.report.mean
    return rows.assign(predicted=rows["line"].map(values), offset=model.report.mean)


class HeldOutCells:
    """A fold's lines in their environments. Of the held-out records, a model is shown only the names.

    `training` has the records that the fold's model was fitted on.
    """

    def __init__(self, records: pd.DataFrame, split: Split, lines: pd.Index, training: pd.DataFrame) -> None:
        self.training = training
        self.observed = observed_cells(records[split.tested])
        is_target = records["environment"].isin(self.observed.index.unique("environment")) & records["line"].isin(lines)
        targets = records.loc[is_target, ["line", "environment", "trait"]].drop_duplicates()
        self.targets = targets.set_axis(pd.MultiIndex.from_frame(targets[["line", "environment"]]).set_names([0, 1]))

    def predict(self, model: Model, inputs: Inputs) -> pd.DataFrame:
        """Predict the held-out cells as deviations from `offset`, the mean prediction in their environment.

        Holding out good lines lowers that mean. Left in, it would count against a model when folds are scored together.
        """
        predicted = model.predict_values(self.targets, inputs)["predicted"]
        means = predicted.groupby(self.targets["environment"]).transform("mean")
        rows = self.targets.assign(predicted=predicted - means, offset=means).loc[self.observed.index]
        if not model.knows_environments:
            effects = line_values(self.training).environments["effect"]
            rows["offset"] += rows["environment"].map(effects).fillna(0)
        return rows.assign(observed=self.observed.to_numpy()).reset_index(drop=True)


def level_offset(training: pd.DataFrame, everything: LineValues) -> float:
    """Return the shift that brings a fold's predictions to the level of the observed values.

    Line values are means over all environments. A fold that takes whole environments with it moves that level, which
    says nothing about the model. The offset serves scoring only.
    """
    if training["environment"].nunique() == len(everything.environments):
        return 0.0
    values = line_values(training).table["value"]
    return float((everything.table["value"].reindex(values.index) - values).mean())
