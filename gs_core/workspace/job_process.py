"""Runs one job, and records how it goes and how it ended."""

import json
import sys
import time
import traceback
from pathlib import Path

from gs_core.analyses.kinds import ANALYSES
from gs_core.data.context import Cancelled, Monitor
from gs_core.data.errors import InputError
from gs_core.data.plain import from_json
from gs_core.workspace.database import Database
from gs_core.workspace.files import ProjectFiles
from gs_core.workspace.jobs import DONE, FAILED, Job, Queue
from gs_core.workspace.runs import save_run

REPORT_SECONDS = 0.4


class JobMonitor(Monitor):
    def __init__(self, queue: Queue, job: Job) -> None:
        self.queue, self.job = queue, job
        self.stage, self.reported = "", 0.0

    def progress(self, done: float, stage: str) -> None:
        if stage != self.stage:
            self.queue.log(self.job, stage)
        elif time.monotonic() - self.reported < REPORT_SECONDS:
            return
        self.stage, self.reported = stage, time.monotonic()
        if not self.queue.report(self.job, done, stage):
            raise Cancelled

    def loss(self, curve: str, epoch: int, training: float, validation: float) -> None:
        with self.queue.file(self.job, "loss.jsonl").open("w" if epoch == 1 else "a", encoding="utf-8") as file:
            file.write(json.dumps([curve, epoch, training, validation]) + "\n")


def run_job(queue: Queue, job: Job) -> None:
    if not queue.claim(job):
        return
    try:
        analysis, files = ANALYSES[job.kind], ProjectFiles(queue.database.project_folder(job.project))
        save_run(analysis.run(from_json(analysis.spec, job.spec), files, JobMonitor(queue, job)), queue.run_folder(job))
    except Cancelled:
        pass
    except InputError as error:
        queue.end(job, FAILED, str(error))
    except MemoryError:
        queue.end(job, FAILED, "The computer ran out of memory. Close other programs, or use fewer lines or markers.")
    except OSError as error:
        queue.end(job, FAILED, f"The workspace could not be read or written ({error.strerror}). Check the disk.")
    except Exception as error:
        traceback.print_exc()
        queue.end(job, FAILED, f"Winnow met a fault of its own ({type(error).__name__}: {error}).")
    else:
        queue.end(job, DONE)


if __name__ == "__main__":
    root, job_id, attempt = sys.argv[1:]
    jobs = Queue(Database(Path(root)))
    if (found := jobs.get(job_id)).attempt == int(attempt):
        run_job(jobs, found)
