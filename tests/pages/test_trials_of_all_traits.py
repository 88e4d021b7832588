"""Trials: all traits in one job, and ticks that are never lost."""

import pandas as pd
import pytest

from gs_core.features.data import NamedChecks, TraitDirection
from gs_core.store.history import DataHistory
from tests.fields import field, plot_data, trials_of
from tests.pages.driver import edit_cell, labelled, visit
from tests.pages.test_trial_pages import finish, press
from tests.refusals import said
from tests.support import stored_result


@pytest.fixture
def plots():
    plots = field(sites="AB")[0].round(2)
    heights = field(seed=1, sites="AB")[0]["yield"] + plots["line"].str[1:].astype(int) / 4
    return plots.assign(height=heights.round(2))


def test_all_traits_are_fitted_in_one_job_as_each_would_be_alone(project, plots):
    plots["rust"] = plots["yield"].where(plots["line"] == "L001")
    project.confirm_data(plot_data(plots, project.files))
    history = DataHistory(project)
    history.state(NamedChecks(("L007",)), project.data().spec)
    history.state(TraitDirection("height", "less"), project.data().spec)
    page = finish(project, visit("trials"), "Fit all 3 traits")
    (run,) = project.jobs()
    assert said(stored_result(project, run).notes, "trials.trait_failed", trait="rust")
    assert list(stored_result(project, run).summary.spec.adjustments) == ["yield", "height"]

    table = page.dataframe[0].value.set_index("entry")
    assert table.index[0] == "L007"
    marked = plots.assign(entry_type=plots["line"].map({"L007": "check"}).fillna("test"))
    for trait in ("yield", "height"):
        alone = trials_of(marked.assign(**{"yield": marked[trait]}))
        entries = alone.entries.set_index("entry")
        expected = (entries["blup"] + alone.summary.mean).fillna(entries["blue"])
        pd.testing.assert_series_equal(table[f"value of {trait}"], expected[table.index], check_names=False)

    labelled(page.selectbox, "Trait shown").select("height")
    heights = press(page, page, {"trials_tab": "Entries"}).dataframe[0].value
    assert heights["entry"].iloc[0] == "L007" and heights["blup"][1:].is_monotonic_increasing
    assert heights["over_checks"].to_numpy() == pytest.approx(expected[heights["entry"]] - expected["L007"])


def test_ticks_outlast_a_new_search_a_reload_and_excluding_all_flagged(project, plots):
    plots.loc[5, "yield"] += 10
    project.confirm_data(plot_data(plots, project.files))
    tabs = {"trials_tab": "Outliers"}
    page = finish(project, visit("trials"), "Fit trials", **tabs)
    press(page, labelled(page.text_input, "Find").set_value("L001"), tabs)
    rows = page.dataframe[0].value
    position = list(rows["line"]).index("L001")
    edit_cell(page, page.dataframe[0], position, "excluded", True, **{"trials tab": "Outliers"})
    press(page, labelled(page.text_input, "Find").set_value("L002"), tabs)
    page = visit("trials")
    assert press(page, page, tabs).dataframe[0].value.query("excluded").index.tolist() == [rows.index[position]]
    finish(project, page, "Exclude all flagged", **tabs)
    fitted = stored_result(project, project.jobs()[0]).plots
    assert sorted(fitted.loc[fitted["excluded"], "value"]) == sorted(
        [rows["value"].iloc[position], plots.at[5, "yield"]]
    )


@pytest.mark.parametrize("spatial", ["splines", "neighbours"])
def test_one_gross_typo_flags_no_sound_neighbour_and_a_second_typo_stays_flagged(spatial):
    plots = field(trend=2, noise=0.5)[0]
    plots.loc[0, "yield"] += 100
    assert trials_of(plots, spatial=spatial, screened=False).plots.query("outlier")["file_row"].tolist() == [2]
    plots.loc[70, "yield"] += 100
    assert set(trials_of(plots, spatial=spatial, screened=False).plots.query("outlier")["file_row"]) == {2, 72}
