"""A workspace as format 1 stored it. Its `expected.json` has each table's rows, columns and sum of absolute values."""

import json
import shutil
from pathlib import Path

import pytest

from gs_core.domain.plain import from_json
from gs_core.features.data.files import DataSpec
from gs_core.features.registry import analyses
from gs_core.features.scoring.run import ScoringSpec
from gs_core.store.projects import Workspace
from gs_core.store.runs import load_run
from gs_core.store.shortlists import shortlists_of
from pages.common.routes import ROUTES
from tests.pages.driver import visit
from tests.support import finished, gebv_of, worked_out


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
            table = stored.outcome(run).tables[name][columns]
            assert (len(table), table.select_dtypes("number").abs().sum().sum()) == (n_rows, pytest.approx(total))
    (shortlist,) = shortlists_of(stored)
    assert str(shortlist.spec.rules.overrides["F01-001"]) == "forced in by editor@example.org: a parent"
    (version,) = shortlist.versions()
    then, now = (own.tables["entries"] for own in (load_run(version.folder), worked_out(stored, version.spec)))
    assert list(then.query("selected")["entry"]) == list(now.query("selected")["entry"])


def test_its_model_scores_and_its_pages_open(stored):
    (run,) = stored.runs("prediction")
    for route in ROUTES:
        assert not visit(route).error
    scored = finished(stored, ScoringSpec(stored.fitted(run), DataSpec(stored.data().spec.genotypes)))
    then, now = (gebv_of(stored.outcome(own)) for own in (run, scored))
    assert now.sort_values().to_numpy() == pytest.approx(then.sort_values().to_numpy(), abs=1e-6)
