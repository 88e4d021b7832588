import pandas as pd
from playwright.sync_api import expect

from gs_core.features.data import DataSpec, PhenotypeFile, SiteFile
from gs_core.features.families import FamiliesSpec
from gs_core.ingest.source import Source
from tests.browser.steps import choose, click, create_project, download, open_demo_named, open_tab, settle, upload
from tests.support import finished


def test_from_the_douglas_fir_file_to_its_quotas(page, shared):
    create_project(page, "Douglas fir")
    upload(page, "Phenotypes", shared / "data" / "douglas_families" / "trees.csv.gz")
    choose(page, "Family", "mum")
    click(page, "Confirm and go on")
    expect(page.get_by_text("What to rank on")).to_be_visible()
    page.get_by_role("button", name="Clear all").click()
    choose(page, "Traits", "C13")
    page.keyboard.press("Escape")
    click(page, "Rank families")
    expect(page.get_by_text("REML converged")).to_be_visible()
    open_tab(page, "2. Set quotas")
    ours = pd.read_csv(download(page, "Download quotas (CSV)"))
    theirs = pd.read_csv(shared / "reference" / "douglas_families.csv")
    assert ours[["family", "quota"]].equals(theirs[["family", "quota"]])


def test_from_the_demo_to_a_field_list(page):
    open_demo_named(page, "sugarcane")
    expect(page.get_by_text("REML converged")).to_be_visible()
    open_tab(page, "2. Set quotas")
    quotas = pd.read_csv(download(page, "Download quotas (CSV)"), index_col="family")["quota"]
    open_tab(page, "3. Pick plants")
    expect(page.get_by_text("your criteria, not genetic merit")).to_be_visible()
    open_tab(page, "Selector")
    expect(page.get_by_text("disagrees with you")).to_be_visible(timeout=300_000)
    open_tab(page, "Field list")
    choose(page, "Cull on", "vigour")
    page.keyboard.press("Escape")
    page.get_by_role("spinbutton", name="is below").fill("4")
    page.keyboard.press("Enter")
    settle(page)
    listed = pd.read_csv(download(page, "Download field list (CSV)"))
    taken = listed["family"].value_counts()
    assert (quotas > 0).sum() == 13
    assert (taken <= quotas[taken.index]).all()
    assert 0.6 * quotas.sum() < len(listed)
    assert listed["vigour"].min() == 4
    assert listed.loc[listed["decision"].isna(), "probability"].min() >= 0.5
    assert listed.equals(listed.sort_values(["site", "experiment", "replicate", "plot", "plant"]))
    assert listed[["row", "column"]].notna().all(axis=None)

    page.get_by_text("Fill the quotas of step 2").click()
    settle(page)
    page.reload()
    settle(page)
    open_tab(page, "3. Pick plants")
    open_tab(page, "Field list")
    expect(page.get_by_text("Without quotas, every plant that passes is listed.")).to_be_visible()
    expect(page.get_by_text("Out of date")).to_have_count(0)


def test_the_potato_quotas_and_shortlist_are_of_the_families_of_2019(page, shared, project):
    folder = shared / "data" / "potato_wisconsin"
    plots = project.files.add(Source.from_path(folder / "plots_2015_2019.csv"))
    pedigree = project.files.add(Source.from_path(folder / "pedigree.csv"))
    project.confirm_data(data := DataSpec(phenotypes=(PhenotypeFile(plots),), pedigree=(SiteFile(pedigree),)))
    finished(project, FamiliesSpec(data, ("total.yield",)))
    page.goto("/families")
    ranking = pd.read_csv(download(page, "Download family effects (CSV)"))
    assert ranking.loc[0, ["status", "last_year"]].tolist() == ["no longer grown", 2016]
    best_current = ranking.query("last_year == 2019")["family"].iloc[0]
    open_tab(page, "2. Set quotas")
    open_tab(page, "Where to look")
    to_search = pd.read_csv(download(page, "Download plots (CSV)"))
    assert set(to_search["environment"]) == {"Hancock19"}
    assert to_search.groupby("family")["plants"].sum().idxmax() == best_current
    page.get_by_text("Take all seasons", exact=True).click()
    expect(page.get_by_text("have quotas, but are no longer grown")).to_be_visible()

    page.goto("/shortlists")
    click(page, "Start shortlist")
    listed = pd.read_csv(download(page, "Download table (CSV)"))
    assert listed.at[0, "Family"] == best_current and set(listed["Last grown"]) == {2019}
    choose(page, "Choose among", "All seasons")
    expect(page.get_by_text("on this list are no longer grown")).to_be_visible()
