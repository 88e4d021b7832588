"""Gathers what the cards of a project are drawn from."""

from typing import TypeVar

from gs_core.domain.messages import phrase
from gs_core.features.advancement import decision_table
from gs_core.features.common.result import Result
from gs_core.features.lines import Directory, Plots, Run, Sources, newest_by_trait
from gs_core.features.prediction import PredictionResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.seasons import SeasonsResult
from gs_core.store.jobs import Job
from gs_core.store.projects import DataVersion, Project
from gs_core.store.run_names import run_title
from gs_core.store.staleness import spec_of
from pages.common.caching import cached
from pages.common.display import when
from pages.common.facts import facts_of
from pages.common.loading import RememberedFiles, dataset_of, once_for, result_of
from pages.common.staleness import staleness_of
from pages.seasons.checks_view import check_choice_of

R = TypeVar("R", bound=Result)


def directory_of(project: Project, data: DataVersion) -> Directory:
    """Give every line of the project under all its names. It is cached until the data, facts or scores change."""
    facts = facts_of(project)
    scorings = project.runs("scoring")

    def gather() -> Directory:
        scored = [line for run in scorings for line in result_of(project, run, ScoringResult).ranking["line"].unique()]
        return Directory(dataset_of(project, data.spec), data.spec.aliases, facts, scored)

    return once_for(project, ("lines", data.id, len(facts.statements), [run.id for run in scorings]), gather)


def sources_of(project: Project, data: DataVersion) -> Sources:
    """Gather the project's data, decisions and newest runs. They are cached until any of them changes."""
    runs = [run for kind in ("seasons", "prediction", "scoring") for run in project.runs(kind)]
    titles = {run.id: f"{run_title(run)}, {when(run.created)}" for run in runs}
    state = (data.id, len(facts_of(project).statements), check_choice_of(project))
    return _sources(project, repr(state), titles, data)


# A card reads more runs than the cache of results may hold, so it keeps its own.
@cached(2, phrase("Reading..."))
def _sources(project: Project, state: str, titles: dict[str, str], _data: DataVersion) -> Sources:
    facts = facts_of(project)
    staleness = staleness_of(project)

    def read(job: Job, kind: type[R]) -> Run[R]:
        return Run(titles.get(job.id, job.title), result_of(project, job, kind), tuple(staleness.reasons(job)))

    seasons = newest_by_trait(((job, spec_of(job).adjustments) for job in project.runs("seasons")), facts)
    predictions = newest_by_trait(((job, spec_of(job).traits) for job in project.runs("prediction")), facts)
    return Sources(
        directory=directory_of(project, _data),
        dataset=dataset_of(project, _data.spec),
        plots=Plots.read(_data.spec, RememberedFiles(project)),
        facts=facts,
        decisions=decision_table(facts),
        seasons={trait: read(job, SeasonsResult) for trait, job in seasons.items()},
        predictions={trait: read(job, PredictionResult) for trait, job in predictions.items()},
        scores=tuple(read(job, ScoringResult) for job in project.runs("scoring")),
        check_choice=check_choice_of(project),
    )
