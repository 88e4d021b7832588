"""Kills a real server, worker or job at seeded moments, and checks the workspace afterwards."""

import hashlib
import random
import time
from contextlib import suppress
from dataclasses import replace

import psutil
from playwright.sync_api import expect

from gs_core.atomic import UNFINISHED
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.store.jobs import DONE, FAILED, QUEUED
from gs_core.store.projects import Workspace
from gs_core.store.runs import load_run
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.browser.machine import new_visitor
from tests.browser.steps import open_tab, settle, upload_box
from tests.refusals import said
from tests.support import assert_same_outcome, eventually, finished, quick, shortlist_spec, small_files, stored_result

# What is under way, and what is killed.
KILLS = (
    ("upload", "server"),
    ("training", "job"),
    ("saving a version", "server"),
    ("saving a run", "job"),
    ("training", "worker"),
    ("training", "everything"),
)


class Soak:
    """The server is the caller's. Every other process is started by this one or by that server."""

    def __init__(self, browser, server, seed):
        self.server, self.random, self.page = server, random.Random(seed), new_visitor(browser, server)
        self.project, self.tables = Workspace().create("Soak"), small_files()
        self.shortlist = create_shortlist(self.project, "List", shortlist_spec(self.project, self.tables))
        self.spec = PredictionSpec(self.project.data().spec, ("yield",), (quick("gblup"),), validation=Validation())
        self.expected = stored_result(self.project, finished(self.project, self.spec))
        self.whole, self.n_rounds, self.n_resumed = self._finished_work(), 0, 0

    def kill(self, during, victim):
        self.n_rounds += 1
        if victim == "server":
            (self._upload if during == "upload" else self._save_version)()
            self._kill_server()
            self.check()
        else:
            self._train(during, victim)

    @property
    def n_half_written(self):
        return len(list(self.project.files.folder.rglob(f"{UNFINISHED}*")))

    def _listing(self, folder):
        return set((self.project.files.folder / folder).glob("*"))

    def _at_a_moment_of_writing(self, folder, before):
        """Writing takes milliseconds, which a moment drawn from the whole step would seldom hit."""
        deadline = time.monotonic() + 120
        while self._listing(folder) <= before:
            assert time.monotonic() < deadline, f"nothing was written in {folder}"
            time.sleep(0.002)
        time.sleep(10 ** self.random.uniform(-4, -0.5))

    def visit(self, route):
        self.page.goto(f"/{route}?project={self.project.id}")
        expect(self.page.get_by_role("heading", name=route.capitalize(), exact=True)).to_be_visible()
        settle(self.page)
        expect(self.page.get_by_test_id("stAlertContentError")).to_have_count(0)

    def _upload(self):
        self.project.save_draft("data", self.spec.data)
        self.visit("data")
        calls = self.tables["genotypes"].assign(line=lambda own: own["line"] + f"-{self.n_rounds}")
        file = {"name": "new.csv", "mimeType": "text/csv", "buffer": calls.to_csv(index=False).encode()}
        before = self._listing("uploads")
        upload_box(self.page, "Genotypes").set_input_files(file)
        self._at_a_moment_of_writing("uploads", before)

    def _save_version(self):
        self.shortlist.edit(lambda spec: replace(spec, rules=replace(spec.rules, size=self.n_rounds)))
        self.visit("shortlists")
        open_tab(self.page, "Share")
        before = self._listing("shortlists")
        self.page.get_by_role("button", name="Save as version").click(no_wait_after=True)
        self._at_a_moment_of_writing("shortlists", before)

    def _kill_server(self):
        self.server.stop()
        self.page.goto("about:blank")
        self.server.start()

    def _train(self, during, victim):
        before = self._listing("runs")
        queue, job = self.project.workspace.queue, self.project.launch(self.spec)
        process = eventually(lambda: queue.get(job.id).process())
        worker = process.parent()
        assert "gs_core.runtime.worker" in worker.cmdline()
        if during == "training":
            share = self.random.uniform(0, 0.9)
            eventually(lambda: queue.get(job.id).progress >= share)
        else:
            self._at_a_moment_of_writing("runs", before)
        for own in {"job": [process], "worker": [worker], "everything": [worker, process]}[victim]:
            with suppress(psutil.NoSuchProcess):
                own.kill()
        if victim == "everything":
            self._kill_server()
        eventually(lambda: not self.project.jobs()[0].active)
        self.check()
        if (ended := queue.get(job.id)).state != DONE:
            assert victim != "worker" and ended.state == FAILED and said(ended.error, "job.vanished")
            self.project.retry(job)
            eventually(lambda: not self.project.jobs()[0].active)
            self.n_resumed += "Resuming" in queue.text(job, "log.txt")
        assert queue.get(job.id).state == DONE
        assert_same_outcome(stored_result(self.project, job), self.expected)

    def _finished_work(self):
        """The hash of each file of every finished run and saved version, and of each upload."""
        queue = self.project.workspace.queue
        folders = [queue.run_folder(run) for run in self.project.runs("prediction")]
        folders += [version.folder for version in shortlists_of(self.project)[0].versions()]
        assert all(load_run(folder).tables for folder in folders)
        paths = [path for folder in folders for path in folder.rglob("*")]
        paths += self.project.files.folder.glob("uploads/[!.]*")
        return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.is_file()}

    def check(self):
        (project,) = (workspace := Workspace()).projects()
        assert [tuple(row) for row in workspace.database.rows("PRAGMA integrity_check")] == [("ok",)]
        now = self._finished_work()
        assert self.whole.items() <= now.items()
        assert all(path.name == content for path, content in now.items() if path.parent.name == "uploads")
        load_dataset(project.draft("data", DataSpec) or project.data().spec, project.files)
        assert all(job.state in (DONE, FAILED, QUEUED) for job in project.jobs())
        self.whole = now
