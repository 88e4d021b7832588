import pytest

from gs_core.store import projects
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from tests.whole_project import with_every_kind_of_run


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    """Jobs wait in the queue until a test runs them."""
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)


@pytest.fixture(scope="session")
def stored_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINNOW_WORKERS", "1")
        patch.setattr(projects, "ensure_worker", lambda queue: None)
        DataHistory(with_every_kind_of_run(Workspace(folder).create("p"))).take_missing_snapshots()
    return folder
