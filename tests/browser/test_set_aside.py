import pytest
from playwright.sync_api import expect

from tests.browser.steps import click, create_project, go, upload
from tests.fields import field


@pytest.mark.parametrize(("route", "button"), [("Trials", "Fit trials"), ("Families", "Rank families")])
def test_a_record_set_aside_is_kept_with_one_click(page, tmp_path, route, button):
    plots = field(sites="ABC")[0].rename(columns={"line": "family"})
    plots.loc[[5, 60], "yield"] = [999, 0]
    plots.loc[plots["site"] == "C", "yield"] *= 1000
    plots.to_csv(tmp_path / "plots.csv", index=False)
    create_project(page, "Slips")
    upload(page, "Phenotypes", tmp_path / "plots.csv")
    click(page, "Confirm and go on")
    go(page, route)
    click(page, button)
    expect(page.get_by_text("plots.csv, from row 242: 120 records of yield in C")).to_be_visible(timeout=120_000)
    expect(page.get_by_text("plots.csv, row 62: yield of")).to_be_visible()
    page.get_by_role("button", name="Keep", exact=True).last.click()
    expect(page.get_by_text("You kept 1 record as typed.")).to_be_visible(timeout=120_000)
    expect(page.get_by_text("plots.csv, row 62: yield of")).to_have_count(0)
    expect(page.get_by_text("plots.csv, row 7: yield of")).to_be_visible()
