import io
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from gs_core.features.designs import DesignSpec, Entry
from gs_core.features.trials import TrialsResult
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist
from tests.browser.steps import choose, click, download, open_tab, settle
from tests.support import eventually, shortlist_spec, small_files, worked_out


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def click_plot(page, row, column):
    """Click the middle of a plot on the page's map."""
    chart = page.locator(".js-plotly-plot")
    chart.scroll_into_view_if_needed()
    x, y = chart.evaluate(
        """(chart, [row, column]) => {
            const {xaxis, yaxis} = chart._fullLayout, box = chart.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(column), box.top + yaxis._offset + yaxis.l2p(row)];
        }""",
        [row, column],
    )
    page.mouse.move(x, y)
    expect(chart.locator(".hovertext")).to_be_visible()
    page.mouse.click(x, y)
    settle(page)


def test_a_shortlist_goes_to_the_field_and_comes_back_as_adjusted_means(page, tmp_path):
    project = Workspace().create("Barley")
    spec = shortlist_spec(project, small_files())
    create_shortlist(project, "Stage 2", spec)
    selected = worked_out(project, spec).selected_entries

    page.goto("/shortlists")
    click(page, "Plan a trial")
    expect(page.get_by_text(f"{len(selected)} tests")).to_be_visible()
    click(page, "Next: the sites")
    enter(page, "Name of the site", "North")
    enter(page, "Rows", "7")
    enter(page, "Columns", "10")
    click_plot(page, 2, 3)
    expect(page.get_by_label("Unusable plots", exact=True)).to_have_value("R2C3")
    click(page, "Next: the design")
    expect(page.get_by_text("Advised:")).to_be_visible(timeout=60_000)
    choose(page, "Kind of design", "Alpha lattice")
    click(page, "Make the design")
    expect(page.get_by_role("button", name="Save the field book")).to_be_visible(timeout=90_000)
    settle(page)
    click_plot(page, 1, 1)
    click_plot(page, 1, 2)
    click(page, "Swap")
    expect(page.get_by_text("After 1 swap")).to_be_visible()
    click(page, "Save the field book")
    for_the_app = zipfile.ZipFile(download(page, "Files for the Field Book app"))

    (field_file,) = (name for name in for_the_app.namelist() if name.endswith(".csv"))
    field = pd.read_csv(io.BytesIO(for_the_app.read(field_file)))
    assert not ((field["row"] == 2) & (field["column"] == 3)).any()
    sown = field[field["type"] != "filler"]
    assert sown["line"].value_counts().to_dict() == dict.fromkeys(selected, 3)
    generator = np.random.default_rng(0)
    true_values = pd.Series(generator.normal(50, 3, len(selected)), selected)
    of_blocks = generator.normal(0, 6, sown["block"].max() + 1)[sown["block"]]
    values = sown["line"].map(true_values) + of_blocks + generator.normal(0, 0.5, len(sown))
    export = pd.DataFrame({"plot_id": sown["plot_id"], "trait": "yield", "value": values.round(2)})
    export = export.assign(timestamp="2027-08-01 10:00:00.000+00:00", person="", location="", number=1)
    export.sample(frac=1, random_state=0).to_csv(tmp_path / "North_database.csv", index=False)

    open_tab(page, "6. Results back")
    page.locator("input[type=file]").set_input_files(tmp_path / "North_database.csv")
    click(page, "Accept and go on")
    click(page, "Fit trials")
    expect(page.get_by_role("tab", name="Entries", exact=True)).to_be_visible(timeout=90_000)

    means = project.result(project.runs("trials")[0], TrialsResult).trial_entries
    adjusted = means[means["trial"].str.contains("North")].set_index("line")["blue"]
    assert set(adjusted.index) == set(selected)
    assert adjusted.corr(true_values) > 0.98 > values.groupby(sown["line"]).mean().corr(true_values)


def test_a_list_is_pasted_and_its_seed_typed_down_the_column(page):
    project = Workspace().create("Typed")
    page.goto("/designs")
    page.get_by_role("textbox", name="Or paste one").fill("line\ttype\n007\tcheck\nB 2\ttest\nB3\ttest")
    click(page, "Take the pasted list")
    expect(page.get_by_text("2 tests")).to_be_visible()
    expect(page.get_by_role("textbox", name="Or paste one")).to_be_hidden()
    page.locator(".dvn-scroller").click(position={"x": 700, "y": 52})
    for amount in ("11", "2,5", "33"):
        settle(page)
        page.keyboard.type(amount, delay=200)
        page.keyboard.press("Enter")
    eventually(lambda: project.draft("design", DesignSpec).entries[2].seed, 20)
    typed = (Entry("007", True, seed=11), Entry("B 2", seed=2.5), Entry("B3", seed=33))
    assert project.draft("design", DesignSpec).entries == typed
