"""What every analysis hands back."""

import platform
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import pandas as pd

from gs_core import __version__
from gs_core.analyses.fitted import FittedModel


@dataclass(frozen=True, eq=False)
class Outcome:
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    models: tuple[FittedModel, ...] = field(default=())


def library_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "pandas", "torch")}
    return {"winnow": __version__, "python": platform.python_version(), **libraries}
