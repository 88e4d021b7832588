import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import choose, click, download, go, open_demo_named, open_tab


def test_from_the_demo_to_a_mating_plan(page):
    open_demo_named(page, "inbred")
    expect(page.get_by_text("Predictive ability within families")).to_be_visible(timeout=180_000)
    go(page, "Crosses")
    click(page, "Predict crosses")
    crosses = pd.read_csv(download(page, "Download crosses (CSV)"))
    assert crosses["sd"].count() == 190
    open_tab(page, "Mating plan")
    choose(page, "Male-sterile parents", sterile := crosses.at[0, "parent_2"])
    page.reload()
    click(page, "Make the plan")
    plan = pd.read_csv(download(page, "Download mating plan (CSV)"))
    assert len(plan) == 10
    assert sterile in set(plan["female"]) - set(plan["male"])

    page.get_by_text("Rules of the plan").click()
    choose(page, "Male-sterile parents", male := plan.at[0, "male"])
    page.keyboard.press("Escape")
    expect(page.get_by_text("Out of date.")).to_be_visible()
    click(page, "Bring everything up to date")
    expect(page.get_by_text("Out of date.")).to_have_count(0, timeout=120_000)
    assert not {sterile, male} & set(pd.read_csv(download(page, "Download mating plan (CSV)"))["male"])
