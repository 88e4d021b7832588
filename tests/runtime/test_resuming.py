"""Jobs that stop halfway, for a full disk or another fault, and are tried again."""

import errno
import json
import sqlite3
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.domain.messages import verbatim
from gs_core.domain.plain import to_json
from gs_core.features.common import budget
from gs_core.features.prediction.checkpoints import decode_fit, encode_fit
from gs_core.features.prediction.held_out import HeldOut
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.runtime import finished_fits, worker
from gs_core.runtime.finished_fits import FinishedFits
from gs_core.runtime.job_process import run_job
from gs_core.store.database import Database
from gs_core.store.jobs import DONE, FAILED, RUNNING, Queue
from tests.refusals import said
from tests.support import assert_same_outcome, data_spec, finished, quick, stored_result

FULL = OSError(errno.ENOSPC, "No space left on device")


def fail(error):
    raise error


def added(project, spec):
    return project.workspace.queue.add(project.id, None, "local", "prediction", spec.title, to_json(spec))


def attempt(queue, job):
    queue.retry(job)
    run_job(queue, queue.get(job.id))
    return queue.get(job.id)


def filled_at(stage, project, spec):
    """The job, failed because the disk filled while the result of this stage was written."""
    queue, job, write = project.workspace.queue, added(project, spec), pd.DataFrame.to_parquet

    def to_parquet(table, path, **options):
        write(table, path, **options)
        if str(queue.get(job.id).present_stage).startswith(stage):
            raise FULL

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pd.DataFrame, "to_parquet", to_parquet)
        job = attempt(queue, job)
    assert job.state == FAILED and said(job.error, "workspace.disk_fault", cause="No space left on device")
    assert not queue.run_folder(job).exists()
    return job


def scratch_of(project):
    return list(project.files.folder.glob("cache/job-*/*"))


@pytest.fixture
def spec(project, tables):
    data = data_spec(project.files, {kind: own.drop(columns="family", errors="ignore") for kind, own in tables.items()})
    return PredictionSpec(data, ("yield",), (quick("gblup"), quick("random-forest")), validation=Validation(n_folds=3))


def test_a_retry_skips_the_finished_fits_and_gives_the_same_run(project, spec):
    queue = project.workspace.queue
    job = attempt(queue, filled_at("Random forest, yield, fold 2", project, spec))
    assert job.state == DONE and not scratch_of(project)
    resumed = queue.text(job, "log.txt").partition("Queued again")[2]
    assert "with 5 of 8 fits done" in resumed and "GBLUP, yield" not in resumed
    whole = finished(project, spec)
    assert_same_outcome(stored_result(project, job), stored_result(project, whole))
    ours, theirs = (
        {path.name: path.read_bytes() for path in queue.run_folder(own).glob("model/*")} for own in (job, whole)
    )
    assert json.loads(ours.pop("model.json")) == json.loads(theirs.pop("model.json")) and ours == theirs


def test_a_fold_with_hidden_weather_comes_back_as_it_was(tmp_path):
    rows = pd.DataFrame({"line": ["007", "b"], "predicted": [0.1, float("nan")], "used_weather": [True, False]})
    masked = pd.DataFrame({("window", "1-14"): [0.2, 0.3], ("variable", "rain"): [0.4, 0.5]})
    fits = FinishedFits(tmp_path)
    fits.keep("fold", encode_fit(HeldOut(rows, masked, (verbatim("a note"),), 1.5, secondary=True)))
    found = decode_fit(fits.recall("fold"))
    assert found.secondary
    pd.testing.assert_frame_equal(found.rows, rows)
    pd.testing.assert_frame_equal(found.masked, masked)
    assert (found.notes, found.seconds, fits.recall("another")) == ((verbatim("a note"),), 1.5, None)


def test_damaged_fits_and_those_of_other_versions_are_made_again(project, spec, monkeypatch):
    queue, spec = project.workspace.queue, replace(spec, models=spec.models[:1])
    job = filled_at("GBLUP, yield, all lines", project, spec)
    (scratch_of(project)[0] / "rows.parquet").write_bytes(b"")
    assert "with 2 of 4 fits done" in queue.text(attempt(queue, job), "log.txt")
    job = filled_at("GBLUP, yield, all lines", project, spec)
    monkeypatch.setattr(finished_fits, "exact_versions", lambda: {"numpy": "next"})
    assert attempt(queue, job).state == DONE and "Resuming" not in queue.text(job, "log.txt")
    queue.delete(filled_at("GBLUP, yield, all lines", project, spec))
    assert not scratch_of(project)


def test_a_job_that_cannot_fit_is_refused_before_any_fit(project, spec, monkeypatch):
    monkeypatch.setattr(budget, "usable_gigabytes", lambda: 0.1)
    job = attempt(queue := project.workspace.queue, added(project, spec))
    assert (
        job.state == FAILED and job.error.id == "memory.too_little" and round(job.error.arguments["usable"], 1) == 0.1
    )
    assert "fold" not in queue.text(job, "log.txt")


def test_a_full_disk_fails_a_job_that_cannot_even_start(project, spec, monkeypatch):
    queue, job = project.workspace.queue, added(project, spec)
    monkeypatch.setattr(Queue, "file", lambda *_: fail(FULL))
    worker.work(queue)
    assert queue.get(job.id).state == FAILED and said(queue.get(job.id).error, "workspace.disk_fault")


def test_a_dead_job_shows_as_failed_while_nothing_can_be_written(project, spec, monkeypatch):
    queue, job = project.workspace.queue, added(project, spec)
    queue.database.change("UPDATE jobs SET state = ?", RUNNING)
    with monkeypatch.context() as patch:
        patch.setattr(Database, "change", lambda *_: fail(sqlite3.OperationalError("database or disk is full")))
        assert [(job.state, job.error.id) for job in project.jobs()] == [(FAILED, "job.vanished")]
    project.jobs()
    assert queue.get(job.id).state == FAILED
