"""The workers of an existing Dask cluster. They share no disk with this machine."""

import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, get_worker
from distributed.comm import CommClosedError
from joblib import Parallel, ParallelBackendBase, delayed

from gs_core.domain.context import Cancelled
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import GIGABYTE, START_GIGABYTES
from gs_core.features.common.parallel.parcel import Parcel
from gs_core.features.common.parallel.relay import Listener, Report
from gs_core.features.common.parallel.tasks import Pool, perform
from gs_core.features.common.versions import exact_versions, require_same

CONNECT_SECONDS = 10
# How long a cluster may be without any worker.
WAIT_SECONDS = 600
# Fits set a process's thread counts and torch's seed, so those of one worker take turns.
_one_at_a_time = threading.Lock()


class _Submitting(ParallelBackendBase):
    """A joblib backend that submits each task straight to a Dask client.

    joblib's backend for Dask never returns from a task that keeps killing its workers, and would send a forest's trees
    back to the scheduler.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self.client = client
        self.waiting: set[Future] = set()

    def effective_n_jobs(self, n_jobs: int) -> int:
        """Give any number above one: all tasks are sent at once, and the scheduler deals them out."""
        return 2

    def submit(self, func: Any, callback: Callable[[Future], None]) -> Future:
        """Send a batch of one task to the cluster, and have `callback` called when it ends."""
        # Dask has to see the arguments, to put the parcel in the place of its future.
        ((function, arguments, _),) = func.items
        future = self.client.submit(function, *arguments, pure=False)
        self.waiting.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> list:
        """Fetch a finished task's result as a batch of one, and free it on the cluster."""
        self.waiting.discard(future)
        result = future.result()
        future.release()
        return [result]

    def cancel(self) -> None:
        """Cancel all tasks whose results have not been fetched."""
        self.client.cancel(list(self.waiting))


@dataclass(frozen=True)
class ClusterPool(Pool):
    """The Dask cluster whose scheduler is at `address`. A worker needs `gigabytes` beside the parcel."""

    address: str
    gigabytes: float

    @contextmanager
    def running(
        self, parcel: Parcel, indices: Sequence[int], listener: Listener
    ) -> Iterator[Iterator[tuple[int, Any]]]:
        """Check the cluster's workers, send them the parcel, and yield (index, result) pairs as they arrive."""
        with self._connected(listener) as client:
            self._check_workers(client, parcel, listener)
            listener.say(Message("stage.sending_data_to_cluster"))
            topic = f"winnow-{uuid.uuid4()}"
            client.subscribe_topic(topic, lambda event: listener.hear(pickle.loads(event[1])))
            # Unlike scattered data, a task's result outlives its workers: the scheduler makes it again.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
                sent = client.submit(Parcel, parcel.stream, parcel.buffers, parcel.versions, pure=False)
            backend = _Submitting(client)
            parallel = Parallel(backend=backend, batch_size=1, pre_dispatch="all", return_as="generator_unordered")
            results = parallel(delayed(_perform)(sent, index, topic) for index in indices)
            with listener.listening(backend.cancel), self._watched(client, listener):
                yield results

    @contextmanager
    def _watched(self, client: Client, listener: Listener) -> Iterator[None]:
        """Fail the run if the cluster has no workers for `WAIT_SECONDS`, where Dask would wait for ever."""
        ended = threading.Event()

        def watch() -> None:
            """Fail the run if the cluster has had no worker for `WAIT_SECONDS`."""
            last_seen = time.monotonic()
            # A lost scheduler is reported by the run itself.
            with suppress(Exception):
                while not ended.wait(WAIT_SECONDS / 20):
                    if client.nthreads():
                        last_seen = time.monotonic()
                    elif time.monotonic() - last_seen > WAIT_SECONDS:
                        listener.fail(self._no_workers())
                        return

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _no_workers(self) -> InputError:
        return InputError(Message("cluster.no_workers", address=self.address))

    @contextmanager
    def _connected(self, listener: Listener) -> Iterator[Client]:
        """Yield a client of the scheduler, and turn a failed connection or dying workers into an InputError."""
        listener.say(Message("stage.connecting_to_cluster"))
        try:
            client = Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(Message("cluster.no_scheduler", address=self.address)) from error
        try:
            yield client
        except KilledWorker as error:
            raise InputError(Message("cluster.workers_died")) from error
        except Exception as error:
            # Which error a lost connection raises depends on the call that meets it.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise InputError(Message("cluster.scheduler_lost", address=self.address)) from error
        finally:
            client.close()

    def _check_workers(self, client: Client, parcel: Parcel, listener: Listener) -> None:
        """Wait for a first worker, and raise InputError if any has other software or too little memory."""
        deadline = time.monotonic() + WAIT_SECONDS
        while not (workers := client.scheduler_info(n_workers=-1)["workers"]):
            if time.monotonic() > deadline:
                raise self._no_workers()
            listener.say(Message("stage.waiting_for_cluster_first_worker"))
            time.sleep(0.5)
        try:
            found = {Message("cluster.the_scheduler"): client.run_on_scheduler(exact_versions)}
            found |= {
                Message("cluster.the_worker", address=address): versions
                for address, versions in client.run(exact_versions).items()
            }
        except ImportError as error:
            raise InputError(Message("cluster.lacks_winnow", cause=error)) from error
        for who, versions in found.items():
            require_same(parcel.versions, versions, who)
        needed = START_GIGABYTES + parcel.n_bytes / GIGABYTE + self.gigabytes
        for address, worker in workers.items():
            limit = (worker["memory_limit"] or 0) / GIGABYTE
            if 0 < limit < needed:
                raise InputError(Message("cluster.too_little_memory", needed=needed, address=address, limit=limit))


def _perform(parcel: Parcel, index: int, topic: str) -> tuple[int, Any]:
    """Run one task on a Dask worker, which reports its progress as events under `topic`."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def send(report: Report) -> None:
        # Dask only marks a running task, when it is cancelled or its client is gone.
        if task.state == "cancelled":
            raise Cancelled
        # An event takes only plain values, and a stage is a message.
        worker.log_event(topic, pickle.dumps(report))

    with _one_at_a_time:
        return perform(parcel, index, send, worker.state.nthreads)
