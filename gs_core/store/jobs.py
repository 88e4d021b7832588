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

from gs_core.store.database import Database

QUEUED, RUNNING, DONE, FAILED, CANCELLED = "queued", "running", "done", "failed", "cancelled"
# A process's creation time moves a little when the system clock is corrected.
CLOCK_SLACK = 3
VANISHED = (
    "The worker process died before the job was done. The computer may have been restarted or have run out of "
    "memory or disk space, or the process was ended by hand."
)
# What a full or failing disk raises.
DISK_FAULTS = (OSError, sqlite3.OperationalError)
# Set aside while a job runs, so that its end can be recorded on a disk that it has filled.
RESERVE_BYTES = 2**18


def disk_advice(error: Exception) -> str:
    cause = getattr(error, "strerror", None) or error
    return f"The workspace could not be read or written ({cause}). If its disk is full, make room and retry."


@dataclass(frozen=True)
class Job:
    """A job that is done is a run, under the same ID."""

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
    error: str

    @property
    def active(self) -> bool:
        return self.state in (QUEUED, RUNNING)

    @property
    def seconds_taken(self) -> float:
        return (self.finished or time.time()) - self.started if self.started else 0.0

    @property
    def seconds_left(self) -> float | None:
        """None until enough is done to tell."""
        known = self.state == RUNNING and self.progress > 0.06
        return self.seconds_taken * (1 - self.progress) / self.progress if known else None

    @property
    def is_dead(self) -> bool:
        return self.state == RUNNING and self.process() is None

    def process(self) -> psutil.Process | None:
        """The job's own process, if it lives. Its number alone may have passed to another."""
        if self.pid and self.pid_created:
            with suppress(psutil.Error):
                process = psutil.Process(self.pid)
                same = abs(process.create_time() - self.pid_created) < CLOCK_SLACK
                if same and process.status() != psutil.STATUS_ZOMBIE:
                    return process
        return None


