import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import choose, click, create_project, download, go, open_tab, settle, upload

CHECKS = ["Atlantic", "Lamoka", "Snowden"]


def assert_list_is_of(page, year, folder, file_name, kept=()):
    """The checks stand at the top, over twenty clones that were in that year's trials or are kept as parents."""
    plots = pd.read_csv(folder / file_name)
    shown = pd.read_csv(download(page, "Download table (CSV)"))["Line"]
    assert sorted(shown[:3]) == CHECKS and len(shown) == 23
    assert set(shown[3:]) - set(kept) <= set(plots.loc[plots["env"] == f"Hancock{year}", "id"]) - set(CHECKS)
    return list(shown[3:])


def hold_the_meeting(page):
    """Take the list's choice, repeat the next five, and use the best three as parents too. Gives the entry list."""
    click(page, "Hold a meeting")
    for first, last, mark in (("21", "25", "Repeat"), ("1", "3", "Parent")):
        for label, rank in (("From rank", first), ("To rank", last)):
            page.get_by_label(label).fill(rank)
            page.keyboard.press("Enter")
            settle(page)
        page.get_by_role("button", name=mark, exact=True).click()
        settle(page)
    page.reload()
    page.get_by_label("Who was present").fill("The potato group")
    page.keyboard.press("Enter")
    settle(page)
    click(page, "Record: ")
    expect(page.get_by_text("use 3 as parents")).to_be_visible()
    minutes = download(page, "Download minutes (HTML)").read_text(encoding="utf-8")
    assert "The potato group" in minutes and "Dropped (" in minutes
    open_tab(page, "Entry list")
    return pd.read_csv(download(page, "Download entry list (CSV)"))


def assert_outcomes_are_those_of_2020(page, entries, plots):
    """The page follows the lines that went on into 2020, with the differences that plain means give."""
    go(page, "Advancement")
    open_tab(page, "How it turned out")
    expect(page.get_by_text("that went on differed from the checks")).to_be_visible()
    results = pd.read_csv(download(page, "Download results by line (CSV)")).set_index("line")
    going_on = set(entries.loc[entries["type"] == "candidate", "line"])
    assert set(results.index[results["decision"] != "drop"]) == going_on & set(plots["id"])
    means = plots.groupby("id")["total.yield"].mean()
    assert results["result"].corr(means) > 0.9 and (results["standard_error"] > 0).all()
    exceptions = pd.read_csv(download(page, "Download exceptions (CSV)"))
    assert set(exceptions.loc[exceptions["exception"].str.endswith("not planted"), "line"]) == going_on - set(
        plots["id"]
    )


def assert_report_tells_the_whole_story(page):
    """One click analyses the six years, and the report has them with the meeting and how it turned out."""
    go(page, "Seasons")
    click(page, "Analyse seasons")
    expect(page.get_by_text("7 trials of 1,294 lines")).to_be_visible(timeout=120_000)
    open_tab(page, "Report")
    report = download(page, "Download report (HTML)").read_text(encoding="utf-8")
    for words in (
        "Per cent of the checks",
        "New lines change by",
        "Decisions",
        "that went on differed from the checks",
    ):
        assert words in report


def test_the_potatoes_go_from_a_shortlist_and_a_meeting_in_2019_to_their_results_in_2020(page, shared):
    folder = shared / "data" / "potato_wisconsin"
    create_project(page, "Potatoes")
    upload(page, "Phenotypes", folder / "plots_2015_2019.csv")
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
    listed = assert_list_is_of(page, 19, folder, "plots_2015_2019.csv")
    entries = hold_the_meeting(page)
    assert sorted(entries.loc[entries["type"] == "check", "line"]) == CHECKS and len(entries) == 28

    go(page, "Data")
    upload(page, "Phenotypes", folder / "plots_2020.csv")
    click(page, "Confirm and go on")
    assert_outcomes_are_those_of_2020(page, entries, pd.read_csv(folder / "plots_2020.csv"))
    go(page, "Shortlists")
    expect(page.get_by_text("Out of date.")).to_be_visible()
    click(page, "Bring everything up to date")
    expect(page.get_by_text("What the update moved")).to_be_visible(timeout=120_000)
    settle(page)
    expect(page.get_by_text("Out of date.")).to_have_count(0)
    assert_list_is_of(page, 20, folder, "plots_2020.csv", kept=listed[:3])
    assert_report_tells_the_whole_story(page)
