"""The plants on a project's field list, worked out from what the Families page has stored. Nothing here writes."""

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.families import (
    FamiliesResult,
    FieldListChoices,
    PickingRules,
    PlantFiles,
    Quotas,
    SelectorResult,
    as_in_ranking,
    make_field_list,
    quotas_apply,
)
from gs_core.features.shortlists import Library, PickedPlants
from gs_core.store.field_list import run_in_use
from gs_core.store.history import DataHistory
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.quotas import quota_rule_of
from gs_core.store.staleness import Staleness


def picked_plants(staleness: Staleness, library: Library) -> PickedPlants:
    """Give the plants that the project's field list now picks. Raises InputError if there is no such list."""
    project = staleness.project
    choices = project.draft("field list", FieldListChoices) or FieldListChoices()
    uploaded = project.draft("plants", PlantFiles) or PlantFiles()
    owner, selector = _selector(staleness, choices)
    if selector is None or not uploaded.files:
        raise InputError(Message("shortlist.no_field_list"))
    entry = uploaded.files[0]
    result = owner.result(selector, SelectorResult)
    method = result.offered.get(choices.method or "", result.proposed)
    plants = entry.read(library.files)
    scores = result.summary.selectors[method.version].score(plants, method.method)

    quotas = None
    run = run_in_use(staleness, "families", choices.ranking)
    if run:
        ranking = library.run(run.id).result_as(FamiliesResult)
        plants = as_in_ranking(plants, ranking)
        fills_quotas = choices.fills_quotas
        if fills_quotas is None:
            fills_quotas = quotas_apply(plants, ranking.effects)
        if fills_quotas:
            quotas = Quotas(ranking, quota_rule_of(project, run)).by_family
    elif project.runs("families") and choices.fills_quotas is not False:
        raise InputError(Message("shortlist.no_field_list"))

    picks = make_field_list(plants, scores, quotas, project.draft("picking", PickingRules) or PickingRules()).picks
    keys = tuple(picks.index[picks["picked"]])
    if owner.id != project.id:
        return PickedPlants(entry, keys)
    return PickedPlants(entry, keys, selector.id, f"{method.version} {method.method}")


def _selector(staleness: Staleness, choices: FieldListChoices) -> tuple[Project, Job | None]:
    """Find the field list's selector, and the project that it was trained in."""
    project = staleness.project
    choice = choices.selector
    if choice and not project.job(choice.run):
        for other in project.workspace.projects():
            if other.job(choice.run):
                return other, run_in_use(Staleness(other, DataHistory(other).present()), "selector", choice)
    return project, run_in_use(staleness, "selector", choice)
