"""A programme with records up to 2022 and a saved shortlist of five, on which meetings can be held."""

import shutil
from dataclasses import replace
from functools import partial

import pytest

from gs_core.features.advancement import records_of, with_marks
from gs_core.store import projects
from gs_core.store.history import DataHistory
from gs_core.store.meetings import edit_meeting, open_meetings, record_meeting, start_meeting
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.support import data_spec, shortlist_spec
from tests.years import programme

GENOTYPES = programme()["genotypes"]
PLOTS = programme()["phenotypes"]
UP_TO_2022 = PLOTS[PLOTS["year"] <= 2022]


@pytest.fixture(scope="session")
def stored_programme(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programme")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINNOW_WORKERS", "1")
        project = Workspace(folder).create("p")
        spec = shortlist_spec(project, {"genotypes": GENOTYPES, "phenotypes": UP_TO_2022})
        shortlist = create_shortlist(project, "List", replace(spec, rules=replace(spec.rules, size=5)))
        shortlist.save_version(shortlist.result(), "")
        DataHistory(project).take_missing_snapshots()
    return folder


@pytest.fixture
def listed(stored_programme, home, monkeypatch):
    """The project. No worker starts for it."""
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    shutil.copytree(stored_programme, home)
    return Workspace().projects()[0]


def facts(project):
    return DataHistory(project).facts()


def confirm(project, plots, genotypes=GENOTYPES):
    project.confirm_data(data_spec(project.files, {"genotypes": genotypes, "phenotypes": plots}))


def started(project):
    """Open a meeting on the latest version of the newest list."""
    shortlist = shortlists_of(project)[0]
    start_meeting(project, shortlist.name, version := shortlist.latest_version())
    return open_meetings(project, facts(project))[version.id]


def recorded(project, meeting, marks=None):
    """Mark some lines of an open meeting, and record it."""
    edit_meeting(project, meeting.id, partial(with_marks, marks=marks or {}))
    record_meeting(project, open_meetings(project, facts(project))[meeting.id])
    return records_of(facts(project))[meeting.id]
