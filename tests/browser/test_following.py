"""A page that follows a job, in a browser too busy to know at once which page it shows."""

import pytest
from filelock import FileLock
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from gs_core.analyses.prediction.spec import PredictionSpec
from tests.support import data_spec, eventually, quick


@pytest.mark.parametrize("named", ["", "the page before"])
def test_ticks_that_name_another_page_do_not_lose_this_one(page, home, project, tables, named):
    ticks = []

    def relay(browser):
        server = browser.connect_to_server()

        def send(frame):
            message = BackMsg.FromString(frame)
            if message.rerun_script.is_auto_rerun:
                ticks.append(message)
                if len(ticks) <= 2:
                    message.rerun_script.page_script_hash = named
            server.send(message.SerializeToString())

        browser.on_message(send)

    page.route_web_socket("**/_stcore/stream", relay)
    project.confirm_data(data_spec(project.files, tables))
    with FileLock(home / "worker.lock"):
        project.launch(PredictionSpec(project.data().spec, ("yield",), (quick("gblup"),)))
        page.goto(f"/results?project={project.id}")
        # Playwright relays frames only while it is called.
        eventually(lambda: page.wait_for_timeout(50) or len(ticks) > 2)
        expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    expect(page.get_by_role("button", name="Make a shortlist")).to_be_visible()
