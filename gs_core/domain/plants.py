"""Records of single plants, and the breeder's decisions on them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gs_core.domain.messages import Message

PLACE = ["site", "experiment", "replicate", "block", "plot"]
LABELS = [*PLACE, "family", "line", "plant"]
POSITION = ["row", "column"]
# All that says where a plant stands and which it is, in the order in which one walks the field.
FIELD_LABELS = [*PLACE, *POSITION, "family", "line", "plant"]


@dataclass(frozen=True, eq=False)
class Plants:
    """The records of single plants.

    `labels` has each plant's `FIELD_LABELS`, indexed by a key made of them, and `decisions` is 1, 0 or NaN for each.
    Unless the plants `are_labelled` with a name or a number, their rows in the file stand for their numbers.

    `records` has the traits, as numbers or as lower-case text, with a row for each record under its plant's key.
    `replicates` has, in the same way, the replicate or block of each record, and `file_rows` its row in the file.
    """

    source: str
    labels: pd.DataFrame
    decisions: pd.Series
    records: pd.DataFrame
    replicates: pd.Series
    file_rows: pd.Series
    are_labelled: bool
    notes: tuple[Message, ...] = ()

    def is_measured(self, trait: str) -> bool:
        """Whether the trait holds numbers, and not classes in words."""
        return self.records[trait].dtype == float

    @cached_property
    def traits(self) -> pd.DataFrame:
        """One row for each plant, with the mean of its numbers and the commonest of its texts."""
        if self.records.index.is_unique:
            return self.records.reindex(self.labels.index)
        columns = {}
        for trait, cells in self.records.items():
            if self.is_measured(trait):
                columns[trait] = cells.groupby(level=0).mean()
            else:
                counts = cells.groupby(level=0).value_counts().sort_index().sort_values(ascending=False, kind="stable")
                columns[trait] = counts.reset_index(level=1, name="").iloc[:, 0].groupby(level=0).first()
        return pd.DataFrame(columns).reindex(self.labels.index)
