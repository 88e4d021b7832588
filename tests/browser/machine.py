"""A real server and a real browser, which reaches nothing but loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT, eventually, missing

# The headless shell is Chromium without its own windows, and the lightest on two cores.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
STILL = """const still = new CSSStyleSheet();
still.replaceSync('*, ::before, ::after { animation-duration: 0s !important; transition-duration: 0s !important }');
document.adoptedStyleSheets = [still];"""
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    path = os.environ.get("WINNOW_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        missing("no Chromium on PATH; install it or set WINNOW_BROWSER")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[only_loopback, "--disable-gpu"])


class Server:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.process = f"http://127.0.0.1:{self.port}", None

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def start(self, *flags):
        command = [sys.executable, "-m", "gs_core.cli", "--port", str(self.port), "--no-browser", *flags]
        self.process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
        eventually(self.answers)

    def answers(self):
        assert self.is_running, "the server has exited"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as probe, suppress(OSError):
            probe.request("GET", f"{urlsplit(self.url).path}/_stcore/health")
            return probe.getresponse().status == 200
        return False

    def stop(self):
        if self.is_running:
            self.process.kill()
            self.process.wait()


@contextmanager
def serving():
    (server := Server()).start()
    try:
        yield server
    finally:
        server.stop()


def new_visitor(browser, server, height=768, **options):
    context = browser.new_context(viewport={"width": 1366, "height": height}, base_url=server.url, **options)
    # Without a graphics card, drawing the spinners takes a whole core.
    context.add_init_script(STILL)
    context.set_default_timeout(60_000)
    return context.new_page()
