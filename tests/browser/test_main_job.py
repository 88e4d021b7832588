import pandas as pd
from playwright.sync_api import expect

from gs_core.runtime.demos import open_demo
from gs_core.store.projects import Workspace
from tests.browser.steps import choose, click, create_project, download, go, open_experts, open_tab, settle, upload
from tests.support import winnow
from tests.years import programme


def test_from_four_years_of_plots_to_a_replay_and_a_ranking_with_nothing_chosen(page, tmp_path):
    tables = programme(replicates=2)
    tables["phenotypes"].loc[7, "yield"] = 999
    create_project(page, "Years")
    flags = ["--trait", "yield"]
    for kind, table in tables.items():
        table.to_csv(path := tmp_path / f"{kind}.csv", index=False)
        upload(page, kind.capitalize(), path)
        flags += [f"--{kind}", path]
    click(page, "Confirm and go on")
    expect(page.get_by_role("heading", name="Trials", exact=True)).to_be_visible()
    go(page, "Train")
    expect(page.get_by_text("phenotypes.csv, row 9")).to_be_visible()
    click(page, "Start training")
    page.get_by_role("button", name="See results").click(timeout=300_000)
    verdict = page.get_by_role("status").filter(has_text="Retested lines")
    for words in ("New lines", "% of the checks", "Phenotypes alone", "GBLUP"):
        expect(verdict).to_contain_text(words)
    expect(page.get_by_text("Records set aside or rescaled (1)")).to_be_visible()
    settle(page)
    choose(page, "Show", "All lines")
    downloaded = {"ranking": download(page, "Download ranking (CSV)")}
    open_tab(page, "Accuracy")
    downloaded["replay"] = download(page, "Download replay (CSV)")

    for command, name in (("predict", "ranking"), ("validate", "replay")):
        assert winnow(command, *flags, "--out", tmp_path / command) == 0
        theirs = pd.read_csv(tmp_path / command / f"{name}.csv")
        ours = pd.read_csv(downloaded[name])[theirs.columns]
        if name == "ranking":
            # The page has the checks first.
            ours = ours.sort_values("rank", ignore_index=True)
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-4)
    assert pd.read_csv(downloaded["ranking"])["breeding_value"].notna().all()


def test_from_the_wheat_files_to_the_command_lines_ranking(page, server, wheat, tmp_path):
    genotypes, phenotypes = wheat / "genotypes.csv.gz", wheat / "phenotypes.csv"
    create_project(page, "Wheat")
    upload(page, "Genotypes", genotypes)
    upload(page, "Phenotypes", phenotypes)
    expect(page.get_by_test_id("stMetric").filter(has_text="Lines with both")).to_contain_text("599")
    click(page, "Confirm and go on")
    open_experts(page)
    for model in ("Combined BLUP", "GBLUP"):
        page.get_by_test_id("stCheckbox").get_by_text(model, exact=True).click()
        settle(page)
    choose(page, "Further models", "Neural network")
    page.keyboard.press("Escape")
    page.get_by_label("Folds", exact=True).fill("3")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Start training").click()

    expect(page.get_by_text("Running", exact=True)).to_be_visible()
    page.reload()
    # A hidden copy of the curve stands beside it for a moment as it is redrawn.
    expect(page.get_by_text("Set aside to stop on").filter(visible=True).first).to_be_visible()
    server.stop()
    server.start()
    page.reload()
    page.get_by_role("button", name="See results").click(timeout=300_000)
    expect(page.get_by_text("Pooled over all lines")).to_be_visible()
    settle(page)
    downloaded = download(page, "Download ranking (CSV)")

    flags = ["--genotypes", genotypes, "--phenotypes", phenotypes, "--trait", "yield_E1", "--model", "gblup"]
    assert winnow("predict", *flags, "--out", tmp_path) == 0
    ours, theirs = (pd.read_csv(path, dtype={"line": str}) for path in (downloaded, tmp_path / "ranking.csv"))
    assert len(ours) == 599
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9)


def test_a_deep_link_on_a_cold_server(page, server):
    workspace = Workspace()
    project = open_demo(workspace, "tetraploid")
    workspace.create("A newer project")
    run = project.runs("prediction")[0]
    server.stop()
    server.start()
    page.goto(f"/results?project={project.id}&run={run.id}")
    expect(page.get_by_text("Predictive ability within families")).to_be_visible()
    expect(page.get_by_text("A demo: its data are simulated.")).to_be_visible()
    links = page.get_by_test_id("stSidebarNav").get_by_role("link")
    expect(links.first).to_contain_text("Home")
    for place in (links.last, page.get_by_role("combobox", name="Project"), page.get_by_label("Find a line")):
        expect(place).to_be_in_viewport(ratio=1)
    expect(page.get_by_test_id("stDataFrame").first).to_be_in_viewport(ratio=0.6)


def test_names_stay_text_in_messages(page, tmp_path):
    create_project(page, "**p**")
    cell = "![i](/x.png) B73*Mo17*x <b>y</b> :red[z] `$1$ www.a.b"
    path = tmp_path / "_a_ [b](c).csv"
    path.write_text(f"line,yield\na,1\nb,{cell}\nc,3\n")
    upload(page, "Phenotypes", path)
    message = page.get_by_role("alert").filter(has_text="is not a number")
    expect(message).to_contain_text(cell)
    expect(message).to_contain_text(path.name)
    assert message.locator("a, img, b, em, strong, .katex").count() == 0
