import os
import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from gs_core.workspace.projects import Workspace
from tests.support import ROOT, eventually, missing

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    path = os.environ.get("WINNOW_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        missing("no Chromium on PATH; install it or set WINNOW_BROWSER")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[only_loopback])


class Server:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [sys.executable, "-m", "gs_core.cli", "--port", str(self.port), "--no-browser"]
        self.process = subprocess.Popen(command, cwd=ROOT)
        eventually(self.answers)

    def answers(self):
        assert self.process.poll() is None, "the server has exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(browser, home):
    server = Server()
    server.start()
    yield server
    server.stop()
    for project in Workspace().projects():
        project.delete()


@pytest.fixture
def page(browser, server):
    with browser.new_context(viewport={"width": 1366, "height": 900}, base_url=server.url) as context:
        context.set_default_timeout(60_000)
        requested = []
        context.on("request", lambda request: requested.append(request.url))
        yield context.new_page()
    assert [url for url in requested if not url.removeprefix("blob:").startswith((server.url, "data:"))] == []
