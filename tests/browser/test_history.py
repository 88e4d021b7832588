"""The browser's Back button."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import await_history_script, go, settle


@pytest.mark.parametrize("route", ["Train", "Learn"])
def test_one_press_of_back_undoes_one_click(page, project, route):
    page.goto(f"/data?project={project.id}")
    await_history_script(page)
    entries = page.evaluate("history.length")
    go(page, route)
    expect(page).to_have_url(re.compile(f"/{route.lower()}\\?.*project={project.id}"))
    assert page.evaluate("history.length") == entries + 1
    page.go_back()
    expect(page.get_by_role("heading", name="Data", exact=True)).to_be_visible()
    settle(page)
    page.go_forward()
    expect(page).to_have_title(f"{route} · Winnow")
