"""The Lines page, the sidebar's search, and which tables open cards."""

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from gs_core.features.data import NamedChecks, load_dataset
from gs_core.features.prediction import ModelChoice, PredictionSpec
from gs_core.features.scoring import ScoringSpec
from gs_core.features.seasons import propose_seasons
from gs_core.store.history import DataHistory
from tests.lines import CHECKS, FILES
from tests.pages.driver import every_tab, labelled, visit
from tests.support import data_spec, finished, stored_result


@pytest.fixture
def programme(project):
    project.confirm_data(data_spec(project.files, FILES))
    return project


def test_without_a_run_a_card_shows_plot_means_and_calls_them_unadjusted(programme):
    page = visit("lines", line="A-1")
    assert len(page.dataframe[0].value) == 4
    assert any("unadjusted" in caption.value for caption in page.caption)
    for line in ("Only marked", "[x]"):
        assert not any(page.error for page in every_tab("lines", line=line))


def test_an_unknown_line_in_the_address_is_named_above_the_list(programme):
    page = visit("lines", line="Nobody", find="b 1")
    assert "Nobody" in page.error[0].value and list(page.dataframe[0].value["Line"]) == ["B-1", "B-10"]


def test_a_card_takes_the_newest_runs_and_says_when_they_are_out_of_date(programme):
    data = programme.data().spec
    history = DataHistory(programme)
    phenotypes = load_dataset(data, programme.files).phenotypes
    finished(programme, propose_seasons(data, phenotypes, ["yield"], history.facts(), {}))
    finished(programme, PredictionSpec(data, ("yield",), (ModelChoice("gblup"),), validation=None))
    ranking = stored_result(programme, programme.runs("prediction")[0]).ranking.set_index("line")
    page = visit("lines", line="Only marked")
    assert not page.warning
    assert page.dataframe[0].value.at[0, "Predicted value"] == pytest.approx(ranking.at["Only marked", "gebv"], 0.01)

    (run,) = programme.runs("prediction")
    twin = FILES["genotypes"].query("line == 'A-1'").assign(line="Twin of A-1")
    candidates = data_spec(programme.files, {"genotypes": twin})
    finished(programme, ScoringSpec(programme.fitted(run), candidates, True, origin=run.id))
    scored = visit("lines", line="Twin of A-1").dataframe[0].value
    assert scored.at[0, "Predicted value"] == pytest.approx(ranking.at["A-1", "gebv"], 0.01)

    history.state(NamedChecks(CHECKS), data)
    warnings = [[warning.value for warning in page.warning] for page in every_tab("lines", line="A-1")]
    assert [sum("out of date" in warning for warning in tab) for tab in warnings] == [2, 1, 1, 0, 0]


def test_a_search_in_the_sidebar_lists_matches_and_opens_the_card_of_a_single_one(programme):
    page = visit("jobs")
    labelled(page.sidebar.text_input, "Find a line").set_value("b").run()
    assert len(page.get("dialog")[0].dataframe[0].value) == 6 and page.session_state["cards opened"] == []
    labelled(page.sidebar.text_input, "Find a line").set_value("b 10").run()
    assert not page.exception and page.session_state["cards opened"] == ["B-10"] and page.get("dialog")


def one_table(table):
    from pages.common.display import numbers_table

    numbers_table(table)


@pytest.mark.parametrize(
    ("columns", "buttons"),
    [
        ({"Line": ["a", "b"], "Family": ["F", "F"]}, ["Line"]),
        ({"female": ["a", ""], "male": ["b", "c"]}, ["female", "male"]),
        ({"Line": ["F1", "F2"], "Family": ["F1", "F2"]}, []),
        ({"Family": ["F"], "Plant": ["1"], "Marker": ["M"], "Trial": ["T"]}, []),
    ],
)
def test_only_columns_of_lines_open_cards(columns, buttons):
    page = AppTest.from_function(one_table, args=(pd.DataFrame(columns),), default_timeout=60).run()
    assert sorted(page.dataframe[0].proto.button_click_widgets) == buttons
