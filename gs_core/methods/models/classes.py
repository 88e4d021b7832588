"""A trait as classes: its values, if it has few, or else the bottom 30%, middle 40% and top 30% of the lines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase

MOST_CLASSES = 6
CUTS = (0.3, 0.7)
THIRDS = (phrase("bottom 30%"), phrase("middle 40%"), phrase("top 30%"))
PROBABILITY = "probability of "


def probability_columns(table: pd.DataFrame) -> list[str]:
    """List the columns of a table of predictions that hold the probability of a class."""
    return [name for name in table if name.startswith(PROBABILITY)]


def has_classes(records: pd.DataFrame) -> bool:
    """Tell whether a trait takes so few values that each counts as a class."""
    return records["value"].nunique() <= MOST_CLASSES


def classes_of(records: pd.DataFrame, values: pd.Series, *, is_measured: bool = False) -> pd.Series:
    """Return the class of each line of `values`, as ordered categories.

    If the trait has classes, a line with several records gets their lower median. Otherwise, or if the trait
    `is_measured` on a continuous scale, the lines are cut at the 30% and 70% quantiles of `values`.
    """
    if has_classes(records) and not is_measured:
        medians = records.groupby("line")["value"].quantile(0.5, interpolation="lower")[values.index]
        return medians.astype("category").cat.rename_categories(lambda value: f"{value:.15g}")
    codes = np.searchsorted(values.quantile(CUTS), values)
    return pd.Series(pd.Categorical.from_codes(codes, THIRDS), values.index).cat.remove_unused_categories()


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes that a classifier is trained on: `codes` by training line, and `means`, each class's mean value."""

    codes: np.ndarray
    means: pd.Series

    @classmethod
    def learn(cls, records: pd.DataFrame, values: pd.Series, *, is_measured: bool) -> "Classes":
        """Put the training lines in classes, of which there must be at least two."""
        classes = classes_of(records, values, is_measured=is_measured)
        if classes.nunique() < 2:
            raise InputError(Message("model.one_class", trait=records["trait"].iloc[0]))
        return cls(classes.cat.codes.to_numpy(), values.groupby(classes, observed=True).mean())

    def table(self, probabilities: np.ndarray) -> pd.DataFrame:
        """Label lines × classes of probabilities, and add the expected value, `predicted`, which ranks the lines."""
        table = pd.DataFrame(probabilities, columns=[PROBABILITY + name for name in self.means.index], dtype=float)
        return table.assign(predicted=table.to_numpy() @ self.means.to_numpy())
