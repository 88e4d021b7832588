"""A page that follows a job, in a browser too busy to draw it at once."""

import pytest
from filelock import FileLock
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from gs_core.features.prediction.spec import PredictionSpec
from tests.browser.steps import await_history_script, go
from tests.support import data_spec, eventually, quick

# React draws in tasks that it posts to itself. Holding them back is what a busy browser does.
HOLD_DRAWING = """const post = MessagePort.prototype.postMessage, held = [];
MessagePort.prototype.postMessage = function (...task) { held.push(() => post.apply(this, task)); };
window.draw = () => { MessagePort.prototype.postMessage = post; held.forEach(send => send()); };
null"""


@pytest.fixture
def worker_lock(home, project, tables):
    """A job waits in the queue until this is released."""
    project.confirm_data(data_spec(project.files, tables))
    with FileLock(home / "worker.lock") as lock:
        project.launch(PredictionSpec(project.data().spec, ("yield",), (quick("gblup"),)))
        yield lock


def wait_for_three(page, ticks):
    # Playwright hands over frames only while it is called.
    eventually(lambda: page.wait_for_timeout(50) or len(ticks) >= 3, 60)


@pytest.mark.parametrize("way", ["menu", "back"])
def test_ticks_before_the_page_is_drawn_do_not_blank_it(page, project, worker_lock, way):
    ticks = []

    def count(frame):
        if BackMsg.FromString(frame).rerun_script.is_auto_rerun:
            ticks.append(frame)

    page.on("websocket", lambda socket: socket.on("framesent", count))
    page.goto(f"/jobs?project={project.id}")
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    await_history_script(page)
    go(page, "Train")
    ticks.clear()
    page.evaluate(HOLD_DRAWING)
    if way == "menu":
        page.get_by_test_id("stSidebarNav").get_by_role("link", name="Jobs").click()
    else:
        page.evaluate("history.back()")
    wait_for_three(page, ticks)
    page.evaluate("draw()")
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    expect(page.get_by_text("Drawn", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Retry")).to_be_visible()


def test_ticks_that_name_another_page_do_not_lose_this_one(page, project, worker_lock):
    ticks, wrong_pages = [], ["", "the page before"]

    def relay(browser):
        server = browser.connect_to_server()

        def send(frame):
            message = BackMsg.FromString(frame)
            if message.rerun_script.is_auto_rerun:
                ticks.append(message)
                if wrong_pages:
                    message.rerun_script.page_script_hash = wrong_pages.pop(0)
            server.send(message.SerializeToString())

        browser.on_message(send)

    page.route_web_socket("**/_stcore/stream", relay)
    page.goto(f"/results?project={project.id}")
    wait_for_three(page, ticks)
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    worker_lock.release()
    expect(page.get_by_role("button", name="Make a shortlist")).to_be_visible()
