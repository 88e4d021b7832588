"""All that a user chooses before a mating plan is made."""

from dataclasses import dataclass, field

from gs_core.domain.errors import counted
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.data import FileRef
from gs_core.ingest.source import Source
from gs_core.methods.selection.crosses.mating import MatingRules


@dataclass(frozen=True)
class MatingSpec:
    """The rules of a plan, and the predicted crosses to choose from.

    `crosses` and `coancestry` are those two tables, as Parquet files, of the run whose ID is `origin`.
    """

    crosses: FileRef
    coancestry: FileRef
    lower_is_better: bool
    rules: MatingRules = field(default_factory=MatingRules)
    origin: str = ""
    version: int = 1

    @property
    def title(self) -> str:
        """The name of the job in lists of runs."""
        title = f"Mating plan of {counted(self.rules.n_crosses, 'cross', 'crosses')}"
        if self.rules.max_coancestry is None:
            return title
        return f"{title}, coancestry up to {self.rules.max_coancestry:g}"


def mating_sources(predicted: CrossesResult) -> list[Source]:
    """Write the crosses and the coancestries as the two files that a `MatingSpec` refers to, in that order."""
    return [
        Source("crosses.parquet", predicted.crosses.to_parquet()),
        Source("coancestry.parquet", predicted.coancestry.to_parquet()),
    ]
