import pytest

from gs_core.workspace.projects import Workspace
from tests.browser.machine import chromium, new_visitor, serving


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(browser, home):
    with serving() as server:
        yield server
    for project in Workspace().projects():
        project.delete()


@pytest.fixture
def page(browser, server):
    page, requested = new_visitor(browser, server, 900), []
    page.context.on("request", lambda request: requested.append(request.url))
    yield page
    page.context.close()
    assert [url for url in requested if not url.removeprefix("blob:").startswith((server.url, "data:"))] == []
