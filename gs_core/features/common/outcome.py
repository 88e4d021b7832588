"""What every analysis hands back."""

import json
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any

import pandas as pd

from gs_core import __version__
from gs_core.domain.plain import to_json
from gs_core.features.common.error_factors import ERROR_FACTORS
from gs_core.features.common.fitted import FittedModel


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
def software_versions() -> dict[str, str]:
    """The versions that every summary records."""
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "pandas", "torch")}
    return {"winnow": __version__, "python": platform.python_version(), **libraries}


def provenance(spec: object) -> dict[str, Any]:
    """What every summary records of how it was made."""
    return {"spec": json.loads(to_json(spec)), "versions": software_versions()}
