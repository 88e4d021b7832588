"""Results names a trait's unit in its verdict and on every tab, where the project knows it."""

import json

import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.features.prediction import Adjustment, PredictionSpec, Validation, verdict_in_unit
from gs_core.methods.validation.verdict import verdict
from tests.pages.driver import every_tab, visit
from tests.support import data_spec, finished, quick, series_tables, small_files, small_hybrids

TRAIT = "yield_t_ha"


def train(project, tables, model, trait=TRAIT, **choices):
    tables = tables | {"phenotypes": tables["phenotypes"].rename(columns={"yield": trait})}
    project.confirm_data(data := data_spec(project.files, tables))
    finished(project, PredictionSpec(data, (trait,), (quick(model),), **choices))


def labels_in_unit():
    """The headings, metrics and axis titles on all tabs that end in the unit, without it."""
    labels = set()
    for page in every_tab("results"):
        for table in page.dataframe:
            labels.update(column.get("label") or "" for column in json.loads(table.proto.columns or "{}").values())
            labels.update(map(str, table.value.iloc[:, 0]))
        for chart in page.get("plotly_chart"):
            layout = json.loads(chart.proto.spec)["layout"]
            labels.update(layout[axis].get("title", {}).get("text", "") for axis in ("xaxis", "yaxis"))
    return {label.removesuffix(" (t/ha)") for label in labels if label.endswith(" (t/ha)")}


def test_the_verdict_and_the_tabs_name_the_unit_of_a_heading(project):
    train(project, small_files(), "rrblup", validation=Validation(n_folds=2))
    sentence = visit("results").info[0].value
    assert "t/ha" in sentence and "unit" not in sentence
    assert labels_in_unit() == {
        "GEBV",
        "Observed",
        "RMSE",
        "MAE",
        "Gain of the top 10%",
        "Predicted while held out, from the family's mean",
        f"Observed {TRAIT}, from the family's mean",
        f"GEBV for {TRAIT}",
        "Effect of one more copy",
        "Mean",
    }


@pytest.mark.parametrize(
    ("tables", "model", "labels"),
    [
        (small_hybrids, "hybrid", {"GCA", "GCA of mother", "GCA of father", "SCA"}),
        (series_tables, "reaction-norm", {"Mean over seasons", "Spread (SD)", "Lead", f"Mean {TRAIT}, predicted"}),
    ],
)
def test_the_tabs_of_special_models_name_the_unit(project, tables, model, labels):
    train(project, tables(), model)
    assert labels <= labels_in_unit()


@pytest.mark.parametrize(
    ("tables", "model", "title"),
    [
        (small_files, "gblup", "Variance: residual (t/ha)²"),
        (series_tables, "reaction-norm", "Share of the variance within an environment: residual"),
    ],
)
def test_a_variance_says_what_scale_it_is_on(project, tables, model, title):
    train(project, tables(), model)
    assert title in list(visit("results", tab="About this run").dataframe[0].value["Item"])


def test_values_on_a_transformed_scale_have_no_unit(project):
    adjustments = {TRAIT: Adjustment(transformation="sqrt")}
    train(project, small_files(), "gblup", adjustments=adjustments, validation=Validation(n_folds=2))
    assert "on the scale of the square root" in visit("results").info[0].value
    assert labels_in_unit() == set()


@pytest.mark.parametrize(("gain", "words"), [(0.5, "0.5 t/ha better"), (-0.5, "0.5 t/ha worse")])
def test_a_unit_follows_the_gain_in_place_of_the_words_for_an_unknown_one(gain, words):
    metrics = pd.DataFrame({"scope": "pooled", "metric": ["r", "top10_gain"], "value": [0.6, gain], "low": 0.4})
    stored = Message("verdict.sentences", sentences=[verdict(metrics, "GBLUP")])
    assert str(verdict_in_unit(stored, "")).endswith(", in the trait's unit.")
    expected = str(stored).replace(words.replace(" t/ha", ""), words).replace(", in the trait's unit", "")
    assert str(verdict_in_unit(stored, "t/ha")) == expected and words in expected
