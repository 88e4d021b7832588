"""The queue, with real worker processes."""

import sys

import pandas as pd
import psutil
import pytest
from filelock import FileLock

from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.devices.threads import usable_cores
from gs_core.store.jobs import CANCELLED, DONE, FAILED, QUEUED, RUNNING
from gs_core.store.projects import Workspace
from tests.refusals import said
from tests.support import analyse, data_spec, eventually, stored_result

ENDLESS = ModelChoice("mlp", {"members": 50, "max_epochs": 5000, "patience": 500})


@pytest.fixture
def project():
    project = Workspace().create("p")
    yield project
    project.delete()


def launch(project, tables, model=None, trait="yield", **choices):
    spec = PredictionSpec(data_spec(project.files, tables), (trait,), (model or ModelChoice("gblup"),), **choices)
    return project.launch(spec)


def reaches(project, job, state):
    return eventually(lambda: next((now for now in project.jobs() if (now.id, now.state) == (job.id, state)), None))


def test_jobs_run_in_turn_and_bad_input_fails_only_its_own(project, tables, home):
    bad, good = launch(project, tables, trait="nope"), launch(project, tables)
    run = reaches(project, good, DONE)
    assert said(reaches(project, bad, FAILED).error, "trait.unknown", trait="nope")
    reopened = stored_result(Workspace().find(project.id), run)
    pd.testing.assert_frame_equal(reopened.tables["ranking"], analyse(tables).tables["ranking"])
    assert "GBLUP, yield, all lines" in project.workspace.queue.text(run, "log.txt")
    with FileLock(home / "worker.lock", timeout=60) as released_by_the_idle_worker:
        assert released_by_the_idle_worker.is_locked


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cancel_ends_the_process_and_its_workers_and_the_queue_goes_on(project, tables, monkeypatch):
    monkeypatch.delenv("WINNOW_WORKERS")
    queue = project.workspace.queue
    slow, waiting = launch(project, tables, ENDLESS, validation=Validation(), device="cpu"), launch(project, tables)
    assert eventually(lambda: queue.losses(slow))[0][1] == 1
    running = reaches(project, slow, RUNNING)
    workers = running.process().children(recursive=True)
    assert len(workers) >= 2 or usable_cores() == 1
    queue.cancel(running)
    eventually(lambda: running.process() is None and all(map(is_gone, workers)), 20)
    reaches(project, waiting, DONE)
    assert queue.get(slow.id).state == CANCELLED


@pytest.mark.parametrize("worker_too", [False, True])
def test_a_killed_job_fails_with_a_cause_and_can_be_retried(project, tables, worker_too):
    job = reaches(project, launch(project, tables, ENDLESS), RUNNING)
    process = job.process()
    if worker_too:
        # On Windows, the nearest parent is only the program through which .venv starts Python.
        is_redirected = sys.platform == "win32" and sys.prefix != sys.base_prefix
        process.parents()[1 if is_redirected else 0].kill()
    process.kill()
    assert said(reaches(project, job, FAILED).error, "job.vanished")
    project.workspace.queue.retry(job)
    again = reaches(project, job, RUNNING)
    assert (again.attempt, again.error) == (2, None)


@pytest.fixture
def unnoticed(project):
    """Recorded as running, under a process number that has since passed to another."""
    queue = project.workspace.queue
    job = queue.add(project.id, None, "test", "prediction", "t", "{}")
    queue.database.change(
        "UPDATE jobs SET state = ?, pid = ?, pid_created = ?", RUNNING, psutil.Process().pid, psutil.boot_time() - 1000
    )
    return queue.get(job.id)


def test_a_process_number_that_has_passed_to_another_is_not_the_job(project, unnoticed):
    assert unnoticed.process() is None
    assert project.jobs()[0].state == FAILED


def test_a_job_can_be_retried_before_its_death_is_recorded(project, unnoticed):
    queue = project.workspace.queue
    queue.retry(unnoticed)
    assert (queue.get(unnoticed.id).state, queue.get(unnoticed.id).attempt) == (QUEUED, 2)
