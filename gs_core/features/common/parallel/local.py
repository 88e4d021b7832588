"""Worker processes on this machine, which end with the run or with the process that started them."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty
from typing import Any

import psutil
from joblib import Parallel, delayed, parallel_config
from joblib.executor import MemmappingExecutor
from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.backend import get_context

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.parallel.parcel import Parcel
from gs_core.features.common.parallel.relay import Listener
from gs_core.features.common.parallel.tasks import Pool, perform
from gs_core.methods.devices.threads import usable_cores

POLL_SECONDS = 0.2
DIED = Message("workers.died")
# In a worker, which serves one run: where to report, and the parcel with all that its tasks have worked out.
_worker_state: dict[str, Any] = {}


@dataclass(frozen=True)
class LocalPool(Pool):
    """A pool of `n_workers` processes on this machine, which share its cores equally."""

    n_workers: int
    is_local = True

    @contextmanager
    def running(
        self, parcel: Parcel, indices: Sequence[int], listener: Listener
    ) -> Iterator[Iterator[tuple[int, Any]]]:
        """Start the workers, yield (index, result) pairs as they arrive, and end the workers afterwards."""
        listener.say(Message("stage.starting_workers", n_workers=self.n_workers))
        n_cores = max(1, usable_cores() // self.n_workers)
        reports = get_context().Queue()
        ended = threading.Event()

        def collect() -> None:
            while not ended.is_set():
                with suppress(Empty):
                    listener.hear(reports.get(timeout=POLL_SECONDS))

        threading.Thread(target=collect, daemon=True).start()
        start = {"initializer": _start, "initargs": (reports, os.getpid())}
        # joblib writes each large array to a file once, which all workers map.
        with parallel_config("loky", inner_max_num_threads=n_cores, mmap_mode="c", **start):
            parallel = Parallel(self.n_workers, batch_size=1, return_as="generator_unordered")
        try:
            results = parallel(delayed(_perform)(parcel, index, n_cores) for index in indices)
            with listener.listening(_end_workers):
                yield results
        except BrokenExecutor as error:
            raise InputError(DIED) from error
        finally:
            ended.set()
            _end_workers()


def _end_workers() -> None:
    """Kill the worker processes, which joblib would keep, with their memory, for another run."""
    executor = get_reusable_executor(reuse=True)
    # Only `terminate` deletes the files that they mapped. Once it has run, loky hands out a plain executor.
    if isinstance(executor, MemmappingExecutor):
        executor.terminate(kill_workers=True)
    else:
        executor.shutdown(kill_workers=True)


def _start(reports: Any, parent: int) -> None:
    """Set up a new worker to report on the queue `reports`, and to end with the process `parent`."""
    _worker_state["reports"] = reports
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """Exit this worker once its parent process is gone, since a job that is killed cannot end its workers."""
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    os._exit(1)


def _perform(parcel: Parcel, index: int, n_cores: int) -> tuple[int, Any]:
    """Run one task in a worker. The first parcel that it received is reused, so that it is unpacked once."""
    return perform(_worker_state.setdefault("parcel", parcel), index, _worker_state["reports"].put, n_cores)
