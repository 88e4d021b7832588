import pandas as pd
from playwright.sync_api import expect

from gs_core.store.projects import Workspace
from tests.browser.steps import await_history_script, click, download, open_tab, settle
from tests.lines import FILES
from tests.support import data_spec

ROW_HEIGHT = 35


def click_name(page, place, row):
    """Click the first cell of a row of the first table. Tables are drawn on a canvas, so this goes by position."""
    canvas = place.get_by_test_id("data-grid-canvas").first
    expect(canvas.locator("td").first).to_be_attached()
    settle(page)
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + ROW_HEIGHT * (row + 1.5))
    settle(page)
    page.mouse.down()
    page.mouse.up()
    settle(page)


def test_cards_open_from_a_table_from_each_other_and_from_the_search(page):
    project = Workspace().create("Cards")
    project.confirm_data(data_spec(project.files, FILES))
    page.goto("/jobs")
    await_history_script(page)
    card = page.get_by_role("dialog")

    page.get_by_label("Find a line").fill("b-")
    page.keyboard.press("Enter")
    expect(card.get_by_text("6 lines have")).to_be_visible()
    click_name(page, card, 1)
    expect(card.get_by_role("heading", name="B-10")).to_be_visible()
    assert len(pd.read_excel(download(page, "Download card"), "Plots", engine="calamine")) == 8
    open_tab(page, "Relatives")
    for row, name in ((2, "[x]"), (4, "**Bold** <b>one</b>")):
        click_name(page, card, row)
        expect(card.get_by_role("heading", name=name, exact=True)).to_be_visible()
        click(page, "Back to")
    click(page, "Open as a page")
    expect(card).to_have_count(0)
    assert "line=B-10" in page.url

    open_tab(page, "Relatives")
    click_name(page, page, 1)
    expect(page.get_by_role("heading", name="Mother")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="B-10")).to_be_visible()

    page.goto("/data?tab=Lines+and+checks")
    page.get_by_label("Search lines").fill("A-")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_test_id("stDataFrame").first.scroll_into_view_if_needed()
    for row, name in ((1, "A-2"), (1, "A-2"), (2, "A-3")):
        click_name(page, page, row)
        expect(card.get_by_role("heading", name=name)).to_be_visible()
        page.keyboard.press("Escape")
        expect(card).to_have_count(0)
    expect(page.get_by_label("Search lines")).to_have_value("A-")
