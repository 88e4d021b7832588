import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import choose, click, create_project, download, open_experts, open_tab, settle
from tests.support import dosages_in
from tests.writers import hapmap, swapped, vcf, with_letters


def test_from_a_zip_with_unmatched_names_to_next_seasons_scores(page, tables, tmp_path):
    calls = with_letters(dosages_in(tables))
    twice = calls.select([*calls.lines, tables["phenotypes"]["line"].iloc[0]])
    named = replace(twice, lines=tuple(f"{line}:C1:{at}" for at, line in enumerate(twice.lines)))
    with zipfile.ZipFile(tmp_path / "season.zip", "w") as archive:
        archive.writestr("calls.vcf", vcf(named).whole())
        archive.writestr("trial.csv", tables["phenotypes"].to_csv(index=False))
    create_project(page, "Files")
    page.get_by_text("Environments, weather, soil, a map and more").click()
    page.get_by_role("textbox", name="Or the path of a file").fill(str(tmp_path / "season.zip"))
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("have no line IDs in common")).to_be_visible()
    click(page, "Accept all")
    expect(page.get_by_text("agree on 100.0% of their calls")).to_be_visible()
    choose(page, "For these lines, use", "The first sample")
    open_tab(page, "Kinship")
    expect(page.locator(".st-key-kinship .heatmaplayer image")).to_be_visible()
    click(page, "Confirm and go on")
    open_experts(page)
    for model in ("Combined BLUP", "GBLUP"):
        page.get_by_test_id("stCheckbox").get_by_text(model, exact=True).click()
        settle(page)
    click(page, "Start training")
    page.get_by_role("button", name="See results").click(timeout=300_000)
    settle(page)
    ranked = pd.read_csv(download(page, "Download ranking (CSV)"))

    open_tab(page, "Score new lines")
    new = swapped(calls.at_markers(calls.markers[::-1]), slice(0, None, 3))
    for refit, markers in ((False, new.markers), (True, new.markers[::2])):
        (tmp_path / "new.txt").write_bytes(hapmap(new.at_markers(markers)).whole())
        if refit:
            page.get_by_text("Candidates to score").click()
        page.locator("input[type=file]").set_input_files(tmp_path / "new.txt")
        if refit:
            click(page, "Replace it")
        expect(page.get_by_text(f"{len(markers)} markers")).to_be_visible()
        settle(page)
        if refit:
            page.get_by_text("Refit on the shared markers").click()
            settle(page)
        click(page, "Score candidates")
        expect(page.get_by_text("Scored on" if not refit else "Refitted on")).to_be_visible()
        settle(page)
        scores = pd.read_csv(download(page, "Download scores (CSV)"))
        assert np.allclose(scores["gebv"], ranked["gebv"], atol=1e-6) != refit
