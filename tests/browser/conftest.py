import pytest
from filelock import FileLock

from gs_core.store.projects import Workspace
from tests.browser.machine import Server, chromium, new_visitor


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "home"


@pytest.fixture
def home(home, shared_home, monkeypatch):
    """One folder for all these tests, so that they can share a server. Each finds it empty."""
    monkeypatch.setenv("WINNOW_HOME", str(shared_home))
    yield shared_home
    for project in Workspace().projects():
        project.delete()
    with FileLock(shared_home / "worker.lock", timeout=60):
        pass
    shared_home.rename(home)


@pytest.fixture(scope="session")
def shared_server():
    yield (server := Server())
    server.stop()


@pytest.fixture
def server(shared_server, home):
    if not shared_server.is_running:
        shared_server.start()
    return shared_server


@pytest.fixture
def page(browser, server):
    page, requested = new_visitor(browser, server, 900), []
    page.context.on("request", lambda request: requested.append(request.url))
    yield page
    page.context.close()
    assert [url for url in requested if not url.removeprefix("blob:").startswith((server.url, "data:"))] == []
