"""The sugarcane demo's parents, and its field list before the selector is ready."""

import pytest

from gs_core.methods.simulation.demos import DEMOS
from gs_core.runtime.demos import open_demo
from gs_core.runtime.job_process import run_job
from gs_core.store import projects
from gs_core.store.clones import abilities_of, progeny_records
from tests.pages.driver import every_tab


@pytest.fixture
def demo(monkeypatch):
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    project = open_demo(projects.Workspace(), "sugarcane")
    run_job(project.workspace.queue, project.jobs()[-1])
    return project


def test_the_mothers_combining_abilities_follow_their_families_true_values(demo):
    tables = DEMOS["sugarcane"].tables()
    plots = (
        tables["phenotypes"].drop_duplicates("family").merge(tables["true_values"], left_on="family", right_on="line")
    )
    truth = plots.groupby("mother")["cane (t/ha)"].mean()
    (progeny,) = progeny_records(demo)
    gca = abilities_of(demo, progeny, demo.files).parent_table().set_index("Parent")["GCA"]
    assert gca.count() == 32 and gca.corr(truth) > 0.8


def test_the_field_list_says_that_the_selector_is_on_its_way(demo):
    notices = {notice.value for page in every_tab("families") for notice in page.info}
    assert any("still being trained" in notice for notice in notices)
    assert not any("Train a selector" in notice for notice in notices)
