"""A mating plan from the predicted crosses of a finished run."""

import io
from dataclasses import dataclass, field

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import counted
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import FileRef, Files
from gs_core.ingest.source import Source
from gs_core.methods.selection.crosses.mating import MatingRules, plan_matings


@dataclass(frozen=True)
class MatingSpec:
    """`crosses` and `coancestry` are those tables, as Parquet, of the run that `origin` names."""

    crosses: FileRef
    coancestry: FileRef
    lower_is_better: bool
    rules: MatingRules = field(default_factory=MatingRules)
    origin: str = ""
    version: int = 1

    @property
    def title(self) -> str:
        limit = "" if self.rules.max_coancestry is None else f", coancestry up to {self.rules.max_coancestry:g}"
        return f"Mating plan of {counted(self.rules.n_crosses, 'cross', 'crosses')}{limit}"


def mating_sources(predicted: Outcome) -> list[Source]:
    """The files that a `MatingSpec` names."""
    return [Source(f"{name}.parquet", predicted.tables[name].to_parquet()) for name in ("crosses", "coancestry")]


def run_mating(spec: MatingSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    crosses, matrix = (
        pd.read_parquet(io.BytesIO(files.source(own).whole())) for own in (spec.crosses, spec.coancestry)
    )
    context = Context(monitor=monitor or Monitor(), stage="Searching")
    plan = plan_matings(
        crosses, matrix.set_axis(matrix.columns), spec.rules, -1 if spec.lower_is_better else 1, context
    )
    uses = pd.concat([plan.crosses["female"], plan.crosses["male"]]).value_counts()
    tables = {
        "plan": plan.crosses,
        "frontier": plan.frontier,
        "uses": uses.rename_axis("line").reset_index(name="crosses"),
    }
    return Outcome(tables, plan.summary | provenance(spec))
