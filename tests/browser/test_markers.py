import pandas as pd
from playwright.sync_api import expect

from gs_core.methods.simulation.demos import DEMOS
from tests.browser.steps import download, open_demo_named, open_tab, settle


def test_from_the_demo_to_a_gene_list(page):
    open_demo_named(page, "soybean")
    expect(page.get_by_text("The inflation factor is")).to_be_visible(timeout=300_000)
    settle(page)
    open_tab(page, "A block")
    expect(page.get_by_text("lines carry")).to_be_visible()
    open_tab(page, "Genes")
    expect(page.get_by_role("heading", name="GO enrichment")).to_be_visible()
    genes, planted = (
        pd.read_csv(download(page, "Download genes (CSV)")),
        DEMOS["soybean"].tables()["map"].query("planted"),
    )
    assert set(genes["chromosome"]) == {"Gm19"} and genes["terms"].str.contains("shoot").all()
    assert genes["start"].between(planted["position"].min() - 100_000, planted["position"].max() + 100_000).all()
