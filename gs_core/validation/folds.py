"""What a model that was fitted on one training fold predicts for the records held out."""

import pandas as pd

from gs_core.models.across.cells import cell_means
from gs_core.models.contract import Inputs, Model
from gs_core.models.line_values import LineValues, line_values
from gs_core.validation.splits import Split


def predict_lines(model: Model, records: pd.DataFrame, split: Split, inputs: Inputs) -> pd.DataFrame:
    """Of the held-out records, the model is shown only the names."""
    targets = records.loc[split.tested, ["line", "trait"]].drop_duplicates().sort_values("line").assign(environment="")
    return targets.assign(predicted=model.predict(targets, inputs)["predicted"])


def predict_cells(model: Model, records: pd.DataFrame, split: Split, inputs: Inputs) -> pd.DataFrame:
    """With `observed`. A model of lines alone is given the environments' effects, as the training records show them."""
    observed = cell_means(records[split.tested])["value"]
    targets = observed.index.to_frame(index=False).assign(trait=records["trait"].iloc[0])
    predicted = model.predict(targets, inputs)["predicted"]
    if not model.knows_environments:
        predicted += targets["environment"].map(line_values(records[split.training]).environments["effect"]).fillna(0)
    return targets.assign(predicted=predicted, observed=observed.to_numpy())


def level_offset(records: pd.DataFrame, split: Split, everything: LineValues) -> float:
    """What brings a fold's predictions to the level of the observed values.

    Line values are means over all environments. A fold that takes whole environments with it moves that
    level, which says nothing about the model. The offset serves scoring only.
    """
    training = records[split.training]
    if training["environment"].nunique() == len(everything.environments):
        return 0.0
    values = line_values(training).table["value"]
    return float((everything.table.loc[values.index, "value"] - values).mean())
