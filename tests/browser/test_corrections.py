from playwright.sync_api import expect

from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from tests.browser.steps import click, create_project, go, open_tab, settle, upload, upload_box
from tests.fields import field


def test_an_exclusion_and_a_unit_outlast_a_corrected_file(page, tmp_path):
    plots = field(sites="AB")[0].round(2)
    plots.loc[5, "yield"] += 10
    plots.to_csv(tmp_path / "plots.csv", index=False)
    create_project(page, "Corrected")
    upload(page, "Phenotypes", tmp_path / "plots.csv")
    click(page, "Confirm and go on")
    click(page, "Fit trials")
    open_tab(page, "Outliers")
    click(page, "Exclude all flagged")

    go(page, "Data")
    open_tab(page, "Units and targets")
    traits = page.locator("[class*=st-key-traits-]").get_by_test_id("stDataFrame")
    traits.scroll_into_view_if_needed()
    traits.dblclick(position={"x": traits.bounding_box()["width"] * 0.5, "y": 52})
    page.locator("#portal textarea").fill("dt/ha")
    page.keyboard.press("Enter")
    settle(page)

    open_tab(page, "Files")
    plots.loc[5, "yield"] -= 9
    plots.sort_values("line").to_csv(tmp_path / "plots.csv", index=False)
    upload_box(page, "Phenotypes").set_input_files(tmp_path / "plots.csv")
    click(page, "Replace")
    expect(page.get_by_test_id("stMetric").filter(has_text="Plots recognised")).to_contain_text("240")
    click(page, "Confirm and go on")
    expect(page.get_by_text("It is still left out")).to_be_visible()
    facts = DataHistory(Workspace().projects()[0]).facts()
    assert len(facts.excluded("yield").records) == 1 and facts.unit("yield") == "dt/ha"
