"""Where a project stands, and what to do next."""

from collections.abc import Callable
from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import phrase
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.advancement import standing_records
from gs_core.features.data import DataSpec, Present, first_analysis
from gs_core.features.devices import DEVICE_CHECK
from gs_core.store.jobs import DONE, FAILED, Job
from gs_core.store.meetings import meeting_version, open_meetings
from gs_core.store.overview import has_unconfirmed_data
from gs_core.store.projects import Project
from gs_core.store.shortlists import shortlists_of
from gs_core.store.staleness import Staleness

FIRST_STEPS = {
    "trials": phrase("Analyse the trials"),
    "families": phrase("Rank the families"),
    "train": phrase("Train a model"),
}


@dataclass(frozen=True)
class Standing:
    """A project's progress: which `steps` are done, and the next `action`. Both are named by phrases.

    The action is taken on the page `route` or, if that is empty, on the page that shows the run `to_read`.
    """

    steps: dict[str, bool]
    action: str
    route: str = ""
    to_read: Job | None = None
    is_out_of_date: bool = False


def standing(project: Project, present: Present, read: Callable[[DataSpec], Phenotypes]) -> Standing:
    """Work out a project's progress and next step. `read` gives the records of a version of its data."""
    jobs = project.jobs()
    data = project.data()
    shortlists = shortlists_of(project)
    runs = [job for job in jobs if job.state == DONE and job.kind != DEVICE_CHECK]
    is_shared = any(shortlist.versions() for shortlist in shortlists)
    steps = {
        phrase("Data"): bool(data),
        phrase("Analysis"): bool(runs),
        phrase("Shortlist"): bool(shortlists),
        phrase("Shared version"): is_shared,
    }
    is_meeting_open = bool(open_meetings(project, present.facts))
    if is_meeting_open or standing_records(present.facts):
        steps[phrase("Decisions")] = not is_meeting_open
    if any(job.active for job in jobs):
        return Standing(steps, phrase("Follow the job"), "jobs")
    if jobs and jobs[0].state == FAILED:
        return Standing(steps, phrase("See why the job failed"), "jobs")
    if is_meeting_open:
        return Standing(steps, phrase("Finish the meeting"), "advancement")
    if has_unconfirmed_data(project):
        return Standing(steps, phrase("Confirm the data"), "data")
    if runs and Staleness(project, present).runs_to_update():
        return Standing(steps, phrase("Bring it up to date"), "jobs", is_out_of_date=True)
    if shortlists and meeting_version(shortlists[0], present.facts):
        return Standing(steps, phrase("Open the minutes"), "advancement")
    if shortlists:
        action = phrase("Open the shortlist") if is_shared else phrase("Finish the shortlist")
        return Standing(steps, action, "shortlists")
    if data and data.spec.can_train and {run.kind for run in runs} == {"trials"}:
        return Standing(steps, FIRST_STEPS["train"], "train")
    if runs:
        return Standing(steps, phrase("Read the results"), to_read=runs[0])
    if data is None:
        return Standing(steps, phrase("Upload files"), "data")
    try:
        route = first_analysis(data.spec, read(data.spec))
    except InputError:
        return Standing(steps, phrase("Check the data"), "data")
    return Standing(steps, FIRST_STEPS[route], route)
