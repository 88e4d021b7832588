import pytest

from gs_core.store import projects


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    """Jobs wait in the queue until a test runs them."""
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
