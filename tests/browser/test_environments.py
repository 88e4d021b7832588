from playwright.sync_api import expect

from gs_core.methods.catalogue import CATALOGUE
from tests.browser.steps import click, create_project, open_experts, open_tab, settle, upload
from tests.support import QUICK_ACROSS

FILES = {
    "Genotypes": "genotypes.csv.gz",
    "Phenotypes": "core_yield.csv",
    "Environments": "environments.csv",
    "Weather": "weather.csv.gz",
    "Soil": "soil.csv",
}


def test_from_the_barley_files_to_an_attention_map(page, shared):
    create_project(page, "Barley")
    page.get_by_text("Environments, weather, soil, a map and more").click()
    for label, name in FILES.items():
        upload(page, label, shared / "data" / "barley_s2met" / name)
    expect(page.get_by_text("42 environments with weather")).to_be_visible()
    click(page, "Confirm and go on")
    open_experts(page)
    for model in ("Dual attention", "Reaction norm", "Combined BLUP"):
        page.get_by_test_id("stCheckbox").get_by_text(model, exact=True).click()
        settle(page)
    click(page, "Settings")
    for setting in CATALOGUE["dual-attention"].settings:
        if setting.name in QUICK_ACROSS:
            page.get_by_role("spinbutton", name=setting.label).fill(str(QUICK_ACROSS[setting.name]))
            page.keyboard.press("Enter")
            settle(page)
    page.keyboard.press("Escape")
    click(page, "Start training")
    page.get_by_role("button", name="See results").click(timeout=400_000)
    expect(page.get_by_text("The same model without weather", exact=True)).to_be_visible()
    for part in ("Its kernels alone", "Its net alone"):
        expect(page.get_by_text(part, exact=True)).to_be_visible()
    open_tab(page, "Attention")
    expect(page.get_by_text("Agreement between seeds")).to_be_visible()
    expect(page.locator(".st-key-attention .heatmaplayer image")).to_be_visible()
    expect(page.locator(".st-key-attention")).to_contain_text("Killing degree days")
