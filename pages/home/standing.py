"""Where a project stands, and what to do next."""

from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.features.advancement import standing_records
from gs_core.features.data import first_analysis
from gs_core.features.devices import DEVICE_CHECK
from gs_core.store.jobs import DONE, FAILED
from gs_core.store.meetings import meeting_version, open_meetings
from gs_core.store.overview import has_unconfirmed_data
from gs_core.store.projects import Project
from gs_core.store.shortlists import shortlists_of
from pages.common.facts import facts_of
from pages.common.loading import phenotypes_of
from pages.common.routes import RESULT_PAGES
from pages.common.staleness import staleness_of

FIRST_STEPS = {"trials": "Analyse the trials", "families": "Rank the families", "train": "Train a model"}


@dataclass(frozen=True)
class Standing:
    """A project's progress: which `steps` are done, and the next `action`, which is on the page `route`."""

    steps: dict[str, bool]
    action: str
    route: str
    is_out_of_date: bool = False

    @property
    def badges(self) -> str:
        """The steps as Markdown badges, green for those that are done."""
        badges = [
            f":green-badge[:material/check: {step}]" if done else f":gray-badge[{step}, to do]"
            for step, done in self.steps.items()
        ]
        if self.is_out_of_date:
            badges.append(":orange-badge[:material/history: Results are out of date]")
        return " ".join(badges)


def standing(project: Project) -> Standing:
    """Work out a project's progress and next step from its jobs, data, shortlists and meetings."""
    jobs = project.jobs()
    data = project.data()
    shortlists = shortlists_of(project)
    runs = [job for job in jobs if job.state == DONE and job.kind != DEVICE_CHECK]
    is_shared = any(shortlist.versions() for shortlist in shortlists)
    steps = {"Data": bool(data), "Analysis": bool(runs), "Shortlist": bool(shortlists), "Shared version": is_shared}
    facts = facts_of(project)
    is_meeting_open = bool(open_meetings(project, facts))
    if is_meeting_open or standing_records(facts):
        steps["Decisions"] = not is_meeting_open
    if any(job.active for job in jobs):
        return Standing(steps, "Follow the job", "jobs")
    if jobs and jobs[0].state == FAILED:
        return Standing(steps, "See why the job failed", "jobs")
    if is_meeting_open:
        return Standing(steps, "Finish the meeting", "advancement")
    if has_unconfirmed_data(project):
        return Standing(steps, "Confirm the data", "data")
    if runs and staleness_of(project).runs_to_update():
        return Standing(steps, "Bring it up to date", "jobs", is_out_of_date=True)
    if shortlists and meeting_version(shortlists[0], facts):
        return Standing(steps, "Open the minutes", "advancement")
    if shortlists:
        return Standing(steps, "Open the shortlist" if is_shared else "Finish the shortlist", "shortlists")
    if data and data.spec.can_train and {run.kind for run in runs} == {"trials"}:
        return Standing(steps, FIRST_STEPS["train"], "train")
    if runs:
        return Standing(steps, "Read the results", RESULT_PAGES[runs[0].kind][0])
    if data is None:
        return Standing(steps, "Upload files", "data")
    try:
        route = first_analysis(data.spec, phenotypes_of(project, data.spec))
    except InputError:
        return Standing(steps, "Check the data", "data")
    return Standing(steps, FIRST_STEPS[route], route)
