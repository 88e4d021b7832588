"""The selector and the ranking that a project's field list rests on. They follow an update. Nothing here writes."""

from gs_core.features.families import RunChoice
from gs_core.store.jobs import Job
from gs_core.store.staleness import Staleness, spec_of


def run_in_use(staleness: Staleness, kind: str, choice: RunChoice | None) -> Job | None:
    """Give the chosen run of this kind, or else the one that the user launched last, as it has been updated since.

    An update that was made before the choice is not followed, so that an older run can be chosen on purpose. None if
    there is no such run.
    """
    project = staleness.project
    runs = project.runs(kind)
    if choice is None:
        start = runs[0] if runs else None
    else:
        start = project.job(choice.run)
        runs = [run for run in runs if run.id == choice.run or run.created > choice.when]
    if start is None:
        return None
    wanted = staleness.updated_spec(start)
    if spec_of(start) == wanted and start in runs:
        return start
    repeats = [run for run in runs if staleness.updated_spec(run) == wanted]
    current = [run for run in repeats if spec_of(run) == wanted]
    return next(iter(current or repeats), None)
