"""Projects, and everything that a page does with one."""

import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from gs_core.atomic import patiently
from gs_core.domain.errors import InputError
from gs_core.domain.language import ENGLISH, Reader, read_by
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.features.common.fitted import model_files
from gs_core.features.common.result import Result
from gs_core.features.data import DataSpec, FileRef, Source, TrialSet
from gs_core.features.registry import analysis_of
from gs_core.ingest.archives import zipped
from gs_core.methods.devices.threads import within_quota
from gs_core.migrations.workspaces import BACKUP
from gs_core.store.access import EDITOR, LOCAL, OWNER, VIEWER, Access
from gs_core.store.database import FILE_NAME, Database
from gs_core.store.files import ProjectFiles
from gs_core.store.jobs import DONE, Job, Queue
from gs_core.store.location import default_root
from gs_core.store.runs import load_run, save_run
from gs_core.store.waking import ensure_worker

T = TypeVar("T")
R = TypeVar("R", bound=Result)
MAX_NAME = 100
SUCCESSIONS = "successions"
# Forms that only lead to a launch. Each person has their own, where the other drafts are the project's.
PERSONAL_DRAFTS = ("train", "crosses", "training set", "candidates")


def is_personal(stored_name: str) -> bool:
    """Say whether a stored draft belongs to one signed-in person, and not to the whole project."""
    return stored_name.startswith(tuple(f"{name} of " for name in PERSONAL_DRAFTS))


def checked_name(name: str, kind: str, taken: Collection[str]) -> str:
    """Tidy a name's spaces and return it. Raises InputError if it is empty, too long or taken.

    `kind` is what the error calls the named thing, such as "project".
    """
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(Message("name.wrong_length", kind=kind, most=MAX_NAME))
    if name in taken:
        raise InputError(Message("name.taken", kind=kind, name=name))
    return name


def _erase_rows(connection: sqlite3.Connection, project: str) -> None:
    """Delete a project's rows from a database of any format, and overwrite the space that they took."""
    connection.execute("PRAGMA secure_delete = ON")
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for table in ("facts", "versions", "shortlists", "jobs", "datasets", "drafts", "members"):
        if table in tables:
            connection.execute(f"DELETE FROM {table} WHERE project = ?", [project])
    connection.execute("DELETE FROM projects WHERE id = ?", [project])


def trial_set_of(spec: Any) -> TrialSet | None:
    """Give the set of trials to which an analysis is limited, if it is."""
    data = getattr(spec, "data", None)
    return data.trial_set if data else None


def usual_title(spec: Any, whom: Reader = ENGLISH) -> str:
    """Give the title that a run has until the user names it. It is stored in English."""
    trial_set = trial_set_of(spec)
    with read_by(whom):
        return f"{spec.title} [{trial_set.name}]" if trial_set else spec.title


def _title_to_store(spec: Any) -> str:
    """Give the usual title of a spec as it will be read back, since storing it sorts its traits."""
    return usual_title(from_json(type(spec), to_json(spec)))


@dataclass(frozen=True)
class Succession:
    """Says of a job that an update launched it to replace the run `predecessor`.

    `asked` is the time at which the user launched the first run of that chain.
    """

    predecessor: str
    asked: float


@dataclass(frozen=True)
class DataVersion:
    """One confirmed state of a project's data. Versions are numbered from 1."""

    id: str
    number: int
    spec: DataSpec


class Workspace:
    """The projects as one `actor` sees them. The actor is recorded with whatever they make."""

    def __init__(self, root: Path | None = None, actor: str = LOCAL) -> None:
        self.database = Database(root or default_root())
        self.actor = actor
        self.queue = Queue(self.database)

    def projects(self, *, deleted: bool = False) -> list["Project"]:
        """List the actor's projects, or their deleted ones, the newest first.

        A deleted project is seen by its owner alone.
        """
        rows = self.database.rows(
            "SELECT id, name, created, demo FROM projects WHERE (deleted IS NOT NULL) = ? AND (? IN (?, actor) "
            "OR deleted IS NULL AND id IN (SELECT project FROM members WHERE actor = ?)) ORDER BY rowid DESC",
            deleted,
            self.actor,
            LOCAL,
            self.actor,
        )
        return [Project(self, **row) for row in rows]

    def find(self, project: str | None) -> "Project | None":
        """Find a project by its ID. None if it is deleted, unknown or not shared with the actor."""
        return next((found for found in self.projects() if found.id == project), None)

    def create(self, name: str, demo: str | None = None) -> "Project":
        """Store a new, empty project that the actor owns."""
        project = Project(self, str(uuid.uuid4()), self.free_name(name), time.time(), demo)
        self.database.change(
            "INSERT INTO projects (id, name, actor, created, demo) VALUES (?, ?, ?, ?, ?)",
            project.id,
            project.name,
            self.actor,
            project.created,
            demo,
        )
        return project

    def free_name(self, name: str, owner: str | None = None) -> str:
        """Tidy a project name, and raise InputError if it is invalid or another of the actor's projects has it.

        `owner` is the ID of the project that is being renamed, which may keep its name.
        """
        taken = [project.name for project in self.projects() if project.id != owner]
        return checked_name(name, "project", taken)

    def name_like(self, name: str) -> str:
        """Give this project name if it is free, or else the name with the first free number after it."""
        taken = {project.name for project in self.projects()}
        candidate = name
        number = 1
        while candidate in taken:
            number += 1
            candidate = f"{name[: MAX_NAME - 5]} {number}"
        return candidate


