"""All that a user chooses before a mating plan is made."""

from dataclasses import dataclass, field, replace

from gs_core.domain.messages import tr, tr_count
from gs_core.features.crosses.mating_rules import NameNow, among_parents
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.data import DROPPED_STATUS, Facts, FileRef
from gs_core.ingest.source import Source
from gs_core.methods.selection.crosses.mating import MatingRules


@dataclass(frozen=True)
class MatingSpec:
    """The rules of a plan, and the predicted crosses to choose from.

    `crosses` and `coancestry` are those two tables, as Parquet files, of the run whose ID is `origin`. `parents` are
    that run's, and are empty in a stored spec that does not list them. The `dropped` ones are in no cross.

    `project_rules` are the `rules` together with what the project says of other lines. That has no bearing on this
    plan, so it plays no part in comparing specs, but it carries to a plan among other parents.
    """

    crosses: FileRef
    coancestry: FileRef
    lower_is_better: bool
    rules: MatingRules = field(default_factory=MatingRules)
    origin: str = ""
    version: int = 1
    parents: tuple[str, ...] = ()
    project_rules: MatingRules | None = field(default=None, compare=False)
    dropped: tuple[str, ...] = ()

    @property
    def binding_rules(self) -> MatingRules:
        """The rules that the plan keeps to, in which a dropped parent is allowed no cross."""
        return replace(self.rules, uses=self.rules.uses | dict.fromkeys(self.dropped, 0))

    def without_dropped(self, facts: Facts) -> "MatingSpec":
        """Leave out the parents that the user has marked as dropped, and no others."""
        statuses = facts.statuses_of(self.parents)
        return replace(self, dropped=tuple(line for line in statuses if statuses[line] == DROPPED_STATUS))

    @property
    def title(self) -> str:
        """The name of the job in lists of runs."""
        title = tr_count("Mating plan of {count:,} cross", "Mating plan of {count:,} crosses", self.rules.n_crosses)
        if self.rules.max_coancestry is None:
            return title
        return tr("{title}, coancestry up to {limit:g}", title=title, limit=self.rules.max_coancestry)


def mating_sources(predicted: CrossesResult) -> list[Source]:
    """Write the crosses and the coancestries as the two files that a `MatingSpec` refers to, in that order."""
    return [
        Source("crosses.parquet", predicted.crosses.to_parquet()),
        Source("coancestry.parquet", predicted.coancestry.to_parquet()),
    ]


def plan_spec(
    predicted: CrossesResult, origin: str, project_rules: MatingRules, name_now: NameNow = str
) -> tuple[MatingSpec, list[Source]]:
    """Give the spec of a plan from the run `origin`, and the files that have to be stored before it is launched."""
    sources = mating_sources(predicted)
    crosses, coancestry = (FileRef(source.name, source.sha256) for source in sources)
    spec = MatingSpec(
        crosses=crosses,
        coancestry=coancestry,
        lower_is_better=predicted.summary.lower_is_better,
        rules=among_parents(project_rules, predicted.parent_names, name_now),
        origin=origin,
        parents=tuple(predicted.parent_names),
        project_rules=project_rules,
    )
    return spec, sources
