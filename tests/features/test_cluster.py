"""A real Dask scheduler and two worker processes, all on loopback. The tests use up the workers, so order matters."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial

import pytest
from distributed import Client

from gs_core.domain.context import Cancelled, Context
from gs_core.domain.messages import Message
from gs_core.features.common.parallel import cluster as module
from gs_core.features.common.parallel import parcel
from gs_core.features.common.parallel.cluster import ClusterPool
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.common.parallel.tasks import Task, run_tasks
from gs_core.features.common.versions import exact_versions
from gs_core.features.prediction import pools
from gs_core.features.prediction.spec import Validation
from tests.refusals import refused
from tests.support import ROOT, Recorder, analyse, assert_same_outcome, eventually, small_files, winnow
from tests.tasks import deadly, endless, threads_here

# Without hosts, Dask listens on every interface and looks for a route to the internet.
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    client: Client

    def run(self, works, monitor=None, gigabytes=0):
        tasks = [Task((at,), f"task {at}", 1, work) for at, work in enumerate(works)]
        pool = ClusterPool(self.address, gigabytes)
        return run_tasks(tasks, Context(monitor=monitor or Recorder()), lambda left: pool)

    def on_workers(self, look):
        return list(self.client.run(look).values())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:

        def dask(*arguments):
            """In an empty folder of its own."""
            own = {
                "PYTHONPATH": str(ROOT),
                "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
                "OMP_NUM_THREADS": "1",
            }
            folder = tmp_path_factory.mktemp("dask")
            command = [sys.executable, "-m", "dask", *map(str, arguments), *ON_LOOPBACK]
            log = stack.enter_context((folder / "log.txt").open("wb"))
            process = subprocess.Popen(command, cwd=folder, env=os.environ | own, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        about = tmp_path_factory.mktemp("about") / "scheduler.json"
        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", about)
        eventually(lambda: about.exists() and about.read_text().strip().endswith("}"))
        address = json.loads(about.read_text())["address"]
        workers = [dask("worker", address, "--nthreads", 1, "--no-nanny", "--memory-limit", "4GB") for _ in range(2)]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        # Otherwise one could finish all the short tasks while the other is still importing.
        client.run(exec, "import gs_core.features.prediction.run, gs_core.methods.models.kernel.gaussian", {})
        yield Cluster(address, scheduler, workers, client)


# Without families there is less to score.
TABLES = {kind: table.drop(columns="family", errors="ignore") for kind, table in small_files().items()}
run = partial(analyse, TABLES, "gblup", "rkhs", validation=Validation(n_folds=6))
run_here = cache(run)


def test_it_gives_the_local_results_and_each_worker_gets_the_data_once(cluster):
    assert_same_outcome(run(workers=Workers(scheduler=cluster.address)), run_here())
    assert all(n_tasks > 1 for n_tasks in cluster.on_workers(lambda dask_worker: dask_worker.state.executed_count))
    fetched = cluster.on_workers(lambda dask_worker: [list(own["keys"]) for own in dask_worker.transfer_incoming_log])
    assert sorted(map(len, fetched)) == [0, 1]
    eventually(lambda: not any(cluster.on_workers(lambda dask_worker: len(dask_worker.data))), 10)


def test_losses_arrive_and_cancelling_frees_the_workers(cluster):
    class Impatient(Recorder):
        def progress(self, done, stage):
            if len(self.losses) > 3:
                raise Cancelled

    with pytest.raises(Cancelled):
        cluster.run([endless] * 3, Impatient())
    eventually(lambda: not any(cluster.on_workers(lambda dask_worker: len(dask_worker.active_threads))), 10)
    assert cluster.run([threads_here]) == [{1}]


def test_other_versions_and_small_workers_are_refused(cluster, monkeypatch):
    with refused("cluster.too_little_memory", limit=4.0):
        cluster.run([threads_here], gigabytes=5)
    monkeypatch.setattr(parcel, "exact_versions", lambda: exact_versions() | {"numpy": "1.0"})
    with refused("cluster.other_version", software="numpy", ours="1.0"):
        cluster.run([threads_here])
    packed = parcel.Parcel.of("for a worker that joins later")
    monkeypatch.undo()
    with refused("cluster.other_version", who=Message("cluster.a_worker"), software="numpy"):
        _ = packed.contents


def test_a_worker_killed_halfway_changes_nothing(cluster):
    class Killer(Recorder):
        def keep(self, name, result):
            super().keep(name, result)
            if len(self.kept) == 1:
                cluster.workers[0].kill()

    assert_same_outcome(run(monitor=Killer(), workers=Workers(scheduler=cluster.address)), run_here())
    assert len(cluster.client.nthreads()) == 1
    removed = [event for _, event in cluster.client.get_events("all") if event["action"] == "remove-worker"]
    assert removed[0]["processing-tasks"] or removed[0]["lost-computed-tasks"]


def test_a_fit_that_kills_its_workers_and_a_lost_scheduler_are_messages(cluster, monkeypatch):
    cluster.client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    with refused("cluster.workers_died"):
        cluster.run([deadly])
    monkeypatch.setattr(module, "WAIT_SECONDS", 0)
    with refused("cluster.no_workers"):
        cluster.run([threads_here])

    class Killer(Recorder):
        def progress(self, done, stage):
            if str(stage).startswith("Sending"):
                cluster.client.close()
                threading.Timer(0.3, cluster.scheduler.kill).start()

    monkeypatch.setattr(ClusterPool, "_check_workers", lambda *_: None)
    with refused("cluster.no_workers"):
        cluster.run([threads_here])
    monkeypatch.setattr(module, "WAIT_SECONDS", 600)
    monkeypatch.setattr(module, "CONNECT_SECONDS", 1)
    with refused("cluster.scheduler_lost"):
        cluster.run([threads_here], Killer())


def test_a_silent_scheduler_and_a_missing_extra_are_messages(tables, tmp_path, monkeypatch, capsys):
    for kind in ("genotypes", "phenotypes"):
        tables[kind].to_csv(tmp_path / f"{kind}.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "CONNECT_SECONDS", 0.3)
    command = ["validate", "--genotypes", "genotypes.csv", "--phenotypes", "phenotypes.csv", "--trait", "yield"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        command += ["--out", "out", "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}"]
        assert winnow(*command) == 2
        assert "No Dask scheduler answers" in capsys.readouterr().err
        monkeypatch.setattr(pools, "find_spec", lambda name: None)
        assert winnow(*command) == 2
        assert "winnow-gs[cluster]" in capsys.readouterr().err
