"""Meetings and their outcomes when records are mistyped, left out, planted early, uncalled or renamed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features import advancement
from gs_core.features.data import TrialsLeftOut, deriving
from gs_core.features.shortlists import Column, Requirement, realised_gains, starting_from
from gs_core.features.trials import Adjustment, TrialsSpec
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.features.test_advancement import RETESTED, evidence, lines_of, second_meeting, with_seven_advanced
from tests.meetings import (  # noqa: F401
    GENOTYPES,
    PLOTS,
    UP_TO_2022,
    confirm,
    facts,
    listed,
    recorded,
    started,
    stored_programme,
)
from tests.pages.driver import visit
from tests.refusals import said
from tests.seasons import state
from tests.support import data_spec, finished, library_of

IS_NEW = PLOTS["year"] == 2023
SLIP = IS_NEW & (PLOTS["line"] == RETESTED[0]) & (PLOTS["location"] == "A")


@pytest.fixture
def project(listed):  # noqa: F811
    return listed


def present(project):
    return library_of(project).dataset(DataHistory(project).present().data.records_only).phenotypes


def outcomes(project, record):
    shortlist = evidence(project, record.meeting)
    return advancement.outcomes_of(record, shortlist, 2023, present(project), library_of(project))


def results(found):
    return found.traits["yield"].lines.set_index("line")["result"].to_dict()


def with_yield(where, values):
    return PLOTS.assign(**{"yield": PLOTS["yield"].mask(where, values)})


def list_of_trials(project, trait="yield"):
    run = finished(project, TrialsSpec(DataHistory(project).present().data, trait))
    return create_shortlist(project, "Trials", starting_from(Column("", run.id, ""), library_of(project)))


def test_slips_and_other_units_in_the_new_year_change_no_result_and_are_noted(project):
    record, _ = with_seven_advanced(project)
    confirm(project, with_yield(SLIP, np.nan))
    without_the_plot = outcomes(project, record)
    assert without_the_plot.notes == ()
    confirm(project, with_yield(SLIP, 999))
    found = outcomes(project, record)
    assert results(found) == pytest.approx(results(without_the_plot)) and said(found.notes, "screening.set_aside")
    shortlist = evidence(project, record.meeting)
    assert realised_gains(shortlist, present(project), library_of(project)).notes == found.notes

    plots = present(project).plots
    project.save_draft("kept records", Adjustment(kept=tuple(plots.index[present(project).values["yield"] == 999])))
    assert results(outcomes(project, record))[RETESTED[0]] > 400


def test_new_trials_in_other_units_take_the_runs_even_if_they_outnumber_its_trials(project):
    first = PLOTS.query("year == 2022")
    third = PLOTS.query("year == 2023 and location == 'A'").assign(location="C", height=np.nan)
    third["yield"] += np.random.default_rng(1).normal(0, 2, len(third))
    new = pd.concat([PLOTS[IS_NEW], third], ignore_index=True)
    confirm(project, first)
    list_of_trials(project)
    record = recorded(project, second_meeting(project))
    confirm(project, pd.concat([first, new]))
    clean = results(outcomes(project, record))
    confirm(project, pd.concat([first, new.assign(**{"yield": new["yield"] * 1000})]))
    found = outcomes(project, record)
    assert results(found) == pytest.approx(clean)
    assert [(note.arguments["factor"], note.arguments["count"]) for note in found.notes] == [(0.001, len(new))]


def test_a_year_that_is_left_out_was_grown_and_is_not_new_when_it_is_put_back(project):
    usual = started(project)
    trials = ("A / 2022", "B / 2022")
    state(project, TrialsLeftOut(trials, None, "drought"))
    meeting = second_meeting(project)
    assert meeting.season == 2022 and set(meeting.decisions) == set(usual.decisions)
    shortlist = list_of_trials(project).result()
    state(project, TrialsLeftOut(trials, None, put_back=True))
    assert realised_gains(shortlist, present(project), library_of(project)).gains.empty


def test_drops_hold_for_plots_that_were_planted_before_the_meeting(project):
    confirm(project, PLOTS.assign(**{trait: PLOTS[trait].mask(IS_NEW) for trait in ("yield", "height")}))
    meeting = recorded(project, started(project)).meeting
    dropped = {decision.line for decision in meeting.decisions if decision.action == "drop"}
    assert set(facts(project).statuses) == dropped and dropped & set(RETESTED)
    confirm(project, PLOTS)
    assert set(facts(project).statuses) == dropped


def test_an_untested_trait_has_its_true_reason(project):
    state(project, deriving("ratio", "yield / height", present(project), facts(project)))
    list_of_trials(project, "ratio")
    record = recorded(project, second_meeting(project))
    confirm(project, PLOTS)
    assert list(outcomes(project, record).traits) == ["ratio"]
    state(project, TrialsLeftOut(("A / 2023", "B / 2023"), "height", "hail"))
    assert [note.id for note in outcomes(project, record).notes] == ["new_records.left_out"]
    state(project, deriving("ratio", "height / yield", present(project), facts(project)))
    assert [note.id for note in outcomes(project, record).notes] == ["new_records.derived_changed"]


def test_a_line_without_a_call_is_left_undecided(project):
    uncalled, lacking, *others = lines_of(started(project))
    genes = pd.DataFrame({"line": [lacking, *others], "Lr34": ["-", *"+" * len(others)]})
    tables = {"genotypes": GENOTYPES, "phenotypes": UP_TO_2022, "known_genes": genes}
    project.confirm_data(data_spec(project.files, tables))
    shortlists_of(project)[0].edit(lambda spec: spec.with_requirement(Requirement.of_gene("Lr34", 1)))
    actions = {decision.line: decision.action for decision in second_meeting(project).decisions}
    assert (actions[uncalled], actions[lacking]) == ("", "drop")


def test_a_renamed_line_without_plots_is_named_until_an_alias_restores_its_decision(project):
    line = next(own.line for own in started(project).decisions if own.stage == "Untested" and own.action == "drop")
    record = recorded(project, started(project))
    confirm(project, UP_TO_2022, GENOTYPES.replace({line: "Ada"}))
    assert advancement.lost_lines(record, facts(project), library_of(project).dataset) == [line]
    assert "no longer in any file" in visit("advancement").warning[0].value
    project.confirm_data(replace(project.data().spec, aliases={line: "Ada"}))
    assert advancement.lost_lines(record, facts(project), library_of(project).dataset) == []
    assert facts(project).statuses["Ada"] == "dropped"


def test_without_checks_or_dropped_lines_the_retested_lines_are_compared_among_themselves(project):
    record = recorded(project, started(project), {line: {"action": "advance"} for line in RETESTED})
    new = PLOTS[IS_NEW & PLOTS["line"].isin(RETESTED)]
    confirm(project, pd.concat([UP_TO_2022, new]))
    (finding,) = outcomes(project, record).traits["yield"].findings
    _, extremes, correlation = finding.arguments["sentences"]
    means = new.groupby("line")["yield"].mean()
    values = evidence(project, record.meeting).entries.set_index("entry")["value of yield"]
    assert extremes.arguments["highest"] == means.idxmax() and means.idxmin() in str(finding)
    assert correlation.arguments["r"] == pytest.approx(means.corr(values))
