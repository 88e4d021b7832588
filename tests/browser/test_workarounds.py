"""Two faults of Streamlit itself, shown in an app without Winnow. When a test fails, its workaround can go."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.browser.machine import Server, new_visitor
from tests.browser.steps import go
from tests.support import ROOT, eventually

PLAIN_APP = """
import streamlit as st

def first():
    st.title("First page")

def second():
    st.query_params["project"] = "1"
    st.title("Second page")

def ticking():
    st.title("Ticking page")
    st.fragment(run_every=0.2)(lambda: st.text("tick"))()

st.navigation([st.Page(first, title="First"), st.Page(second, title="Second"), st.Page(ticking)]).run()
"""


@pytest.fixture(scope="module")
def plain_server(tmp_path_factory):
    script = tmp_path_factory.mktemp("plain") / "plain.py"
    script.write_text(PLAIN_APP)
    server = Server()
    # In Winnow's folder, its settings keep the server on loopback and its statistics off.
    flags = [f"--server.port={server.port}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", script, *flags]
    server.process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    eventually(server.answers)
    yield server
    server.stop()


@pytest.fixture
def page(browser, plain_server):
    page = new_visitor(browser, plain_server)
    yield page
    page.context.close()


def test_history_py_is_still_needed_since_one_click_leaves_two_entries(page):
    page.goto("/")
    expect(page.get_by_role("heading", name="First page")).to_be_visible()
    entries = page.evaluate("history.length")
    go(page, "Second")
    page.wait_for_url("**project=1")
    assert page.evaluate("history.length") > entries + 1


def test_ticks_py_is_still_needed_since_a_stale_tick_loses_the_page(page):
    ticks = []

    def relay(browser):
        server = browser.connect_to_server()

        def send(frame):
            message = BackMsg.FromString(frame)
            if message.rerun_script.is_auto_rerun:
                message.rerun_script.page_script_hash = ""
                ticks.append(message)
            server.send(message.SerializeToString())

        browser.on_message(send)

    page.route_web_socket("**/_stcore/stream", relay)
    page.goto("/ticking")
    eventually(lambda: page.wait_for_timeout(50) or ticks, 30)
    expect(page.get_by_role("heading", name="Ticking page")).to_be_hidden(timeout=10_000)
