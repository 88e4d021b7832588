"""The one worker of a workspace. It outlives the dashboard, gives each job a process, and exits when idle."""

import sys
import time
from pathlib import Path

from filelock import Timeout

from gs_core.domain.messages import Message
from gs_core.store.database import Database
from gs_core.store.jobs import FAILED, QUEUED, RUNNING, VANISHED, Queue, disk_advice
from gs_core.store.waking import start_program, worker_lock

POLL_SECONDS = 0.2


def work(queue: Queue) -> None:
    """Run queued jobs until none is left. Returns early if another worker holds the lock."""
    # A job may arrive between the last look and the lock's release, hence the look outside it.
    while queue.in_state(QUEUED):
        try:
            with worker_lock(queue).acquire(timeout=1):
                _drain(queue)
        except Timeout:
            return


def _drain(queue: Queue) -> None:
    """Run the queued jobs one at a time, each in a new process, and record the failure of any that crashes."""
    while waiting := queue.in_state(QUEUED):
        queue.fail_the_dead()
        if queue.in_state(RUNNING):
            time.sleep(POLL_SECONDS)
            continue
        job = waiting[0]
        try:
            with queue.file(job, "fault.txt").open("wb") as faults:
                status = start_program("job_process", queue.database.root, job.id, job.attempt, output=faults).wait()
        except OSError as error:
            queue.end(job, FAILED, disk_advice(error))
            continue
        if status:
            queue.end(job, FAILED, Message("job.exit_status", cause=VANISHED, status=status))


if __name__ == "__main__":
    work(Queue(Database(Path(sys.argv[1]))))
