"""Projects, and everything that a page does with one."""

import shutil
import time
import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.features.common.fitted import model_files
from gs_core.features.common.result import Result
from gs_core.features.data import DataSpec, FileRef
from gs_core.features.registry import analysis_of
from gs_core.ingest.archives import zipped
from gs_core.methods.mixed.threads import within_quota
from gs_core.store.access import EDITOR, LOCAL, OWNER, VIEWER, Access
from gs_core.store.database import Database, default_root
from gs_core.store.files import ProjectFiles
from gs_core.store.jobs import DONE, Job, Queue
from gs_core.store.migrations.workspaces import BACKUP
from gs_core.store.runs import load_run, save_run
from gs_core.store.waking import ensure_worker

T = TypeVar("T")
R = TypeVar("R", bound=Result)
MAX_NAME = 100
# Forms that only lead to a launch. Each person has their own, where the other drafts are the project's.
PERSONAL_DRAFTS = ("train", "crosses", "training set", "candidates")


def is_personal(stored_name: str) -> bool:
    return stored_name.startswith(tuple(f"{name} of " for name in PERSONAL_DRAFTS))


def checked_name(name: str, kind: str, taken: Collection[str]) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(Message("name.wrong_length", kind=kind, most=MAX_NAME))
    if name in taken:
        raise InputError(Message("name.taken", kind=kind, name=name))
    return name


@dataclass(frozen=True)
class DataVersion:
    id: str
    number: int
    spec: DataSpec


class Workspace:
    """The projects as one `actor` sees them, who is recorded with whatever they make."""

    def __init__(self, root: Path | None = None, actor: str = LOCAL) -> None:
        self.database, self.actor = Database(root or default_root()), actor
        self.queue = Queue(self.database)

    def projects(self, *, deleted: bool = False) -> list["Project"]:
        """The newest first. A deleted project is seen by its owner alone."""
        rows = self.database.rows(
            "SELECT id, name, created, demo FROM projects WHERE (deleted IS NOT NULL) = ? AND (? IN (?, actor) "
            "OR deleted IS NULL AND id IN (SELECT project FROM members WHERE actor = ?)) ORDER BY rowid DESC",
            *(deleted, self.actor, LOCAL, self.actor),
        )
        return [Project(self, **row) for row in rows]

    def find(self, project: str | None) -> "Project | None":
        return next((found for found in self.projects() if found.id == project), None)

    def create(self, name: str, demo: str | None = None) -> "Project":
        project = Project(self, str(uuid.uuid4()), self.free_name(name), time.time(), demo)
        self.database.change(
            "INSERT INTO projects (id, name, actor, created, demo) VALUES (?, ?, ?, ?, ?)",
            *(project.id, project.name, self.actor, project.created, demo),
        )
        return project

    def free_name(self, name: str, owner: str | None = None) -> str:
        return checked_name(name, "project", [project.name for project in self.projects() if project.id != owner])

    def name_like(self, name: str) -> str:
        """With a number after it, if it is taken."""
        taken = {project.name for project in self.projects()}
        return next(own for n in count(1) if (own := f"{name[: MAX_NAME - 5]} {n}" if n > 1 else name) not in taken)


