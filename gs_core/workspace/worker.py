"""The one worker of a workspace. It outlives the dashboard, gives each job a process, and exits when idle."""

import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from gs_core.workspace.database import Database
from gs_core.workspace.jobs import FAILED, QUEUED, RUNNING, VANISHED, Queue, disk_advice

POLL_SECONDS = 0.2


def _start(module: str, *arguments: object, output: IO[bytes] | int = subprocess.DEVNULL) -> subprocess.Popen:
    """Apart from the caller's console, so that neither Ctrl+C nor a closed window reaches it."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-m", f"gs_core.workspace.{module}", *map(str, arguments)],
        cwd=Path(__file__).resolve().parents[2],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=flags,
    )


def _lock(queue: Queue) -> FileLock:
    return FileLock(queue.database.root / "worker.lock")


def ensure_worker(queue: Queue) -> None:
    """Cheap enough for every look at the queue, which is how a worker that died gets replaced."""
    if not queue.in_state(QUEUED):
        return
    try:
        with _lock(queue).acquire(blocking=False):
            pass
    except OSError:
        # Held by a worker, or not to be made on a full disk: the next look tries again.
        return
    threading.Thread(target=_start("worker", queue.database.root).wait, daemon=True).start()


def work(queue: Queue) -> None:
    # A job may arrive between the last look and the lock's release, hence the look outside it.
    while queue.in_state(QUEUED):
        try:
            with _lock(queue).acquire(timeout=1):
                _drain(queue)
        except Timeout:
            return


def _drain(queue: Queue) -> None:
    while waiting := queue.in_state(QUEUED):
        queue.fail_the_dead()
        if queue.in_state(RUNNING):
            time.sleep(POLL_SECONDS)
            continue
        job = waiting[0]
        try:
            with queue.file(job, "fault.txt").open("wb") as faults:
                status = _start("job_process", queue.database.root, job.id, job.attempt, output=faults).wait()
        except OSError as error:
            queue.end(job, FAILED, disk_advice(error))
            continue
        if status:
            queue.end(job, FAILED, f"{VANISHED} Its exit status was {status}.")


if __name__ == "__main__":
    work(Queue(Database(Path(sys.argv[1]))))
