"""The encoded form of a result: tables by name and a summary of plain values, as they are written to files."""

import json
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any

import pandas as pd

from gs_core import __version__
from gs_core.domain.plain import to_json
from gs_core.features.common.fitted import FittedModel


@dataclass(frozen=True, eq=False)
class Outcome:
    """`tables` are for the user. `working_tables` serve later analyses: a project stores them, and no command does.

    Files do not record which is which, so a run that is loaded from a project has all its tables in `tables`.
    """

    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    models: tuple[FittedModel, ...] = ()
    working_tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def all_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of both kinds, by name."""
        return self.tables | self.working_tables

    @property
    def notes(self) -> list[str]:
        """The notes on the run, followed by those on its fits, each once."""
        fit_notes = [note for fit in self.summary.get("fits", []) for note in fit["notes"]]
        return list(dict.fromkeys([*self.summary["notes"], *fit_notes]))


@cache
def software_versions() -> dict[str, str]:
    """Give the versions of Winnow, Python and the numerical libraries, which every summary records."""
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "pandas", "torch")}
    return {"winnow": __version__, "python": platform.python_version(), **libraries}


def provenance(spec: object) -> dict[str, Any]:
    """Give the keys `spec` and `versions` of a summary, as plain values."""
    return {"spec": json.loads(to_json(spec)), "versions": software_versions()}
