"""Fitting on one training fold, and predicting its held-out lines."""

import pandas as pd

from gs_core.data.context import Context
from gs_core.models.contract import Inputs, Model
from gs_core.models.line_values import LineValues, line_values
from gs_core.validation.splits import Split


def predict_fold(model: Model, records: pd.DataFrame, split: Split, inputs: Inputs, context: Context) -> pd.DataFrame:
    """The model sees the training records alone, and of the others only their names."""
    model.fit(records[split.training], inputs, context)
    targets = records.loc[split.tested, ["line", "trait"]].drop_duplicates().sort_values("line")
    targets = targets.assign(environment="", repeat=split.repeat, fold=split.fold)
    return targets.assign(predicted=model.predict(targets, inputs)["predicted"])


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
