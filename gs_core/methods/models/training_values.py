"""The value and weight of each line that a model of one value a line is trained on."""

import hashlib

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant
from gs_core.methods.models.combined.model import Combined
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.line_values import MIN_TRAINING_LINES, line_values

# Every model of a fold asks for the same values, so those of this many sets of records are kept.
MOST_REMEMBERED = 64
# Weights that differ by rounding alone are made equal, which lets some models take a faster path.
WEIGHT_DECIMALS = 9


def training_values(records: pd.DataFrame, inputs: Inputs, lines: pd.Index | None = None) -> pd.DataFrame:
    """`adjusted_values` of the `lines`, by default the genotyped. The others still help to link the trials."""
    table = adjusted_values(records, inputs)
    return checked_for_training(table, records, inputs.relatives.line_index if lines is None else lines)


def adjusted_values(records: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    """By tested line, in order of name: its `value` for one trait, and that value's `weight`.

    The trials are treated as in Combined BLUP, which estimates their means, scales and errors with the markers' help.
    The values are not shrunk, and the weights average 1. Records of one balanced trial need no such fit.
    """
    plain = line_values(records).table[["value", "weight"]]
    is_one_balanced_trial = records["environment"].nunique() == 1 and is_constant(plain["weight"])
    if is_one_balanced_trial or len(plain) < MIN_TRAINING_LINES:
        return plain.assign(weight=plain["weight"] / plain["weight"].mean())
    if is_constant(plain["value"]):
        return plain.assign(weight=1.0)

    remembered = inputs.adjusted_by_records
    key = hashlib.sha256(pd.util.hash_pandas_object(records, index=False).to_numpy().tobytes()).digest()
    if key not in remembered:
        if len(remembered) >= MOST_REMEMBERED:
            del remembered[next(iter(remembered))]
        model = Combined()
        model.fit(records, inputs, Context())
        table = model.line_values()
        weights = 1 / table["variance_beyond_relatives"]
        remembered[key] = table[["value"]].assign(weight=(weights / weights.mean()).round(WEIGHT_DECIMALS))
    return remembered[key].copy()


def checked_for_training(table: pd.DataFrame, records: pd.DataFrame, lines: pd.Index) -> pd.DataFrame:
    """The rows of these `lines` in a table of line values from the `records`, if they are enough to train on."""
    table = table[table.index.isin(lines)]
    trait = records["trait"].iloc[0]
    if len(table) < MIN_TRAINING_LINES:
        raise InputError(Message("model.too_few_lines", n_lines=len(table), trait=trait, fewest=MIN_TRAINING_LINES))
    if is_constant(table["value"]):
        raise InputError(Message("model.constant_trait", trait=trait))
    return table
