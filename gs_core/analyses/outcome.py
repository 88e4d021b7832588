"""What every analysis hands back."""

import json
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any

import pandas as pd

from gs_core import __version__
from gs_core.analyses.fitted import FittedModel
from gs_core.data.plain import to_json


@dataclass(frozen=True, eq=False)
class Outcome:
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    models: tuple[FittedModel, ...] = field(default=())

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
