import pandas as pd
from playwright.sync_api import expect

from gs_core.features.families import FamiliesSpec, NetworkSettings, PlantFiles, SelectorSpec
from gs_core.store.projects import Workspace
from tests.browser.steps import click, download, open_tab, settle
from tests.clones import PLANTS, PLOTS, add_trial, clone_trial
from tests.support import data_spec, finished, source


def test_the_field_list_becomes_clones_that_are_followed(page):
    project = Workspace().create("Cane")
    project.confirm_data(data_spec(project.files, {"phenotypes": PLOTS}))
    finished(project, FamiliesSpec(project.data().spec, ("yield",)))
    plants = PLANTS.assign(decision=(PLANTS["height"] > 2.5).map({True: "select", False: "discard"}))
    uploaded = PlantFiles().with_upload(project.files.add(source(plants, "plants.csv")))
    project.save_draft("plants", uploaded)
    finished(project, SelectorSpec(uploaded.files[0], ("height",), n_folds=2, network=NetworkSettings((2,), 5, 1)))

    page.goto("/families")
    open_tab(page, "3. Pick plants")
    open_tab(page, "Field list")
    page.get_by_text("Promote to clones").click()
    page.get_by_role("textbox", name="Prefix").fill("RB26-")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Promote").last.click()
    expect(page.get_by_text("plants are now the clones")).to_be_visible()
    click(page, "Open the register")
    entries = pd.read_csv(download(page, "Download entry list (CSV)"))
    assert entries["line"][0] == "RB26-0001"

    add_trial(project, clone_trial(entries["line"], 2027), "t2.csv")
    open_tab(page, "What went on")
    parents = pd.read_csv(download(page, "Download clones by parent (CSV)"))
    assert parents["Tested"].sum() == 2 * len(entries)
    open_tab(page, "Combining ability")
    assert pd.read_csv(download(page, "Download parents (CSV)"))["Parent"].tolist() == list("ABCDE")
