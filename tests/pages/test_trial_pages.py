import numpy as np
import pandas as pd
import pytest

from gs_core.domain.plain import from_json
from gs_core.features.families import PlantFiles, ticks_made
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.demos import DEMOS
from gs_core.runtime.job_process import run_job
from gs_core.store.jobs import DONE
from pages.families import plant_records
from tests.fields import field, plot_data
from tests.pages.driver import labelled, visit
from tests.support import data_spec, stored_result


def finish(project, page, button, **tabs):
    press(page, labelled(page.button, button).click(), tabs)
    run_job(project.workspace.queue, project.jobs()[0])
    assert project.jobs()[0].state == DONE, project.jobs()[0].error
    return press(page, page, tabs)


def press(page, element, tabs):
    """AppTest forgets which tabs are open."""
    for key, name in tabs.items():
        page.session_state[key.replace("_", " ")] = name
    element.run()
    assert not page.exception
    assert not page.error
    return page


def test_trials_on_every_tab_and_an_outlier_excluded_and_restored(project):
    plots = field(sites="AB", trend=1)[0]
    plots.loc[5, "yield"] += 10
    project.confirm_data(plot_data(plots, project.files))
    page = visit("trials")
    labelled(page.selectbox, "Spatial").select("splines")
    finish(project, page, "Fit trials")
    assert page.dataframe[0].value["outliers"].iloc[0] == 1
    for tab in ("Field maps", "Entries", "Across trials", "Outliers"):
        assert labelled(press(page, page, {"trials_tab": tab}).tabs, tab).children
    for button, n_excluded in (("Exclude all flagged", 1), ("Restore all", 0)):
        finish(project, page, button, trials_tab="Outliers")
        assert stored_result(project, project.jobs()[0]).tables["trials"]["excluded"].iloc[0] == n_excluded


@pytest.mark.parametrize(("route", "button"), [("trials", "Fit trials"), ("families", "Rank families")])
def test_a_gross_error_is_listed_and_one_click_keeps_it(project, route, button):
    plots = field(sites="AB")[0]
    plots.loc[5, "yield"] = 999
    project.confirm_data(plot_data(plots.assign(family=plots["line"]), project.files))

    def rows_set_aside():
        return stored_result(project, project.jobs()[0]).tables["set_aside"]["row"].tolist()

    page = finish(project, visit(route), button)
    assert any(text.value.startswith("plots.csv, row 7: yield of") for text in page.text)
    for pressed, rows in (("Keep", []), ("Screen all", [7]), ("Keep all", []), ("Screen all", [7])):
        finish(project, page, pressed)
        assert rows_set_aside() == rows


@pytest.mark.parametrize(("route", "button"), [("trials", "Fit trials"), ("families", "Rank families")])
def test_a_transformation_is_proposed_and_accepted(project, route, button):
    plots = field(sites="AB")[0]
    plots["yield"] = np.exp((plots["yield"] - 46) / 2.5).round()
    project.confirm_data(plot_data(plots.assign(family=plots["line"]), project.files))
    page = visit(route)
    assert any("skewed count" in warning.value for warning in page.warning)
    labelled(page.selectbox, "Transformation").select("log")
    finish(project, page, button)
    assert stored_result(project, project.jobs()[0]).summary.mean == pytest.approx(
        np.log1p(plots["yield"]).mean(), 0.01
    )


def test_families_that_do_not_differ_get_quotas_only_on_request(project):
    plots, truth = field(seed=1)
    plots["yield"] -= 0.75 * plots["line"].map(truth)
    project.confirm_data(plot_data(plots.rename(columns={"line": "family"}), project.files))
    page, step = finish(project, visit("families"), "Rank families"), {"families_step": "2. Set quotas"}
    assert 0.05 < stored_result(project, project.jobs()[0]).summary.p_value < 0.5
    assert not press(page, page, step).metric
    press(page, labelled(page.toggle, "Set quotas anyway").set_value(True), step)
    assert labelled(page.metric, "Families kept").value == "4 of 40"


