import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import choose, click, create_project, download, go, open_tab, settle, upload

CHECKS = ["Atlantic", "Lamoka", "Snowden"]


def assert_list_is_of(page, year, folder, file_name):
    """The checks stand at the top, over twenty clones that were all in that year's trials."""
    plots = pd.read_csv(folder / file_name)
    shown = pd.read_csv(download(page, "Download table (CSV)"))["Line"]
    assert sorted(shown[:3]) == CHECKS and len(shown) == 23
    assert set(shown[3:]) <= set(plots.loc[plots["env"] == f"Hancock{year}", "id"]) - set(CHECKS)


def test_the_potato_shortlist_holds_the_seasons_entries_and_is_updated_in_one_click(page, shared):
    folder = shared / "data" / "potato_wisconsin"
    create_project(page, "Potatoes")
    upload(page, 1, folder / "plots_2015_2019.csv")
    click(page, "Confirm and go on")
    go(page, "Data")
    open_tab(page, "Lines and checks")
    for check in CHECKS:
        choose(page, "Checks", check)
        page.keyboard.press("Escape")
    go(page, "Train")
    click(page, "Start training")
    page.get_by_role("button", name="See results").click(timeout=120_000)
    settle(page)
    click(page, "Make a shortlist")
    click(page, "Start shortlist")
    assert_list_is_of(page, 19, folder, "plots_2015_2019.csv")

    go(page, "Data")
    upload(page, 1, folder / "plots_2020.csv")
    click(page, "Confirm and go on")
    go(page, "Shortlists")
    expect(page.get_by_text("Out of date.")).to_be_visible()
    click(page, "Bring everything up to date")
    expect(page.get_by_text("What the update moved")).to_be_visible(timeout=120_000)
    settle(page)
    expect(page.get_by_text("Out of date.")).to_have_count(0)
    assert_list_is_of(page, 20, folder, "plots_2020.csv")
