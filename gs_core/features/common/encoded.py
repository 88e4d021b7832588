"""A result in the form in which it is written to files, by the store, by commands and for kept fits."""

import json
from dataclasses import dataclass, field

import pandas as pd

from gs_core.domain.plain import to_plain
from gs_core.features.common.fitted import FittedModel


@dataclass(frozen=True, eq=False)
class EncodedResult:
    """A result's tables by name, its summary as JSON text, and its fitted models.

    `tables` are for the user. `working_tables` serve later analyses: a project stores them, and no command writes
    them. Files do not record which is which, so a run that is loaded from a project has all its tables in `tables`.
    """

    tables: dict[str, pd.DataFrame]
    summary_json: str
    models: tuple[FittedModel, ...] = ()
    working_tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def all_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of both kinds, by name."""
        return self.tables | self.working_tables


def encode_summary(summary: object) -> str:
    """Write a dataclass as `EncodedResult.summary_json`. Raises ValueError for a NaN, which JSON cannot hold."""
    return json.dumps(to_plain(summary), allow_nan=False)