@dataclass(frozen=True)
class Project:
    """A project as the workspace's actor sees it. Its methods check that actor's role.

    `demo` names the simulation that a demo project came from.
    """

    workspace: Workspace
    id: str
    name: str
    created: float
    demo: str | None

    @property
    def access(self) -> Access:
        """The actor's rights in this project."""
        return Access(self.workspace.database, self.id, self.workspace.actor)

    @property
    def is_editable(self) -> bool:
        """Whether the actor is an editor or the owner."""
        return self.access.allows(EDITOR)

    @property
    def files(self) -> ProjectFiles:
        """The project's uploads, with the actor's rights checked."""
        return ProjectFiles(self.workspace.database.project_folder(self.id), self.access)

    def rename(self, name: str) -> None:
        """Give the project a name that none of the actor's other projects has."""
        self.access.require(OWNER)
        name = self.workspace.free_name(name, self.id)
        self.workspace.database.change("UPDATE projects SET name = ? WHERE id = ?", name, self.id)

    def delete(self) -> None:
        """Cancel the project's jobs and hide it. Its folder stays, so it can be restored."""
        self.access.require(OWNER)
        for job in self.workspace.queue.of_project(self.id):
            self.workspace.queue.cancel(job)
        self.workspace.database.change("UPDATE projects SET deleted = ? WHERE id = ?", time.time(), self.id)

    def erase(self) -> None:
        """Remove a deleted project for good, with its files and their copies in the backup of a conversion.

        The files go first, so that after a kill the project is still listed and can be erased again.
        """
        self.access.require(OWNER)
        database = self.workspace.database
        if not database.rows("SELECT id FROM projects WHERE id = ? AND deleted IS NOT NULL", self.id):
            raise InputError(Message("project.not_deleted"))
        self.files.remove_cache()
        for folder in (database.project_folder(self.id), database.root / BACKUP / "projects" / self.id):
            if folder.exists():
                patiently(shutil.rmtree, folder)
        backup = database.root / BACKUP / FILE_NAME
        if backup.exists():
            with closing(sqlite3.connect(backup)) as connection, connection:
                _erase_rows(connection, self.id)
        with database.transaction() as connection:
            _erase_rows(connection, self.id)

    def restore(self) -> None:
        """Bring back a deleted project, with a number after its name if that has been taken since."""
        self.access.require(OWNER)
        statement = "UPDATE projects SET deleted = NULL, name = ? WHERE id = ? AND deleted IS NOT NULL"
        self.workspace.database.change(statement, self.workspace.name_like(self.name), self.id)

    def _stored_draft(self, name: str) -> tuple[str, str | None]:
        """Give the name that the actor's draft is stored under, and its JSON if there is any."""
        self.access.require(VIEWER)
        if name in PERSONAL_DRAFTS and self.workspace.actor != LOCAL:
            name = f"{name} of {self.workspace.actor}"
        rows = self.workspace.database.rows("SELECT content FROM drafts WHERE project = ? AND name = ?", self.id, name)
        return name, rows[0]["content"] if rows else None

    def draft(self, name: str, kind: type[T]) -> T | None:
        """Read a draft, which is work in progress that outlasts the browser tab. None if there is none."""
        _, stored = self._stored_draft(name)
        return from_json(kind, stored) if stored else None

    def save_draft(self, name: str, content: object) -> None:
        """Store a draft if it has changed. A viewer may try settings out, and those are not stored."""
        name, stored = self._stored_draft(name)
        text = to_json(content)
        if text != stored and self.is_editable:
            self.workspace.database.change("REPLACE INTO drafts VALUES (?, ?, ?)", self.id, name, text)

    def data_versions(self) -> list[DataVersion]:
        """List the confirmed versions of the data, the oldest first."""
        self.access.require(VIEWER)
        rows = self.workspace.database.rows("SELECT id, spec FROM datasets WHERE project = ? ORDER BY rowid", self.id)
        return [
            DataVersion(row["id"], number, from_json(DataSpec, row["spec"])) for number, row in enumerate(rows, start=1)
        ]

    def data(self) -> DataVersion | None:
        """Give the latest version of the data, which new runs use. None if none is confirmed."""
        return next(reversed(self.data_versions()), None)

    def confirm_data(self, spec: DataSpec) -> None:
        """Store the spec as the next version of the data, unless it equals the latest."""
        self.access.require(EDITOR)
        spec = spec.as_confirmed
        latest = self.data()
        if latest is None or latest.spec != spec:
            self.workspace.database.change(
                "INSERT INTO datasets VALUES (?, ?, ?, ?, ?)",
                str(uuid.uuid4()),
                self.id,
                self.workspace.actor,
                time.time(),
                to_json(spec),
            )

    def _dataset_of(self, spec: Any) -> str | None:
        """Find the ID of the latest data version that equals the data of an analysis, if there is one."""
        data = getattr(spec, "data", None)
        matching = [version.id for version in self.data_versions() if data and version.spec == data.as_confirmed]
        return matching[-1] if matching else None

    def launch(self, spec: Any, name: str = "") -> Job:
        """Queue an analysis as a job, under its usual title or this name, and start the worker if none is running."""
        self.access.require(EDITOR)
        job = self.workspace.queue.add(
            project=self.id,
            dataset=self._dataset_of(spec),
            actor=self.workspace.actor,
            kind=analysis_of(spec).kind,
            title=name or _title_to_store(spec),
            spec=to_json(spec),
        )
        ensure_worker(self.workspace.queue)
        return job

    def run_at_once(self, spec: Any, work: Callable[[], Result]) -> Job:
        """Call `work` in this process and store its result as a finished run of the spec.

        This skips the queue, and is for work that takes no longer than starting a process would.
        """
        with within_quota(), read_by(ENGLISH):
            self.access.require(EDITOR)
            return self.workspace.queue.add_done(
                project=self.id,
                dataset=self._dataset_of(spec),
                actor=self.workspace.actor,
                kind=analysis_of(spec).kind,
                title=_title_to_store(spec),
                spec=to_json(spec),
                work=lambda folder: save_run(work().encoded(), folder),
            )

    def jobs(self) -> list[Job]:
        """List the project's jobs, the newest first, after failing dead ones and waking the worker."""
        self.access.require(VIEWER)
        queue = self.workspace.queue
        queue.fail_the_dead()
        ensure_worker(queue)
        return queue.of_project(self.id)

    def _queue_for(self, job: Job, role: str) -> Queue:
        """Give the queue, after checking that the actor has the role and that the job is this project's."""
        self.access.require(role)
        if job.project != self.id:
            raise InputError(Message("job.of_another_project"))
        return self.workspace.queue

    def cancel(self, job: Job) -> None:
        """Stop a queued or running job."""
        self._queue_for(job, EDITOR).cancel(job)

    def retry(self, job: Job) -> None:
        """Queue a failed or cancelled job again."""
        self._queue_for(job, EDITOR).retry(job)

    def remove(self, job: Job) -> None:
        """Stop a job if it is active, and hide it from the project's jobs and runs."""
        self._queue_for(job, EDITOR).delete(job)

    def name_run(self, run: Job, name: str) -> None:
        """Give a run a name in place of its title."""
        self._queue_for(run, EDITOR).rename(run, checked_name(name, "run", taken=()))

    def job(self, job_id: str) -> Job | None:
        """Find one of the project's jobs by its ID, even one that was deleted."""
        self.access.require(VIEWER)
        return self.workspace.queue.find(self.id, job_id)

    def successions(self) -> dict[str, Succession]:
        """Give, by its ID, the succession of every job that an update has launched."""
        return self.draft(SUCCESSIONS, dict[str, Succession]) or {}

    def record_succession(self, run: Job, successor: Job) -> None:
        """Record that an update launched `successor` to replace `run`."""
        successions = self.successions()
        asked = successions[run.id].asked if run.id in successions else run.created
        if successor.id in successions and successions[successor.id].asked > asked:
            # Of several runs with one successor, it continues the one that the user asked for last.
            return
        self.save_draft(SUCCESSIONS, successions | {successor.id: Succession(run.id, asked)})

    def jobs_as_asked(self) -> list[Job]:
        """List the jobs with the one that the user asked for last first, so that an update changes nobody's latest try.

        A job that an update launched stands just before the run that it replaced.
        """
        asked = {job_id: succession.asked for job_id, succession in self.successions().items()}
        return sorted(self.jobs(), key=lambda job: -asked.get(job.id, job.created))

    def runs(self, kind: str) -> list[Job]:
        """List the finished runs of one kind of analysis, in the order of `jobs_as_asked`."""
        return [job for job in self.jobs_as_asked() if job.kind == kind and job.state == DONE]

    def zipped_models(self, run: Job) -> Source:
        """Give a run's fitted models as one zip file."""
        folder = self._queue_for(run, EDITOR).run_folder(run) / "model"
        if not folder.exists():
            raise InputError(Message("run.without_model"))
        return zipped("model.zip", model_files(folder))

    def fitted(self, run: Job) -> FileRef:
        """Store a run's fitted models as one zipped upload, and return a reference that a spec can hold."""
        return self.files.add(self.zipped_models(run))

    def result(self, run: Job, kind: type[R]) -> R:
        """Read a finished run's result, without its models."""
        return kind.decoded(load_run(self._queue_for(run, VIEWER).run_folder(run)))
