"""What the trials feature proposes, and its typed result."""

import json

import pytest

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import Facts, FilesInMemory, load_dataset
from gs_core.features.trials import (
    Adjustment,
    CombinedSummary,
    TrialsResult,
    TrialsSpec,
    adjustments_by_trait,
    describe_changes,
    propose_adjustment,
    propose_trait,
    run,
    unit_conversion,
)
from tests.fields import field, plot_data, trials_of
from tests.refusals import said


def test_the_last_choices_are_proposed_as_far_as_the_data_allow():
    files = FilesInMemory()
    plots = field()[0].drop(columns=["row", "col"])
    data = plot_data(plots.assign(height=plots["yield"] * 2), files)
    phenotypes = load_dataset(data, files).phenotypes
    last = Adjustment("splines", covariates=("stand", "yield"), factor=2)
    newest_first = [
        TrialsSpec(data, "oil"),
        TrialsSpec(data, "height", last),
        TrialsSpec(data, "yield"),
        TrialsSpec(data, "height"),
    ]
    earlier = adjustments_by_trait(newest_first, Facts([], 1, None))
    assert list(earlier) == ["yield", "height", "oil"]
    assert propose_trait(phenotypes, earlier) == "height"
    assert propose_trait(phenotypes, {}) == "yield"
    assert propose_adjustment(phenotypes, "height", earlier) == Adjustment("none", covariates=("yield",), factor=2)


def test_only_a_plots_weight_is_divided_by_its_area():
    assert unit_conversion("kg a plot to t/ha", 4) == (2.5, "t/ha")
    assert unit_conversion("kg/ha to t/ha", 4) == (0.001, "t/ha")


def test_outliers_and_records_searched_for_are_reviewed_and_gross_errors_described():
    plots = field()[0]
    plots.loc[3, "yield"] += 9
    plots.loc[7, "yield"] = 9999
    result = trials_of(plots)
    assert result.records_to_review(())["file_row"].tolist() == [5]
    assert set(result.records_to_review((), "l039")["line"]) == {plots.at[3, "line"], "L039"}
    (sentences,) = describe_changes(result.set_aside).values()
    entry = Message("screening.in_trial", name=plots.at[7, "line"], trial="A")
    assert said(sentences, "screening.record_changed", file="plots.csv", row=9, trait="yield", entry=entry, value=9999)


def test_a_combined_fit_is_read_back_as_it_was_written():
    result = trials_of(field(sites=("A", "B", "C"), interaction=0.7)[0])
    summary = TrialsResult.decoded(result.encoded()).summary
    assert summary == result.summary
    assert summary.interaction_ratio == pytest.approx(summary.variances["entry × trial"] / summary.variances["entry"])


def test_an_unknown_heritability_is_written_as_null():
    written = json.loads(trials_of(field(n_reps=1)[0]).encoded().summary_json)
    assert written["heritability"] is None
    assert list(written["trials"]["A"]) == ["random"]


def test_trials_that_cannot_be_combined_keep_their_own_fits(monkeypatch):
    def refuse(blues):
        raise InputError(Message("reml.no_degrees_left"))

    monkeypatch.setattr(run, "fit_across", refuse)
    result = trials_of(field(sites=("A", "B"))[0])
    assert result.entries.empty
    summary = TrialsResult.decoded(result.encoded()).summary
    assert summary == result.summary
    assert not isinstance(summary, CombinedSummary)
    assert list(summary.trials) == ["A", "B"]
