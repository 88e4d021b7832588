"""The job queue. Every change of state is one conditional UPDATE, so that processes cannot undo each other."""

import json
import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from gs_core.atomic import appearing
from gs_core.domain.context import NO_STAGE, Permit
from gs_core.domain.messages import Message
from gs_core.domain.plain import content_key, from_json, to_json
from gs_core.store.database import Database

QUEUED = "queued"
RUNNING = "running"
DONE = "done"
FAILED = "failed"
CANCELLED = "cancelled"
# A process's creation time moves a little when the system clock is corrected.
CLOCK_SLACK = 3
# The start of a job is mostly reading, so its pace says nothing of the rest until this share is done.
LEAST_PROGRESS_TO_TIME = 0.06
VANISHED = Message("job.vanished")
# What a full or failing disk raises.
DISK_FAULTS = (OSError, sqlite3.OperationalError)
# Set aside while a job runs, so that its end can be recorded on a disk that it has filled.
RESERVE_BYTES = 2**18


def disk_advice(error: Exception) -> Message:
    """Tell the user of a disk fault, with what to do about it."""
    return Message("workspace.disk_fault", cause=getattr(error, "strerror", None) or error)


def error_in(stored: str) -> Message | None:
    """Read the `error` column of a job's row, which is empty unless the job failed."""
    return from_json(Message, stored) if stored else None


@dataclass(frozen=True)
class Job:
    """One row of the jobs table, as it stood when it was read. A finished job is a run, under the same ID."""

    id: str
    project: str
    dataset: str | None
    actor: str
    created: float
    deleted: float | None
    kind: str
    title: str
    spec: str
    state: str
    attempt: int
    queued: float
    started: float | None
    finished: float | None
    pid: int | None
    pid_created: float | None
    progress: float
    stage: str
    error: Message | None

    @property
    def active(self) -> bool:
        """Whether the job is queued or running."""
        return self.state in (QUEUED, RUNNING)

    @property
    def present_stage(self) -> Message:
        """What a running job is doing, which the column `stage` holds as JSON."""
        return from_json(Message, self.stage) if self.state == RUNNING and self.stage else NO_STAGE

    @property
    def seconds_taken(self) -> float:
        """The time from the job's start to its end, or to now. Zero before it starts."""
        return (self.finished or time.time()) - self.started if self.started else 0.0

    @property
    def seconds_left(self) -> float | None:
        """The time that a running job still needs at its pace so far. None until enough is done to tell."""
        if self.state == RUNNING and self.progress > LEAST_PROGRESS_TO_TIME:
            return self.seconds_taken * (1 - self.progress) / self.progress
        return None

    @property
    def is_dead(self) -> bool:
        """Whether the job is recorded as running although its process is gone."""
        return self.state == RUNNING and self.process() is None

    def process(self) -> psutil.Process | None:
        """Find the job's process, if it is alive. Its creation time is checked, since process IDs are reused."""
        if self.pid and self.pid_created:
            with suppress(psutil.Error):
                process = psutil.Process(self.pid)
                same = abs(process.create_time() - self.pid_created) < CLOCK_SLACK
                if same and process.status() != psutil.STATUS_ZOMBIE:
                    return process
        return None


