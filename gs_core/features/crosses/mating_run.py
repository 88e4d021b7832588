"""Makes a mating plan from the predicted crosses of a finished run."""

import io

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.messages import Message
from gs_core.features.crosses.mating_result import MatingResult, MatingSummary
from gs_core.features.crosses.mating_rules import among_parents
from gs_core.features.crosses.mating_spec import MatingSpec
from gs_core.features.data import FileRef, Files
from gs_core.methods.selection.crosses.mating import plan_matings


def run_mating(spec: MatingSpec, files: Files, monitor: Monitor | None = None) -> MatingResult:
    """Search for the crosses with the most gain that keep to the spec's rules."""
    crosses = _read_table(spec.crosses, files)
    coancestry = _read_table(spec.coancestry, files)
    rules = among_parents(spec.binding_rules, list(coancestry.columns))
    direction = -1 if spec.lower_is_better or rules.merit == "distance" else 1
    context = Context(monitor=monitor or Monitor(), stage=Message("stage.searching"))
    plan = plan_matings(crosses, coancestry.set_axis(coancestry.columns), rules, direction, context)
    notes = list(plan.notes)
    if spec.dropped:
        notes.append(Message("mating.dropped_left_out", count=len(spec.dropped), lines=spec.dropped))

    summary = MatingSummary(
        spec=spec,
        limit=plan.figures.limit,
        coancestry=plan.figures.coancestry,
        gain=plan.figures.gain,
        parents=plan.figures.parents,
        proved=plan.figures.proved,
        bound=plan.figures.bound,
        unlimited_gain=plan.unlimited_gain,
        notes=tuple(notes),
    )
    counts = pd.concat([plan.crosses["female"], plan.crosses["male"]]).value_counts()
    uses = counts.rename_axis("line").reset_index(name="crosses")
    return MatingResult(summary=summary, plan=plan.crosses, frontier=plan.frontier, uses=uses)


def _read_table(file: FileRef, files: Files) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(files.source(file).whole()))
