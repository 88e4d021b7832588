"""The features, and through them every analysis and command. Adding a feature is adding its name here.

A feature's `__init__` lists its `ANALYSES`, and its `command` module, if it has one, lists its `COMMANDS`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from gs_core.features.analysis import Analysis

FEATURES = (
    "data",
    "imputation",
    "parentage",
    "prediction",
    "scoring",
    "trials",
    "seasons",
    "families",
    "crosses",
    "markers",
    "field_books",
    "shortlists",
    "advancement",
    "clones",
    "designs",
    "lines",
    "devices",
    "fetching",
    "learning",
)
Command = Callable[..., None]


@dataclass(frozen=True)
class CommandGroup:
    """Commands that follow a common word, as `brapi` follows `fetch`."""

    name: str
    help: str
    commands: tuple[Command, ...]


@cache
def analyses() -> dict[str, Analysis]:
    """Every analysis that can be queued, by its kind."""
    features = [import_module(f"{__package__}.{name}") for name in FEATURES]
    return {analysis.kind: analysis for feature in features for analysis in getattr(feature, "ANALYSES", ())}


def analysis_of(spec: object) -> Analysis:
    """The analysis that runs a spec."""
    return next(analysis for analysis in analyses().values() if isinstance(spec, analysis.spec))


def commands() -> Iterator[tuple[str, Command | CommandGroup]]:
    """Every command of `winnow` with its name, in the order of its help.

    A feature is imported only once its turn comes.
    """
    for name in FEATURES:
        if find_spec(f"{__package__}.{name}.command"):
            for command in import_module(f"{__package__}.{name}.command").COMMANDS:
                yield command.name if isinstance(command, CommandGroup) else command.__name__, command
