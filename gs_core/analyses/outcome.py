"""What every analysis hands back."""

import json
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any

import pandas as pd

from gs_core import __version__
from gs_core.analyses.error_factors import ERROR_FACTORS
from gs_core.analyses.fitted import FittedModel
from gs_core.data.plain import to_json


@dataclass(frozen=True, eq=False)
class Outcome:
    """`tables` are for the user. One that only serves later analyses is moved from there to `working_tables`, which a
    project stores with the run and no command writes."""

    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    models: tuple[FittedModel, ...] = field(default=())
    working_tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if ERROR_FACTORS in self.tables:
            tables = dict(self.tables)
            self.working_tables[ERROR_FACTORS] = tables.pop(ERROR_FACTORS)
            object.__setattr__(self, "tables", tables)

    @property
    def all_tables(self) -> dict[str, pd.DataFrame]:
        return self.tables | self.working_tables

    @property
    def notes(self) -> list[str]:
        """The run's, then those of its fits."""
        fits = self.summary.get("fits", [])
        return list(dict.fromkeys([*self.summary["notes"], *(note for fit in fits for note in fit["notes"])]))


@cache
def _library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in ("numpy", "scipy", "pandas", "torch")}


def provenance(spec: object) -> dict[str, Any]:
    """What every summary records of how it was made."""
    versions = {"winnow": __version__, "python": platform.python_version(), **_library_versions()}
    return {"spec": json.loads(to_json(spec)), "versions": versions}
