import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import choose, click, create_project, go, open_tab, settle, upload
from tests.years import programme


def test_a_trait_is_derived_a_trial_left_out_and_a_gene_required(page, tmp_path):
    plots = programme(replicates=2)["phenotypes"].query("year > 2021")
    plots.assign(yor=plots["line"].map({"P01": 1998})).to_csv(tmp_path / "plots.csv", index=False)
    lines = plots["line"].unique()
    calls = pd.DataFrame({"line": lines, "Lr34": [("+", "-", "")[at % 3] for at in range(len(lines))]})
    calls.to_csv(tmp_path / "calls.csv", index=False)
    create_project(page, "Rust")
    upload(page, "Phenotypes", tmp_path / "plots.csv")
    page.get_by_text("a map and more").click()
    upload(page, "Known genes", tmp_path / "calls.csv")
    expect(page.get_by_role("heading", name="Known genes")).to_be_visible()
    click(page, "Confirm and go on")

    go(page, "Data")
    open_tab(page, "Derived traits")
    page.get_by_label("Name of the trait").fill("Bulk")
    page.get_by_role("textbox", name="Formula").fill("Yield × height / 100")
    click(page, "Preview")
    expect(page.get_by_text("384 values from")).to_be_visible()
    click(page, "Save trait")

    go(page, "Trials")
    choose(page, "Trait", "Bulk")
    click(page, "Fit trials")
    page.get_by_text("Leave out a poor trial").click(timeout=120_000)
    choose(page, "Trials to leave out", "B / 2023")
    page.keyboard.press("Escape")
    page.get_by_label("Reason").fill("Hail in July")
    page.get_by_role("button", name="Leave out", exact=True).click()
    settle(page)
    expect(page.get_by_text("B / 2023, for all traits: Hail in July")).to_be_visible()
    expect(page.get_by_text("A trial has been left out or put back since.").first).to_be_visible()

    go(page, "Shortlists")
    click(page, "Start shortlist")
    page.get_by_text("Must carry", exact=True).click()
    choose(page, "Known gene", "Lr34")
    click(page, "Require this gene")
    expect(page.get_by_text("Must carry the gene Lr34").first).to_be_visible()
