"""Starts the worker when jobs wait. It is a program of its own, which the store never imports."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from filelock import FileLock

from gs_core.store.jobs import QUEUED, Queue


def start_program(module: str, *arguments: object, output: IO[bytes] | int = subprocess.DEVNULL) -> subprocess.Popen:
    """Apart from the caller's console, so that neither Ctrl+C nor a closed window reaches it."""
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
    return FileLock(queue.database.root / "worker.lock")


def ensure_worker(queue: Queue) -> None:
    """Cheap enough for every look at the queue, which is how a worker that died gets replaced."""
    if not queue.in_state(QUEUED):
        return
    try:
        with worker_lock(queue).acquire(blocking=False):
            pass
    except OSError:
        # Held by a worker, or not to be made on a full disk: the next look tries again.
        return
    threading.Thread(target=start_program("worker", queue.database.root).wait, daemon=True).start()