def test_train_takes_the_settings_of_the_trials_page(project, tables):
    tables["phenotypes"] = tables["phenotypes"].rename(columns={"location": "rep"})
    project.confirm_data(data_spec(project.files, tables))
    page = visit("trials")
    labelled(page.multiselect, "Covariates").select("height")
    finish(project, page, "Fit trials")
    page = visit("train")
    labelled(page.checkbox, "**GBLUP").check()
    finish(project, labelled(page.checkbox, "**Auto").uncheck().run(), "Start training")
    assert from_json(PredictionSpec, project.jobs()[0].spec).adjustments["yield"].covariates == ("height",)
    assert any("held-out lines included" in caption.value for caption in visit("results").caption)


def test_from_plant_records_to_quotas_individual_blups_and_a_field_list(project, monkeypatch):
    monkeypatch.setattr(plant_records, "ROWS_AT_ONCE", 100)
    plants = DEMOS["sugarcane"].tables()["plants"]
    plants = plants[plants["experiment"] == "E1"]
    numbers = pd.factorize(plants["family"])[0] + 1
    plants = plants.assign(family=[f"{number:03}" for number in numbers])
    project.confirm_data(plot_data(plants.iloc[:, :9], project.files))
    page, step = finish(project, visit("families"), "Rank families"), {"families_step": "2. Set quotas"}
    press(page, labelled(press(page, page, step).selectbox, "Set by").select("Plants in all"), step)
    press(page, labelled(page.number_input, "Plants in all").set_value(21), step)
    assert labelled(page.metric, "Plants to take").value == "21"
    for tab in ("Where to look", "Individual BLUP", "Scoring sheet"):
        assert len(press(page, page, step | {"quotas_tab": tab}).dataframe[0].value)

    step = {"families_step": "3. Pick plants"}
    without_zeros = plants.assign(family=numbers)
    content = without_zeros[[*plants.columns[:6], *CANE_TRAITS, "decision"]].to_csv(index=False).encode()
    press(page, press(page, page, step).file_uploader[0].upload("plants.csv", content, "text/csv"), step)
    assert labelled(page.metric, "Undecided").value == f"{(plants['decision'] == '').sum():,}"
    assert project.draft("plants", PlantFiles).files[0].file.name == "plants.csv"
    press(page, labelled(page.selectbox, "Show these").select(100), step)
    assert list(page.dataframe[0].value["plant"]) == list(plants["plant"].iloc[100:200].astype(str))
    labelled(press(page, page, step | {"picking_part": "Selector"}).number_input, "Most steps").set_value(10)
    assert "Neural network" in set(
        finish(project, page, "Train selector", **step, picking_part="Selector").dataframe[0].value["title"]
    )
    press(page, page, step | {"picking_part": "Field list"})
    assert sum(int(labelled(page.metric, label).value) for label in ("Plants picked", "Places left")) == 21
    listed = page.dataframe[-1].value["family"]
    assert len(listed) and set(listed) <= set(plants["family"])


def test_words_for_decisions_and_roles_are_set_once_and_kept_for_the_next_file(project):
    project.confirm_data(plot_data(field()[0].rename(columns={"line": "family"}), project.files))
    page, step = visit("families"), {"families_step": "3. Pick plants"}

    def upload(name, text):
        press(page, press(page, page, step).file_uploader[0].upload(name, text.encode(), "text/csv"), step)

    def choose(label, option):
        labelled(page.selectbox, label).select(option)
        page.session_state["families step"] = step["families_step"]
        page.run()

    def counts():
        return [labelled(page.metric, label).value for label in ("Selected", "Discarded", "Undecided")]

    upload("first.csv", "id,height,voto\na,2,bom\nb,3,Bom\nc,4,ruim\nd,5,\n")
    choose("Decision", 3)
    assert "is not a clear decision" in page.error[0].value
    choose("` bom ` in 2 rows", "select")
    choose("` ruim ` in 1 row", "discard")
    assert counts() == ["2", "1", "1"]
    upload("next.csv", "id,voto,height\ne,RUIM,2\nf,ruim,3\ng,bom,4\n")
    assert counts() == ["1", "2", "0"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [((0, 0), (1, 0), True), ((1, 0), (1, 1), False), ((0, 1), (0, 0), None), ((0, 0), (1, 1), None)],
)
def test_the_newer_tick_wins(before, after, expected):
    boxes = [pd.DataFrame([ticks, (1, 0)], ["changed", "same"], dtype=bool) for ticks in (before, after)]
    assert ticks_made(*boxes) == {"changed": expected}
