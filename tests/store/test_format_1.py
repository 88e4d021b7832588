"""A workspace as format 1 stored it. Its `expected.json` has each table's rows, columns and sum of absolute values."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from gs_core.atomic import UNFINISHED
from gs_core.domain.plain import from_json
from gs_core.features.data.files import DataSpec
from gs_core.features.registry import analyses
from gs_core.features.scoring.run import ScoringSpec
from gs_core.ingest.source import Source
from gs_core.migrations import workspaces
from gs_core.migrations.format_1 import converted_cell, converted_summary
from gs_core.store import database, transfer
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import shortlists_of
from pages.common.routes import ROUTES
from tests.pages.driver import visit
from tests.support import finished, gebv_of, stored_result, worked_out


@pytest.fixture
def stored(home):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), home)
    (project,) = Workspace(actor="editor@example.org").projects()
    return project


def test_all_that_was_stored_is_there(stored, home):
    assert [own.name for own in Workspace().projects(deleted=True)] == ["Deleted"]
    assert [job.state for job in stored.jobs()] == ["cancelled", *["done"] * 9]
    for kind, tables in json.loads((home / "expected.json").read_text()).items():
        (run,) = stored.runs(kind)
        assert from_json(analyses()[kind].spec, run.spec).title == run.title
        for name, (n_rows, columns, total) in tables.items():
            table = stored_result(stored, run).encoded().all_tables[name][columns]
            assert (len(table), table.select_dtypes("number").abs().sum().sum()) == (n_rows, pytest.approx(total))
    (shortlist,) = shortlists_of(stored)
    assert str(shortlist.spec.rules.overrides["F01-001"].description) == "forced in by editor@example.org: a parent"
    (version,) = shortlist.versions()
    then, now = (result.entries for result in (version.result(), worked_out(stored, version.spec)))
    assert list(then.query("selected")["entry"]) == list(now.query("selected")["entry"])
    assert now["index"].to_numpy() == pytest.approx(then["index"].to_numpy(), nan_ok=True)


def test_its_model_scores_and_its_pages_open(stored):
    (run,) = stored.runs("prediction")
    for route in ROUTES:
        assert not visit(route).error
    scored = finished(stored, ScoringSpec(stored.fitted(run), DataSpec(stored.data().spec.genotypes)))
    then, now = (gebv_of(stored_result(stored, own)) for own in (run, scored))
    assert now.sort_values().to_numpy() == pytest.approx(then.sort_values().to_numpy(), abs=1e-6)


def contents(home):
    """Every summary and every row of the database, but for the backup."""
    with closing(sqlite3.connect(home / "workspace.sqlite")) as database:
        rows = [*database.iterdump(), *database.execute("PRAGMA user_version")]
    return rows, {path.relative_to(home): path.read_bytes() for path in home.glob("projects/*/*/*/summary.json")}


@pytest.mark.parametrize("n_conversions", [0, 4, 12, 20])
def test_a_conversion_that_is_cut_short_loses_nothing_and_is_finished_later(tmp_path, monkeypatch, n_conversions):
    homes = [tmp_path / name for name in ("original", "undisturbed", "cut short")]
    for home in homes:
        shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), home)
    original, undisturbed, cut_short = homes
    Workspace(undisturbed)
    calls = count()

    def until_killed(convert):
        def converted(*arguments):
            if next(calls) == n_conversions:
                raise KeyboardInterrupt
            return convert(*arguments)

        return converted

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workspaces, "converted_summary", until_killed(converted_summary))
        patch.setattr(workspaces, "converted_cell", until_killed(converted_cell))
        Workspace(cut_short)
    Workspace(cut_short)
    assert contents(cut_short) == contents(undisturbed) != contents(original)
    assert contents(cut_short / workspaces.BACKUP) == contents(original)


def test_a_summary_that_a_killed_conversion_half_wrote_is_removed(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    run_folder = next(tmp_path.glob("projects/*/runs/*"))
    stored_paths = set(run_folder.iterdir())
    unfinished = run_folder / f"{UNFINISHED}killed"
    unfinished.mkdir()
    (unfinished / "summary.json").write_text('{"notes": [')
    Workspace(tmp_path)
    assert set(run_folder.iterdir()) == stored_paths


def test_readings_and_kept_covariances_survive_conversion_and_an_export_of_format_1(tmp_path, home, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path / "old")
    with monkeypatch.context() as patch:
        patch.setattr(database, "convert_workspace", lambda path: None)
        patch.setattr(transfer, "FORMAT_VERSION", 1)
        patch.setattr(transfer, "TABLES", transfer.TABLES[:-1])
        (old,) = Workspace(tmp_path / "old").projects()
        transfer.export_project(old, exported := io.BytesIO(), genotypes=True)
    imported = transfer.import_project(Workspace(), Source("old.zip", exported.getvalue()))
    (opened,) = Workspace(tmp_path / "old").projects()
    for project in (imported, opened):
        kept = project.workspace.database.rows("SELECT name FROM drafts WHERE project = ?", project.id)
        worked_out(project, shortlists_of(project)[0].spec)
        assert any(row["name"].startswith("covariances") for row in kept)
        assert project.workspace.database.rows("SELECT name FROM drafts WHERE project = ?", project.id) == kept
    assert imported.data().spec == opened.data().spec
    assert imported.data().spec.phenotypes[0].options.table.raw_numbers
