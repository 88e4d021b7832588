"""Brings a project's stale runs and shortlists up to date.

Each run gets a successor, which is an ordinary job. Whatever has to wait for one is taken up by `continue_update`,
which the worker calls after every job, so an update goes on with the browser closed. No run is changed or removed.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from filelock import FileLock

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.analysis import Origin
from gs_core.features.data import Present
from gs_core.features.registry import analyses
from gs_core.features.shortlists import ShortlistSpec, updated_shortlist, with_field_list, with_present_plants
from gs_core.store.access import EDITOR
from gs_core.store.history import DataHistory
from gs_core.store.jobs import DONE, Job
from gs_core.store.picked_plants import picked_plants
from gs_core.store.projects import Project, usual_title
from gs_core.store.run_names import run_title
from gs_core.store.shortlists import BEFORE_AN_UPDATE, Shortlist, shortlists_of, stored_library
from gs_core.store.staleness import Staleness, spec_of

DRAFT = "update"
# After a job of an update has finished, the worker has this long to take the next step before it counts as stopped.
HAND_OVER_SECONDS = 60
# The kinds of run that a field list is made from.
FIELD_LIST_KINDS = ("families", "selector")


@dataclass(frozen=True)
class Update:
    """A project's latest update. Runs, shortlists and versions are named by their IDs.

    `runs` are the stale runs, and `successors` has the job that replaces each, once it is launched. `versions_before`
    has the version that holds each shortlist as it was, or "" if its rules gave no list. `waiting_shortlists` have not
    yet been moved to the successors. `failures` says why a run could not be given a successor.
    """

    runs: tuple[str, ...] = ()
    successors: dict[str, str] = field(default_factory=dict)
    versions_before: dict[str, str] = field(default_factory=dict)
    waiting_shortlists: tuple[str, ...] = ()
    failures: dict[str, Message] = field(default_factory=dict)

    @property
    def unlaunched(self) -> list[str]:
        """The runs that are still to get a successor."""
        return [run for run in self.runs if run not in self.successors and run not in self.failures]

    def predecessor(self, run_id: str) -> str:
        """Give the run that this one replaced, or "" if it replaced none."""
        return next((old for old, new in reversed(self.successors.items()) if new == run_id), "")


def latest_update(project: Project) -> Update:
    """Give the project's latest update, which is empty if there never was one."""
    return project.draft(DRAFT, Update) or Update()


def start_update(project: Project, also: Job | None = None) -> None:
    """Bring up to date the runs that are in use, and `also`, with every shortlist that rests on them."""
    project.access.require(EDITOR)
    staleness = Staleness(project, DataHistory(project).present())
    runs = tuple(run.id for run in staleness.runs_to_update(also))
    if not runs:
        return
    shortlists = [shortlist for shortlist in shortlists_of(project) if _has_to_follow(shortlist, runs, staleness)]
    versions = {shortlist.id: _saved_as_it_stands(shortlist) for shortlist in shortlists}
    project.save_draft(DRAFT, Update(runs, versions_before=versions, waiting_shortlists=tuple(versions)))
    continue_update(project)


def _has_to_follow(shortlist: Shortlist, runs: tuple[str, ...], staleness: Staleness) -> bool:
    """Whether an update of these runs moves a shortlist: to their successors, or to the present plants."""
    if _runs_behind(shortlist, runs):
        return True
    return _on_present_plants(shortlist.spec, staleness) != shortlist.spec


def _runs_behind(shortlist: Shortlist, runs: tuple[str, ...]) -> set[str]:
    """Pick out those of the runs that give a shortlist its values, or may give it its field list."""
    behind = {column.run for column in shortlist.spec.columns}
    if shortlist.spec.rules.family_mode == "field list":
        behind |= {job.id for job in shortlist.project.jobs() if job.kind in FIELD_LIST_KINDS}
    return behind.intersection(runs)


def _on_present_plants(spec: ShortlistSpec, staleness: Staleness) -> ShortlistSpec:
    """Give a list of plants its present file, or the present field list if it was filled from one."""
    if not any(column.plants for column in spec.columns):
        return spec
    library = stored_library(staleness.project)
    if spec.rules.family_mode != "field list":
        return with_present_plants(spec, library)
    try:
        return with_field_list(spec, picked_plants(staleness, library), library)
    except InputError:
        # Where there is no longer any field list, the plants that were taken still stand.
        return spec


def _saved_as_it_stands(shortlist: Shortlist) -> str:
    """Save a shortlist's working copy if need be, and give that version's ID. "" if its rules give no list."""
    if shortlist.current_version() is None:
        with suppress(InputError):
            shortlist.save_version(shortlist.result(), str(BEFORE_AN_UPDATE))
    version = shortlist.current_version()
    return version.id if version else ""


