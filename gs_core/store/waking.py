"""Starts the worker when jobs wait. It is a program of its own, which the store never imports."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from filelock import FileLock

from gs_core.store.jobs import QUEUED, Queue


def start_program(module: str, *arguments: object, output: IO[bytes] | int = subprocess.DEVNULL) -> subprocess.Popen:
    """Start a module of `gs_core.runtime` as a process that Ctrl+C or a closed console does not reach."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-m", f"gs_core.runtime.{module}", *map(str, arguments)],
        cwd=Path(__file__).resolve().parents[2],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=flags,
    )


def worker_lock(queue: Queue) -> FileLock:
    """Give the file lock that a workspace's worker holds while it runs."""
    return FileLock(queue.database.root / "worker.lock")


def ensure_worker(queue: Queue) -> None:
    """Start a worker if jobs are queued and none is running.

    This is cheap enough to call at every look at the queue, which is how a worker that died gets replaced.
    """
    if not queue.in_state(QUEUED):
        return
    try:
        with worker_lock(queue).acquire(blocking=False):
            pass
    except OSError:
        # Held by a worker, or not to be made on a full disk: the next look tries again.
        return
    worker = start_program("worker", queue.database.root)
    # Waiting for the process keeps it from staying behind as a zombie.
    threading.Thread(target=worker.wait, daemon=True).start()
