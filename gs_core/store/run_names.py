"""What a run is called, and what tells apart runs that have the same title."""

from collections.abc import Sequence

from gs_core.domain.language import ENGLISH, reader
from gs_core.domain.messages import Message
from gs_core.features.prediction import PredictionSpec
from gs_core.store.jobs import Job
from gs_core.store.projects import Project, usual_title
from gs_core.store.staleness import spec_of


def run_title(run: Job) -> str:
    """Give a run's title in the reader's language, or else the name that a user gave it."""
    if reader() == ENGLISH:
        return run.title
    spec = spec_of(run)
    return usual_title(spec, reader()) if run.title == usual_title(spec) else run.title


def distinctions(project: Project, runs: Sequence[Job]) -> dict[str, list[Message]]:
    """Give, by ID, the particulars of each run that some other run of the same title lacks."""
    namesakes: dict[str, list[Job]] = {}
    for run in runs:
        namesakes.setdefault(run.title, []).append(run)
    found: dict[str, list[Message]] = {run.id: [] for run in runs}
    repeated = [group for group in namesakes.values() if len(group) > 1]
    versions = {version.id: version.number for version in project.data_versions()} if repeated else {}
    for group in repeated:
        particulars = {run.id: _particulars(run, versions) for run in group}
        for run_id, own in particulars.items():
            found[run_id] = [item for item in own if any(item not in other for other in particulars.values())]
    return found


def _particulars(run: Job, versions: dict[str, int]) -> list[Message]:
    """Name a run's version of the data and, if it is a prediction, the choices that its title leaves out."""
    found = []
    if run.dataset in versions:
        found.append(Message("run_name.data_version", number=versions[run.dataset]))
    spec = spec_of(run)
    if not isinstance(spec, PredictionSpec):
        return found
    if spec.train_families:
        found.append(Message("run_name.trained_on", families=spec.train_families))
    if spec.rank_families:
        found.append(Message("run_name.ranking", families=spec.rank_families))
    if spec.validation is None:
        found.append(Message("run_name.not_validated"))
    elif spec.validation.folds:
        found.append(Message("run_name.own_folds", file=spec.validation.folds.name))
    else:
        found.append(Message("run_name.scheme", scheme=spec.validation.scheme))
    if not spec.use_design:
        found.append(Message("run_name.no_design"))
    found.append(Message("run_name.seed", seed=str(spec.seed)))
    return found
