import pandas as pd
from playwright.sync_api import expect

from gs_core.features.data import NamedChecks
from gs_core.features.data.files import DataSpec, GenotypeFile, PhenotypeFile
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.features.trials import TrialsSpec
from gs_core.ingest.source import Source
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.browser.steps import choose, click, download, go, open_tab, settle, upload
from tests.support import dosages_in, eventually, finished, shortlist_spec, source, stored_result

LINES_OF_TEXT = """cells => cells.map(cell => {
    const text = document.createRange();
    text.selectNodeContents(cell);
    return text.getClientRects().length;
})"""


def enter(page, label, text):
    page.get_by_label(label).last.fill(text)
    page.keyboard.press("Tab")
    settle(page)


def test_a_soybean_shortlist_with_a_protein_limit_opens_offline(page, browser, shared, project, tmp_path):
    folder = shared / "data" / "soynam"
    records = pd.read_csv(folder / "phenotypes.csv.gz", dtype=str)
    records = records[records["family"].isin(["2", "3", "4"])][["line", "family", "environment", "yield", "protein"]]
    files = project.files.add(Source.from_path(folder / "genotypes.csv.gz")), project.files.add(source(records))
    project.confirm_data(data := DataSpec((GenotypeFile(files[0]),), (PhenotypeFile(files[1]),)))
    spec = PredictionSpec(data, ("yield", "protein"), (ModelChoice("gblup"),), rank_families=("2", "3", "4"))
    ranking = stored_result(project, finished(project, spec)).ranking
    values = ranking.pivot(index="line", columns="trait")["predicted"]
    least = round(values["protein"].median(), 1)
    passing = values[values["protein"] >= least]["yield"].nlargest(21).index

    page.goto("/results")
    click(page, "Make a shortlist")
    click(page, "Start shortlist")
    page.get_by_text("Limits", exact=True).click()
    choose(page, "Limit these traits", "protein")
    page.keyboard.press("Escape")
    enter(page, "at least", str(least))
    open_tab(page, "Card")
    enter(page, "Search all", passing[0])
    choose(page, "Line", passing[0])
    page.get_by_label("Reason").fill("<b>lodged</b>")
    click(page, "Force out")
    open_tab(page, "Share")
    click(page, "Save as version 1")
    download(page, "Download report (HTML)").rename(report := tmp_path / "report.html")
    link = page.get_by_role("code").filter(has_text="version=1").inner_text()

    with browser.new_context(offline=True) as elsewhere:
        reader, trouble = elsewhere.new_page(), []
        elsewhere.route(
            lambda url: url != report.as_uri(), lambda route: (trouble.append(route.request.url), route.abort())
        )
        reader.on("pageerror", lambda error: trouble.append(error))
        reader.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        reader.goto(report.as_uri())
        expect(reader.locator("#selected tbody td:nth-child(2)")).to_have_text(list(passing[1:]))
        expect(reader.locator("#near")).to_contain_text("forced out: <b>lodged</b>")
        expect(reader.locator(".scatterlayer .point")).to_have_count(len(values))
        expect(reader.locator("#methods")).to_contain_text(f"limit on protein, at least {least:g}")
        reader.set_viewport_size({"width": 320, "height": 640})
        assert reader.locator("#selected tbody td:nth-child(2)").evaluate_all(LINES_OF_TEXT) == [1] * 20
        assert trouble == []
    page.goto(link)
    expect(page.get_by_text(f"20 of {len(values)} lines")).to_be_visible()
    expect(page.get_by_role("slider")).to_have_count(0)


def test_lassoed_points_join_the_list_and_travel_with_the_project(page, project, tables):
    create_shortlist(project, "List", shortlist_spec(project, tables))
    page.goto("/shortlists")
    open_tab(page, "Plot")
    (area := page.locator(".nsewdrag")).scroll_into_view_if_needed()
    box = area.bounding_box()
    for at, (x, y) in enumerate([(0.3, 0.02), (0.02, 0.02), (0.02, 0.98), (0.3, 0.98), (0.3, 0.03)]):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
        if at == 0:
            page.mouse.down()
    page.mouse.up()
    click(page, "Force in")
    forced = eventually(lambda: shortlists_of(project)[0].spec.rules.overrides)
    ranking = stored_result(project, project.runs("prediction")[0]).ranking.query("trait == 'yield'")
    assert len(forced) > 2 and set(forced) == set(ranking["line"][-len(forced) :])

    page.goto("/")
    click(page, "Export")
    content = download(page, "Download project").read_bytes()
    page.goto("/")
    page.get_by_text("Import a project").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "p.zip", "mimeType": "application/zip", "buffer": content}
    )
    click(page, "Import project")
    expect(page.get_by_role("heading", name="Shortlists")).to_be_visible()
    copy = project.workspace.projects()[0]
    assert copy.name == "p 2" and shortlists_of(copy)[0].spec.rules.overrides == forced


def test_from_seedlings_on_a_smaller_panel_to_crosses_of_the_best_parents(page, project, mapped, tmp_path):
    shortlist_spec(project, mapped, "combined")
    calls = dosages_in(mapped)
    calls.iloc[:, ::2].to_csv(seedlings := tmp_path / "seedlings.csv")
    page.goto("/results")
    open_tab(page, "Score new lines")
    upload(page, "Genotypes of the new lines", seedlings)
    click(page, "Score candidates")
    scores = pd.read_csv(download(page, "Download scores (CSV)")).set_index("line")
    expect(page.get_by_text("intervals of Combined BLUP allow for that")).to_be_visible()
    assert scores[["reliability", "breeding_value", "breeding_value_low"]].notna().all(axis=None)

    go(page, "Shortlists")
    page.get_by_text("Parents (breeding values)").click()
    settle(page)
    click(page, "Start shortlist")
    expect(page.get_by_text("what a line passes on as a parent")).to_be_visible()
    listed = pd.read_csv(download(page, "Download table (CSV)"))
    assert list(listed["Line"]) == list(scores["breeding_value"].filter(like="F").nlargest(20).index)
    assert listed["Chance"].between(0, 1).all()
    open_tab(page, "Card")
    expect(page.get_by_role("heading", name="As a variety and as a parent")).to_be_visible()
    open_tab(page, "List")
    click(page, "Plan crosses")
    click(page, "Predict crosses")
    crosses = pd.read_csv(download(page, "Download crosses (CSV)"))
    assert {*crosses["parent_1"], *crosses["parent_2"]} == set(listed["Line"])
    expect(page.get_by_text("Breeding values (Combined BLUP)")).to_be_visible()


def test_the_2019_potato_list_holds_only_that_years_entries_under_its_checks(page, shared, project):
    folder = shared / "data" / "potato_wisconsin"
    plots = pd.read_csv(folder / "plots_2015_2019.csv")
    data = DataSpec(phenotypes=(PhenotypeFile(project.files.add(Source.from_path(folder / "plots_2015_2019.csv"))),))
    project.confirm_data(data)
    finished(project, TrialsSpec(data, "total.yield"))
    page.goto("/shortlists")
    click(page, "Start shortlist")
    expect(page.get_by_role("button", name="No checks are named")).to_be_visible()
    checks = plots.groupby("id")["env"].nunique().nlargest(3).index
    DataHistory(project).state(NamedChecks(tuple(checks)), data)
    page.reload()
    expect(page.get_by_text("no longer grown")).to_be_visible()
    listed = pd.read_csv(download(page, "Download table (CSV)"))
    assert set(listed["Line"][:3]) == set(checks) and len(listed) == 23
    assert listed["Line"][3:].isin(plots.query("env == 'Hancock19'")["id"]).all()