def continue_update(project: Project) -> None:
    """Launch the successors that can now start, and move the shortlists whose runs are all up to date."""
    with FileLock(project.workspace.database.root / "update.lock"):
        update = latest_update(project)
        if not update.unlaunched and not update.waiting_shortlists:
            return
        present = DataHistory(project).present()
        update = _with_successors(update, Staleness(project, present))
        waiting = [shortlist for shortlist in shortlists_of(project) if shortlist.id in update.waiting_shortlists]
        still_waiting = [shortlist.id for shortlist in waiting if not _move(shortlist, update, present)]
        update = replace(update, waiting_shortlists=tuple(still_waiting))
        # The crosses of a shortlist that has just moved can start now.
        project.save_draft(DRAFT, _with_successors(update, Staleness(project, present)))


def _with_successors(update: Update, staleness: Staleness) -> Update:
    """Give a successor to each run that has none and need not wait, or record why it can have none."""
    for run in filter(None, map(staleness.project.job, update.unlaunched)):
        try:
            successor = _successor(run, update, staleness)
        except InputError as error:
            update = replace(update, failures=update.failures | {run.id: error.message})
        else:
            if successor:
                update = replace(update, successors=update.successors | {run.id: successor.id})
    return update


def finished_successor(project: Project, update: Update, run_id: str) -> Job | None:
    """Give the run that has replaced this one in an update. None until it has finished, or if it was deleted."""
    successor = project.job(update.successors.get(run_id, ""))
    return successor if successor and successor.state == DONE and not successor.deleted else None


def _successor(run: Job, update: Update, staleness: Staleness) -> Job | None:
    """Find or launch the job that replaces a run. None while the run or shortlist that it starts from has to wait."""
    project = staleness.project
    shortlist = staleness.shortlist_behind(spec_of(run))
    if shortlist and shortlist.id in update.waiting_shortlists:
        return None
    spec = staleness.successor_spec(run)
    origin = staleness.origin(run)
    updating = analyses()[run.kind].updating
    if updating.on_origin and origin and origin.id in update.runs:
        new_origin = finished_successor(project, update, origin.id)
        if new_origin is None:
            return None
        result = project.result(new_origin, analyses()[new_origin.kind].result)
        moved_to = Origin(new_origin.id, result, partial(project.fitted, new_origin), project.files.add)
        spec = updating.updated(updating.on_origin(spec, moved_to), staleness.present)
    successor = _newer_job_of(spec, run, project)
    if successor and successor.id not in project.successions():
        # The user has repeated the run already.
        return successor
    was_named = run.title != usual_title(spec_of(run))
    successor = successor or project.launch(spec, run.title if was_named else "")
    project.record_succession(run, successor)
    return successor


def _newer_job_of(spec: object, run: Job, project: Project) -> Job | None:
    """Find a job with this spec that is done or under way, and newer than the run.

    An older one will not do, since the stale run would then stay the newest on its subject.
    """
    for job in project.jobs():
        if job.id == run.id or job.created < run.created:
            break
        if job.kind == run.kind and (job.active or job.state == DONE) and spec_of(job) == spec:
            return job
    return None


def _move(shortlist: Shortlist, update: Update, present: Present) -> bool:
    """Move a shortlist to its runs' successors if all of them have finished, and say whether they have."""
    successors = {}
    for run_id in _runs_behind(shortlist, update.runs):
        successor = finished_successor(shortlist.project, update, run_id)
        if successor is None:
            return False
        successors[run_id] = successor.id
    library = stored_library(shortlist.project)
    staleness = Staleness(shortlist.project, present)
    shortlist.edit(lambda spec: _on_present_plants(updated_shortlist(spec, successors, library), staleness))
    return True


@dataclass(frozen=True)
class Progress:
    """How far an update is: `n_done` of its `n_runs` have a finished successor. `failures` are by the run's title."""

    n_done: int
    n_runs: int
    is_under_way: bool
    failures: dict[str, Message]


def progress_of(project: Project, update: Update) -> Progress:
    """Work out how far an update is. One whose job has failed, or was cancelled, is not under way."""
    jobs = {job.id: job for job in project.jobs()}
    successors = [jobs[job_id] for job_id in update.successors.values() if job_id in jobs]
    failures = {run_title(job): job.error for job in successors if job.error}
    failures |= {run_title(jobs[run]): error for run, error in update.failures.items() if run in jobs}
    n_done = sum(job.state == DONE for job in successors)
    has_next_step = len(update.successors) < len(update.runs) or bool(update.waiting_shortlists)
    has_just_finished = any(job.finished and time.time() - job.finished < HAND_OVER_SECONDS for job in successors)
    is_between_steps = has_next_step and n_done == len(update.successors) and has_just_finished
    return Progress(n_done, len(update.runs), any(job.active for job in successors) or is_between_steps, failures)