class Queue:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, project: str, dataset: str | None, actor: str, kind: str, title: str, spec: str) -> Job:
        job, now = str(uuid.uuid4()), time.time()
        self.database.change(
            "INSERT INTO jobs (id, project, dataset, actor, created, queued, kind, title, spec) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(job, project, dataset, actor, now, now, kind, title, spec),
        )
        return self.get(job)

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
        """`work` fills the run's folder, in this process. Nobody sees the job, or can cancel it, until it is done."""
        job, now = str(uuid.uuid4()), time.time()
        work(self._run_folder(project, job))
        self.database.change(
            "INSERT INTO jobs (id, project, dataset, actor, created, queued, started, finished, kind, title, spec, "
            "state) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(job, project, dataset, actor, now, now, now, time.time(), kind, title, spec, DONE),
        )
        self.log(done := self.get(job), "Done, without a turn in the queue.")
        return done

    def _jobs(self, query: str, *values: object) -> list[Job]:
        return [Job(**row) for row in self.database.rows(query, *values)]

    def get(self, job: str) -> Job:
        return self._jobs("SELECT * FROM jobs WHERE id = ?", job)[0]

    def of_project(self, project: str) -> list[Job]:
        """The newest first."""
        jobs = self._jobs("SELECT * FROM jobs WHERE project = ? AND deleted IS NULL ORDER BY rowid DESC", project)
        return [self._as_it_is(job) if job.is_dead else job for job in jobs]

    def _as_it_is(self, job: Job) -> Job:
        """Failed even where a full disk has kept that from being recorded. It may also have ended just now."""
        job = self.get(job.id)
        return replace(job, state=FAILED, error=VANISHED, finished=time.time()) if job.is_dead else job

    def in_state(self, state: str) -> list[Job]:
        """In the order of the queue."""
        return self._jobs("SELECT * FROM jobs WHERE state = ? ORDER BY queued, rowid", state)

    def claim(self, job: Job) -> bool:
        """Makes the calling process the job's own."""
        own = psutil.Process()
        return self.database.change(
            "UPDATE jobs SET state = ?, started = ?, pid = ?, pid_created = ? "
            "WHERE id = ? AND attempt = ? AND state = ?",
            *(RUNNING, time.time(), own.pid, own.create_time(), job.id, job.attempt, QUEUED),
        )

    def report(self, job: Job, progress: float, stage: str) -> bool:
        """False once the job has been cancelled."""
        return self.database.change(
            "UPDATE jobs SET progress = max(progress, ?), stage = ? WHERE id = ? AND attempt = ? AND state = ?",
            *(progress, stage, job.id, job.attempt, RUNNING),
        )

    def end(self, job: Job, state: str, error: str = "") -> None:
        """Does nothing to an attempt that has already ended."""
        with suppress(OSError):
            (self._scratch(job) / "reserve").unlink()
        if self.database.change(
            "UPDATE jobs SET state = ?, error = ?, finished = ? WHERE id = ? AND attempt = ? AND state IN (?, ?)",
            *(state, error, time.time(), job.id, job.attempt, QUEUED, RUNNING),
        ):
            self.log(job, f"{state.capitalize()}. {error}".strip())

    def cancel(self, job: Job) -> None:
        self.end(job, CANCELLED)
        ended = self.get(job.id)
        if ended.state == CANCELLED and (process := ended.process()):
            with suppress(psutil.Error):
                process.kill()

    def retry(self, job: Job) -> None:
        # A dead job is shown as failed, with its Retry, before anyone has recorded that.
        self.fail_the_dead()
        if self.database.change(
            "UPDATE jobs SET state = ?, attempt = attempt + 1, queued = ?, started = NULL, finished = NULL, "
            "pid = NULL, progress = 0, stage = '', error = '' WHERE id = ? AND state IN (?, ?)",
            *(QUEUED, time.time(), job.id, FAILED, CANCELLED),
        ):
            self.log(job, "Queued again.")

    def delete(self, job: Job) -> None:
        self.cancel(job)
        self.database.change("UPDATE jobs SET deleted = ? WHERE id = ?", time.time(), job.id)
        self.clear_scratch(job)

    def fail_the_dead(self) -> None:
        for job in self.in_state(RUNNING):
            if job.is_dead:
                with suppress(*DISK_FAULTS):
                    self.end(job, FAILED, VANISHED)

    def run_folder(self, job: Job) -> Path:
        return self._run_folder(job.project, job.id)

    def _run_folder(self, project: str, job: str) -> Path:
        return self.database.project_folder(project) / "runs" / job

    def _scratch(self, job: Job) -> Path:
        return self.database.project_folder(job.project) / "cache" / f"job-{job.id}"

    def open_scratch(self, job: Job) -> Path:
        """A folder for unfinished work, which outlasts an attempt and is never exported."""
        (folder := self._scratch(job)).mkdir(parents=True, exist_ok=True)
        (folder / "reserve").write_bytes(os.urandom(RESERVE_BYTES))
        return folder

    def clear_scratch(self, job: Job) -> None:
        shutil.rmtree(self._scratch(job), ignore_errors=True)

    def _path(self, job: Job, name: str) -> Path:
        return self.database.project_folder(job.project) / "jobs" / job.id / name

    def file(self, job: Job, name: str) -> Path:
        (path := self._path(job, name)).parent.mkdir(parents=True, exist_ok=True)
        return path

    def log(self, job: Job, message: str) -> None:
        """A line that cannot be written is no reason to fail."""
        with suppress(OSError), self.file(job, "log.txt").open("a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%H:%M:%S')}  {message}\n")

    def text(self, job: Job, name: str) -> str:
        path = self._path(job, name)
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    def losses(self, job: Job) -> list[list]:
        """[curve, epoch, training loss, validation loss] for the network last trained."""
        whole_lines = self.text(job, "loss.jsonl").split("\n")[:-1]
        return [json.loads(line) for line in whole_lines]