class Queue:
    """The jobs of a workspace, with their logs and folders. It checks no rights: `Project` does that."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, project: str, dataset: str | None, actor: str, kind: str, title: str, spec: str) -> Job:
        """Put a job at the end of the queue. `spec` is the analysis's spec as JSON."""
        job_id = str(uuid.uuid4())
        now = time.time()
        self.database.change(
            "INSERT INTO jobs (id, project, dataset, actor, created, queued, kind, title, spec) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            job_id,
            project,
            dataset,
            actor,
            now,
            now,
            kind,
            title,
            spec,
        )
        return self.get(job_id)

    def add_done(
        self,
        project: str,
        dataset: str | None,
        actor: str,
        kind: str,
        title: str,
        spec: str,
        work: Callable[[Path], None],
    ) -> Job:
        """Do a job in this process, without queueing it, and record it as done.

        `work` is called with the run's folder and fills it. Until then nobody can see or cancel the job.
        """
        job_id = str(uuid.uuid4())
        now = time.time()
        work(self._run_folder(project, job_id))
        self.database.change(
            "INSERT INTO jobs (id, project, dataset, actor, created, queued, started, finished, kind, title, spec, "
            "state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            job_id,
            project,
            dataset,
            actor,
            now,
            now,
            now,
            time.time(),
            kind,
            title,
            spec,
            DONE,
        )
        done = self.get(job_id)
        self.log(done, "Done, without a turn in the queue.")
        return done

    def _jobs(self, query: str, *values: object) -> list[Job]:
        rows = self.database.rows(query, *values)
        return [replace(Job(**row), error=error_in(row["error"])) for row in rows]

    def get(self, job: str) -> Job:
        """Read the job with this ID."""
        return self._jobs("SELECT * FROM jobs WHERE id = ?", job)[0]

    def find(self, project: str, job: str) -> Job | None:
        """Read a project's job with this ID, even if it was deleted. None if the project has no such job."""
        found = self._jobs("SELECT * FROM jobs WHERE id = ? AND project = ?", job, project)
        return found[0] if found else None

    def rename(self, job: Job, title: str) -> None:
        """Change a job's title."""
        self.database.change("UPDATE jobs SET title = ? WHERE id = ?", title, job.id)

    def of_project(self, project: str) -> list[Job]:
        """List a project's jobs, the newest first. One whose process has died is shown as failed."""
        jobs = self._jobs("SELECT * FROM jobs WHERE project = ? AND deleted IS NULL ORDER BY rowid DESC", project)
        return [self._failed_if_dead(job) if job.is_dead else job for job in jobs]

    def _failed_if_dead(self, job: Job) -> Job:
        """Read a job again, since it may have just ended, and show it as failed if its process is gone.

        Nothing is written, because a full disk may be the cause.
        """
        job = self.get(job.id)
        return replace(job, state=FAILED, error=VANISHED, finished=time.time()) if job.is_dead else job

    def in_state(self, state: str) -> list[Job]:
        """List the jobs of all projects that are in this state, in the order of the queue."""
        return self._jobs("SELECT * FROM jobs WHERE state = ? ORDER BY queued, rowid", state)

    def claim(self, job: Job) -> bool:
        """Mark a queued job as running in the calling process. False if this attempt is no longer queued."""
        process = psutil.Process()
        return self.database.change(
            "UPDATE jobs SET state = ?, started = ?, pid = ?, pid_created = ? "
            "WHERE id = ? AND attempt = ? AND state = ?",
            RUNNING,
            time.time(),
            process.pid,
            process.create_time(),
            job.id,
            job.attempt,
            QUEUED,
        )

    def report(self, job: Job, progress: float, stage: Message) -> bool:
        """Record a job's progress and stage. False if this attempt has ended, as after a cancellation."""
        return self.database.change(
            "UPDATE jobs SET progress = max(progress, ?), stage = ? WHERE id = ? AND attempt = ? AND state = ?",
            progress,
            to_json(stage),
            job.id,
            job.attempt,
            RUNNING,
        )

    def end(self, job: Job, state: str, error: Message | None = None) -> None:
        """Free the job's reserve of disk space and record its final state, unless this attempt has already ended."""
        with suppress(OSError):
            (self._scratch(job) / "reserve").unlink()
        changed = self.database.change(
            "UPDATE jobs SET state = ?, error = ?, finished = ? WHERE id = ? AND attempt = ? AND state IN (?, ?)",
            state,
            to_json(error) if error else "",
            time.time(),
            job.id,
            job.attempt,
            QUEUED,
            RUNNING,
        )
        if changed:
            self._permit_path(job.project, job.spec).unlink(missing_ok=True)
            self.log(job, f"{state.capitalize()}. {error or ''}".strip())

    def cancel(self, job: Job) -> None:
        """Mark a queued or running job as cancelled, and kill its process if it has one."""
        self.end(job, CANCELLED)
        ended = self.get(job.id)
        if ended.state == CANCELLED and (process := ended.process()):
            with suppress(psutil.Error):
                process.kill()

    def retry(self, job: Job) -> None:
        """Queue a failed or cancelled job again, as a new attempt."""
        # The page offers Retry for a dead job whose row still says running, so its failure is recorded first.
        self.fail_the_dead()
        changed = self.database.change(
            "UPDATE jobs SET state = ?, attempt = attempt + 1, queued = ?, started = NULL, finished = NULL, "
            "pid = NULL, progress = 0, stage = '', error = '' WHERE id = ? AND state IN (?, ?) "
            "AND deleted IS NULL",
            QUEUED,
            time.time(),
            job.id,
            FAILED,
            CANCELLED,
        )
        if changed:
            self.log(job, "Queued again.")

    def delete(self, job: Job) -> None:
        """Cancel a job, hide it and remove its unfinished work. The folder of a finished run stays."""
        # Somebody may have retried the job since it was read, and it is the latest attempt that has to stop.
        self.cancel(self.get(job.id))
        self.database.change("UPDATE jobs SET deleted = ? WHERE id = ?", time.time(), job.id)
        self.clear_scratch(job)

    def fail_the_dead(self) -> None:
        """Record as failed every running job whose process is gone, as far as the disk allows."""
        for job in self.in_state(RUNNING):
            if job.is_dead:
                with suppress(*DISK_FAULTS):
                    self.end(job, FAILED, VANISHED)

    def _permit_path(self, project: str, spec: str) -> Path:
        # Outside the projects' folders, so that no export or backup of them has it.
        return self.database.root / "permits" / content_key(project, spec)

    def grant_permit(self, project: str, spec: str, token: str) -> None:
        """Let the next job of this spec reach its server. The token waits in a private file until that job starts."""
        path = self._permit_path(project, spec)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with appearing(path, replace=True) as draft:
            draft.touch(mode=0o600)
            draft.write_text(token, encoding="utf-8")

    def take_permit(self, job: Job) -> Permit | None:
        """Give a job its permit, once, and remove the token from the disk. None if it was granted none."""
        path = self._permit_path(job.project, job.spec)
        if not path.exists():
            return None
        token = path.read_text(encoding="utf-8")
        path.unlink()
        return Permit(self._scratch(job), token)

    def run_folder(self, job: Job) -> Path:
        """Give the folder that holds the job's result once it is done."""
        return self._run_folder(job.project, job.id)

    def _run_folder(self, project: str, job: str) -> Path:
        return self.database.project_folder(project) / "runs" / job

    def _scratch(self, job: Job) -> Path:
        return self.database.project_folder(job.project) / "cache" / f"job-{job.id}"

    def open_scratch(self, job: Job) -> Path:
        """Make the job's folder for unfinished work, with a reserve of disk space in it, and return it.

        The folder outlasts an attempt and is never exported.
        """
        folder = self._scratch(job)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "reserve").write_bytes(os.urandom(RESERVE_BYTES))
        return folder

    def clear_scratch(self, job: Job) -> None:
        """Remove the job's folder for unfinished work."""
        shutil.rmtree(self._scratch(job), ignore_errors=True)

    def _path(self, job: Job, name: str) -> Path:
        return self.database.project_folder(job.project) / "jobs" / job.id / name

    def file(self, job: Job, name: str) -> Path:
        """Give the path for writing one of the job's files, such as its log, and make its folder."""
        path = self._path(job, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def log(self, job: Job, message: str) -> None:
        """Add a line, with the time, to the job's log. A failure to write it is ignored."""
        with suppress(OSError), self.file(job, "log.txt").open("a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%H:%M:%S')}  {message}\n")

    def text(self, job: Job, name: str) -> str:
        """Read one of the job's text files. Gives an empty string if there is no such file."""
        path = self._path(job, name)
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    def losses(self, job: Job) -> list[list]:
        """Read rows of [curve, epoch, training loss, validation loss] for the network trained last."""
        whole_lines = self.text(job, "loss.jsonl").split("\n")[:-1]
        return [json.loads(line) for line in whole_lines]
