"""A trait as classes: its own, if it has few values, or else the bottom 30%, middle 40% and top 30% of the lines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

MOST_CLASSES, CUTS = 6, (0.3, 0.7)
THIRDS = ("bottom 30%", "middle 40%", "top 30%")
PROBABILITY = "probability of "


def probability_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name.startswith(PROBABILITY)]


def has_classes(records: pd.DataFrame) -> bool:
    return records["value"].nunique() <= MOST_CLASSES


def classes_of(records: pd.DataFrame, values: pd.Series, *, is_measured: bool = False) -> pd.Series:
    """By line of `values`, as ordered categories. A line with several records has the class of their lower median."""
    if has_classes(records) and not is_measured:
        own = records.groupby("line")["value"].quantile(0.5, interpolation="lower")[values.index]
        return own.astype("category").cat.rename_categories(lambda value: f"{value:.15g}")
    codes = np.searchsorted(values.quantile(CUTS), values)
    return pd.Series(pd.Categorical.from_codes(codes, THIRDS), values.index).cat.remove_unused_categories()


@dataclass(frozen=True, eq=False)
class Classes:
    """`codes` are the training lines', and `means` each class's mean value."""

    codes: np.ndarray
    means: pd.Series

    @classmethod
    def learn(cls, records: pd.DataFrame, values: pd.Series, *, is_measured: bool) -> "Classes":
        found = classes_of(records, values, is_measured=is_measured)
        if found.nunique() < 2:
            raise InputError(Message("model.one_class", trait=records["trait"].iloc[0]))
        return cls(found.cat.codes.to_numpy(), values.groupby(found, observed=True).mean())

    def table(self, probabilities: np.ndarray) -> pd.DataFrame:
        """With the value to be expected, which ranks the lines."""
        table = pd.DataFrame(probabilities, columns=[PROBABILITY + name for name in self.means.index], dtype=float)
        return table.assign(predicted=table.to_numpy() @ self.means.to_numpy())
