"""A small project over three years, in which most lines were dropped along the way."""

import shutil

import pytest

from gs_core.features.shortlists import Column, starting_from
from gs_core.store import projects
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from tests.support import library_of, shortlist_spec, small_files


def plots_of_three_years():
    """The lines whose names end in 1, 2 or 3 are still grown in 2023. Those that end in 9 were never tested."""
    plots = small_files()["phenotypes"]
    plots = plots.assign(year=plots["location"].map({"A": 2021, "B": 2022, "C": 2023}))
    plots = plots[~plots["line"].str.endswith("9")]
    is_dropped = (plots["year"] == 2023) & ~plots["line"].str.endswith(("1", "2", "3"))
    is_outside_b = (plots["location"] == "B") & (plots["family"] > "F03")
    return plots[~is_dropped & ~is_outside_b]


@pytest.fixture(scope="session")
def stored_seasons(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seasons")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINNOW_WORKERS", "1")
        project = Workspace(folder).create("p")
        shortlist_spec(project, small_files() | {"phenotypes": plots_of_three_years()})
        DataHistory(project).take_missing_snapshots()
    return folder


@pytest.fixture
def seasons(stored_seasons, home, monkeypatch):
    """The project, with one GBLUP run of yield and height. No worker starts for it."""
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    shutil.copytree(stored_seasons, home)
    return Workspace().projects()[0]


def new_list(project):
    """Start a shortlist from the project's latest prediction."""
    return starting_from(Column("", project.runs("prediction")[0].id, "", "gblup"), library_of(project))


def state(project, fact):
    DataHistory(project).state(fact, project.data().spec)