@dataclass(frozen=True)
class Project:
    """`demo` names the simulation that a demo project came from."""

    workspace: Workspace
    id: str
    name: str
    created: float
    demo: str | None

    @property
    def access(self) -> Access:
        return Access(self.workspace.database, self.id, self.workspace.actor)

    @property
    def is_editable(self) -> bool:
        return self.access.allows(EDITOR)

    @property
    def files(self) -> ProjectFiles:
        return ProjectFiles(self.workspace.database.project_folder(self.id), self.access)

    def rename(self, name: str) -> None:
        self.access.require(OWNER)
        name = self.workspace.free_name(name, self.id)
        self.workspace.database.change("UPDATE projects SET name = ? WHERE id = ?", name, self.id)

    def delete(self) -> None:
        """Hides the project and stops its jobs. Its folder stays."""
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
        for folder in (database.project_folder(self.id), database.root / BACKUP / "projects" / self.id):
            if folder.exists():
                shutil.rmtree(folder)
        with database.transaction() as connection:
            for table in ("versions", "shortlists", "jobs", "datasets", "drafts", "members"):
                connection.execute(f"DELETE FROM {table} WHERE project = ?", [self.id])
            connection.execute("DELETE FROM projects WHERE id = ?", [self.id])

    def restore(self) -> None:
        self.access.require(OWNER)
        statement = "UPDATE projects SET deleted = NULL, name = ? WHERE id = ? AND deleted IS NOT NULL"
        self.workspace.database.change(statement, self.workspace.name_like(self.name), self.id)

    def _stored_draft(self, name: str) -> tuple[str, str | None]:
        """The name that it is stored under, and its content."""
        self.access.require(VIEWER)
        if name in PERSONAL_DRAFTS and self.workspace.actor != LOCAL:
            name = f"{name} of {self.workspace.actor}"
        rows = self.workspace.database.rows("SELECT content FROM drafts WHERE project = ? AND name = ?", self.id, name)
        return name, rows[0]["content"] if rows else None

    def draft(self, name: str, kind: type[T]) -> T | None:
        """Work in progress, which outlasts the browser tab."""
        _, stored = self._stored_draft(name)
        return from_json(kind, stored) if stored else None

    def save_draft(self, name: str, content: object) -> None:
        """A viewer may try settings out, and they are not kept."""
        name, stored = self._stored_draft(name)
        if (text := to_json(content)) != stored and self.is_editable:
            self.workspace.database.change("REPLACE INTO drafts VALUES (?, ?, ?)", self.id, name, text)

    def data_versions(self) -> list[DataVersion]:
        self.access.require(VIEWER)
        rows = self.workspace.database.rows("SELECT id, spec FROM datasets WHERE project = ? ORDER BY rowid", self.id)
        return [DataVersion(row["id"], at, from_json(DataSpec, row["spec"])) for at, row in enumerate(rows, start=1)]

    def data(self) -> DataVersion | None:
        """The version that new runs use."""
        return next(reversed(self.data_versions()), None)

    def confirm_data(self, spec: DataSpec) -> None:
        self.access.require(EDITOR)
        if (latest := self.data()) is None or latest.spec != spec:
            self.workspace.database.change(
                "INSERT INTO datasets VALUES (?, ?, ?, ?, ?)",
                *(str(uuid.uuid4()), self.id, self.workspace.actor, time.time(), to_json(spec)),
            )

    def _job_fields(self, spec: Any) -> tuple[str, str | None, str, str, str, str]:
        self.access.require(EDITOR)
        versions = [version.id for version in self.data_versions() if version.spec == getattr(spec, "data", None)]
        dataset = versions[-1] if versions else None
        return self.id, dataset, self.workspace.actor, analysis_of(spec).kind, spec.title, to_json(spec)

    def launch(self, spec: Any) -> Job:
        job = self.workspace.queue.add(*self._job_fields(spec))
        ensure_worker(self.workspace.queue)
        return job

    def run_at_once(self, spec: Any, work: Callable[[], Result]) -> Job:
        """Past the queue, for work that takes no longer than starting a process for it would."""
        with within_quota():
            return self.workspace.queue.add_done(
                *self._job_fields(spec), lambda folder: save_run(work().encoded(), folder)
            )

    def jobs(self) -> list[Job]:
        """As they stand now, the newest first."""
        self.access.require(VIEWER)
        queue = self.workspace.queue
        queue.fail_the_dead()
        ensure_worker(queue)
        return queue.of_project(self.id)

    def _queue_for(self, job: Job, role: str) -> Queue:
        self.access.require(role)
        if job.project != self.id:
            raise InputError(Message("job.of_another_project"))
        return self.workspace.queue

    def cancel(self, job: Job) -> None:
        self._queue_for(job, EDITOR).cancel(job)

    def retry(self, job: Job) -> None:
        self._queue_for(job, EDITOR).retry(job)

    def remove(self, job: Job) -> None:
        self._queue_for(job, EDITOR).delete(job)

    def runs(self, kind: str) -> list[Job]:
        return [job for job in self.jobs() if job.kind == kind and job.state == DONE]

    def fitted(self, run: Job) -> FileRef:
        """A run's models as one file, which a spec can name."""
        if not (folder := self._queue_for(run, EDITOR).run_folder(run) / "model").exists():
            raise InputError(Message("run.without_model"))
        return self.files.add(zipped("model.zip", model_files(folder)))

    def result(self, run: Job, kind: type[R]) -> R:
        """A finished run's result, without its models."""
        return kind.decoded(load_run(self._queue_for(run, VIEWER).run_folder(run)))
