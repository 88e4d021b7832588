"""Runs one job, and records how it goes and how it ended."""

import json
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from gs_core.domain.context import NO_STAGE, Cancelled, Monitor, Permit
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.common.budget import check_fits
from gs_core.features.data import KeptReadings
from gs_core.features.registry import analyses
from gs_core.methods.devices.threads import within_quota
from gs_core.runtime.finished_fits import FinishedFits
from gs_core.store.database import Database
from gs_core.store.files import ProjectFiles
from gs_core.store.jobs import DISK_FAULTS, DONE, FAILED, Job, Queue, disk_advice
from gs_core.store.projects import Workspace
from gs_core.store.runs import save_run
from gs_core.store.updating import continue_update

REPORT_SECONDS = 0.4


class JobFiles(KeptReadings, ProjectFiles):
    """A project's files, with each reading kept in memory."""


class JobMonitor(Monitor):
    """Records a running job's progress, losses and finished fits in the workspace."""

    def __init__(self, queue: Queue, job: Job) -> None:
        self.queue = queue
        self.job = job
        self.stage = NO_STAGE
        self.reported = 0.0
        self.fits = FinishedFits(queue.open_scratch(job))

    def progress(self, done: float, stage: Message) -> None:
        """Record progress at each new stage, and at intervals within one. Raises Cancelled if the job was."""
        if stage != self.stage:
            self.queue.log(self.job, str(stage))
        elif time.monotonic() - self.reported < REPORT_SECONDS:
            return
        self.stage = stage
        self.reported = time.monotonic()
        if not self.queue.report(self.job, done, stage):
            raise Cancelled

    def loss(self, curve: Message, epoch: int, training: float, validation: float) -> None:
        """Add an epoch's losses to the job's loss file, which starts afresh with each network."""
        mode = "w" if epoch == 1 else "a"
        with self.queue.file(self.job, "loss.jsonl").open(mode, encoding="utf-8") as file:
            file.write(json.dumps([str(curve), epoch, training, validation]) + "\n")

    def keep(self, name: str, result: Any) -> None:
        """Store a finished fit, so that a retry can skip it."""
        self.fits.keep(name, result)

    def recall(self, name: str) -> Any:
        """Load the fit that an earlier attempt stored under this name, or give None."""
        return self.fits.recall(name)

    def permit(self) -> Permit | None:
        """Take the permit that was granted for this job."""
        return self.queue.take_permit(self.job)


def run_job(queue: Queue, job: Job) -> None:
    """Claim a queued job, run its analysis in this process, and record its result or why it failed."""
    if not queue.claim(job):
        return
    try:
        analysis = analyses()[job.kind]
        files = JobFiles(queue.database.project_folder(job.project))
        spec: Any = from_json(analysis.spec, job.spec)
        monitor = JobMonitor(queue, job)
        monitor.progress(0, Message("stage.reading_data"))
        check_fits(analysis.cost(spec, files))
        with within_quota():
            save_run(analysis.run(spec, files, monitor).encoded(), queue.run_folder(job))
    except Cancelled:
        pass
    except InputError as error:
        queue.end(job, FAILED, error.message)
    except MemoryError:
        queue.end(job, FAILED, Message("job.out_of_memory"))
    except DISK_FAULTS as error:
        queue.end(job, FAILED, disk_advice(error))
    except Exception as error:
        traceback.print_exc()
        queue.end(job, FAILED, Message("job.fault", kind=type(error).__name__, cause=error))
    else:
        queue.clear_scratch(job)
        queue.end(job, DONE)
        _go_on_updating(queue, job)


def _go_on_updating(queue: Queue, job: Job) -> None:
    """Take the next steps of an update that may have waited for this job, with the rights of whoever launched it."""
    project = Workspace(queue.database.root, job.actor).find(job.project)
    if project and project.is_editable:
        continue_update(project)


if __name__ == "__main__":
    root, job_id, attempt = sys.argv[1:]
    jobs = Queue(Database(Path(root)))
    found = jobs.get(job_id)
    if found.attempt == int(attempt):
        run_job(jobs, found)
