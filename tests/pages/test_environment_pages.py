from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.runtime.job_process import run_job
from pages.common.messages import for_page
from tests.pages.driver import labelled, visit
from tests.pages.test_trial_pages import press
from tests.refusals import said
from tests.support import data_spec, quick, series_tables, stored_result


def test_with_weather_train_adds_a_model_across_environments(project):
    project.confirm_data(data_spec(project.files, series_tables()))
    page = visit("train")
    assert [box.label.strip("*") for box in page.checkbox if box.value] == ["Combined BLUP", "Reaction norm"]
    assert "Cross-attention" in labelled(page.multiselect, "Further models").options
    assert any("**replay**" in caption.value for caption in page.caption)
    labelled(page.checkbox, "**Dual attention").check().run()
    assert any("**new-years**" in caption.value for caption in page.caption)
    labelled(page.selectbox, "Who is held out").select("forward").run()
    labelled(page.toggle, "Predict from past").set_value(True).run()
    labelled(page.button, "Start training").click().run()
    assert from_json(PredictionSpec, project.jobs()[0].spec).validation == Validation("forward", past_weather=True)


def test_results_across_environments_and_a_map_that_weather_did_not_earn(project):
    data = data_spec(project.files, series_tables())
    spec = PredictionSpec(
        data, ("yield",), (quick("cross-attention"),), validation=Validation("forward", past_weather=True)
    )
    run_job(project.workspace.queue, project.launch(spec))
    page = visit("results")
    # The first fold has too few environments for a net, so the net alone has no figure.
    labels = [
        "Predictive ability within environments",
        "Its kernels alone",
        "The same model without weather",
        "Main-effect GBLUP",
    ]
    assert [metric.label for metric in page.metric] == labels
    for tab in ("Chosen environments", "A site next year", "Stability", "Who wins where"):
        assert labelled(press(page, page, {"results_tab": "Environments", "environments_tab": tab}).tabs, tab).children
    for tab in ("Accuracy", "About this run", "Attention"):
        press(page, page, {"results_tab": tab})
    press(page, labelled(page.selectbox, "Rows").select("region"), {"results_tab": "Attention"})
    verdict = stored_result(project, project.jobs()[0]).summary.verdicts[0].weather.verdict
    assert said(verdict, "verdict.weather_did_not_help")
    assert verdict.worded("page") in labelled(page.tabs, "Attention").warning[0].value


def test_one_column_chosen_for_two_roles_is_refused(project):
    project.confirm_data(data_spec(project.files, series_tables()))
    page = visit("data")
    latitude = labelled(page.selectbox, "Latitude")
    labelled(page.selectbox, "Longitude").set_value(latitude.value).run()
    refusal = for_page(Message("roles.column_twice", columns=["latitude"]))
    assert [error.value for error in page.error] == [refusal]
