from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

from gs_core.features.data import DataSpec, PhenotypeFile, SiteFile, Source
from gs_core.features.prediction import DEFAULT_MODELS, PredictionSpec
from gs_core.store.shortlists import shortlists_of
from tests.browser.steps import choose, click, download, go, open_demo_named, open_tab
from tests.support import finished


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


def test_a_potato_plan_follows_its_shortlist_into_the_next_season(page, shared, project):
    def stored(name):
        return project.files.add(Source.from_path(shared / "data" / "potato_wisconsin" / name))

    data = DataSpec(
        phenotypes=(PhenotypeFile(stored("plots_2015_2019.csv")),), pedigree=(SiteFile(stored("pedigree.csv")),)
    )
    project.confirm_data(data)
    finished(project, PredictionSpec(data, ("total.yield",), DEFAULT_MODELS))
    page.goto("/shortlists")
    click(page, "Start shortlist")
    click(page, "Plan crosses")
    expect(page.get_by_text("These crosses follow the shortlist")).to_be_visible()
    click(page, "Predict crosses")
    download(page, "Download crosses (CSV)")
    open_tab(page, "Mating plan")
    click(page, "Make the plan")
    download(page, "Download mating plan (CSV)")

    project.confirm_data(replace(data, phenotypes=(*data.phenotypes, PhenotypeFile(stored("plots_2020.csv")))))
    page.reload()
    expect(page.get_by_text("no longer grown, so make sure")).to_be_visible()
    assert "no longer grown" in set(pd.read_csv(download(page, "Download mating plan (CSV)"))["female_status"])
    click(page, "Bring everything up to date")
    expect(page.get_by_text("Out of date.")).to_have_count(0, timeout=120_000)
    plan = pd.read_csv(download(page, "Download mating plan (CSV)"))
    assert {*plan["female"], *plan["male"]} <= set(shortlists_of(project)[0].result().selected_entries)
    assert {*plan["female_status"], *plan["male_status"]} == {"current"}
