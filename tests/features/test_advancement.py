"""Meetings: what they propose, what they do to a project, their files, and how their decisions turned out."""

import io
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.features import advancement
from gs_core.features.advancement.report import Minutes, html_minutes, minutes_workbook
from gs_core.features.data import LineStatus, Source, Stages
from gs_core.features.shortlists import Column, starting_from
from gs_core.features.trials import TrialsSpec
from gs_core.store import meetings
from gs_core.store.access import VIEWER
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, shortlists_of
from gs_core.store.transfer import export_project, import_project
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
from tests.refusals import refused, said
from tests.seasons import state
from tests.support import data_spec, finished, library_of
from tests.years import CHECKS

RETESTED = sorted(set(PLOTS.query("year == 2023")["line"]) & set(PLOTS.query("year == 2022")["line"]) - set(CHECKS))


@pytest.fixture
def project(listed):  # noqa: F811
    return listed


def evidence(project, meeting):
    return meetings.evidence_of(project, meeting.id)[1].result()


def lines_of(meeting):
    return [decision.line for decision in meeting.decisions]


def second_meeting(project):
    shortlist = shortlists_of(project)[0]
    shortlist.save_version(shortlist.result(), "")
    return started(project)


def test_a_meeting_proposes_the_lists_choice_at_stages_by_years_and_changes_nothing_until_it_is_recorded(project):
    meeting = started(project)
    shortlist = evidence(project, meeting)
    years = UP_TO_2022.groupby("line")["year"].nunique()
    assert lines_of(meeting) == shortlist.entries.loc[shortlist.is_candidate, "entry"].tolist()
    for decision in meeting.decisions:
        assert decision.action == ("advance" if decision.line in shortlist.selected_entries else "drop")
        assert decision.stage == (f"T{years[decision.line]}" if decision.line in years else "Untested")
    assert (meeting.title, facts(project).statuses) == ("List, 2022", {})


def test_decisions_give_statuses_stages_and_the_entry_list(project):
    state(project, Stages(("PYT", "AYT")))
    meeting = started(project)
    a, b, c, d, e, f, *rest = lines_of(meeting)
    marks = {
        a: {"stage": "AYT", "action": "advance"},
        b: {"stage": "PYT", "action": "advance", "is_parent": True, "note": "fine"},
        c: {"stage": "PYT", "action": "repeat"},
        d: {"action": "drop", "is_parent": True},
        e: {"action": ""},
        f: {"stage": "Untested", "action": "advance"},
    }
    meeting = recorded(project, meeting, marks).meeting
    assert facts(project).statuses == dict.fromkeys([a, b, d], "kept") | dict.fromkeys(rest, "dropped")
    entries = advancement.entry_list(meeting, evidence(project, meeting), facts(project))
    assert entries[["line", "type", "stage"]].values.tolist()[2:] == [
        [c, "candidate", "PYT"],
        [f, "candidate", "PYT"],
        [b, "candidate", "AYT"],
    ]
    assert sorted(entries.loc[entries["type"] == "check", "line"]) == CHECKS
    table = advancement.decision_table(facts(project)).set_index("line")
    assert table.loc[[a, b, c, d], "decision"].tolist() == ["release", "advance", "repeat", "parent"]
    assert e not in table.index and table.at[a, "to_stage"] == "Released"
    assert advancement.decisions_on(b, facts(project))[["parent", "note"]].values.tolist() == [[True, "fine"]]


def test_an_amendment_or_withdrawal_undoes_only_what_the_meeting_did(project):
    meeting = started(project)
    best, *_, collected, by_hand, reprieved = lines_of(meeting)
    state(project, LineStatus((best, collected), "kept"))
    recorded(project, meeting)
    assert [facts(project).statuses[line] for line in (best, collected)] == ["kept", "dropped"]
    state(project, LineStatus((by_hand,), "kept"))
    meetings.amend_meeting(project, meeting.id)
    record = recorded(project, meeting, {reprieved: {"action": "repeat"}})
    assert record.meeting.statuses == {reprieved: None} and facts(project).statuses[by_hand] == "kept"
    assert reprieved in advancement.history(record)["What"].iloc[-1]
    meetings.withdraw_meeting(project, record)
    assert facts(project).statuses == dict.fromkeys([best, collected, by_hand], "kept")
    assert advancement.decision_table(facts(project)).empty


def test_a_later_meeting_outranks_the_amendment_of_an_earlier_one_and_never_advances_twice_in_a_season(project):
    first = recorded(project, started(project)).meeting
    best = first.decisions[0]
    second = second_meeting(project)
    assert second.decisions[0] == best
    second = recorded(project, second, {best.line: {"is_parent": True}})
    meetings.amend_meeting(project, first.id)
    recorded(project, first, {best.line: {"action": "drop"}})
    assert facts(project).statuses[best.line] == "kept"
    meetings.withdraw_meeting(project, second)
    assert facts(project).statuses[best.line] == "dropped"


def test_a_second_meeting_of_a_season_proposes_to_drop_no_entry_of_the_first_but_may_overrule_it(project):
    meeting = started(project)
    sixth = lines_of(meeting)[5]
    first = recorded(project, meeting, {sixth: {"action": "repeat"}}).meeting
    second = second_meeting(project)
    assert [decision.action for decision in second.decisions if decision.line == sixth] == [""]
    assert sixth in set(advancement.entry_list(first, evidence(project, first), facts(project))["line"])
    recorded(project, second, {sixth: {"action": "drop"}})
    assert sixth not in set(advancement.entry_list(first, evidence(project, first), facts(project))["line"])


def test_trials_without_years_checks_or_markers_can_have_a_meeting_and_outcomes(project):
    plots = PLOTS.query("year >= 2022").assign(
        location=lambda rows: rows["location"] + (rows["year"] - 2022).astype(str)
    )
    plots = plots.drop(columns=["year", "entry_type", "family"])
    project.confirm_data(data := data_spec(project.files, {"phenotypes": plots[plots["location"].str.endswith("0")]}))
    run = finished(project, TrialsSpec(data, "yield"))
    create_shortlist(project, "Bare", starting_from(Column("", run.id, ""), library_of(project)))
    record = recorded(project, second_meeting(project))
    minutes = Minutes(record, evidence(project, record.meeting), facts(project), "p", "Bare, version 1")
    assert b"Advanced (20)" in html_minutes(minutes) and minutes_workbook(minutes)
    project.confirm_data(data_spec(project.files, {"phenotypes": plots}))
    lines = outcomes(project, record)[advancement.UNDATED].traits["yield"].lines
    assert set(lines["line"]) == {*RETESTED, *CHECKS} and (lines["trials"] == 2).all()


def test_next_years_stage_follows_the_decision_through_new_names_of_lines_and_stages(project):
    meeting = started(project)
    best = RETESTED[0]
    unplanted, parent, *_ = (line for line in lines_of(meeting) if line not in set(PLOTS.query("year == 2023")["line"]))
    marks = {line: {"action": "drop"} for line in lines_of(meeting)}
    marks |= {line: {"action": "advance", "stage": "T2"} for line in (best, unplanted)}
    recorded(project, meeting, marks | {parent: {"action": "drop", "stage": "T1", "is_parent": True}})
    confirm(project, PLOTS.replace({best: "Ada"}), GENOTYPES.replace({best: "Ada"}))
    state(project, Stages(("a", "b", "c")))
    shortlists_of(project)[0].edit(lambda spec: replace(spec, rules=replace(spec.rules, size=100)))
    later = second_meeting(project)
    rows = advancement.sheet(later, evidence(project, later), facts(project)).set_index("Line")
    assert rows.loc[[best, unplanted, parent], "Stage"].tolist() == ["c", "b", "a"]
    assert rows.at[best, "Earlier decisions"] == "2022: advance T2 → T3"
    assert rows.at[best, "Decision"] == "repeat" and rows.at[parent, "Decision"] == ""


def test_two_editors_lose_no_mark_and_record_only_what_they_saw(project):
    seen = started(project)
    first, second, *_ = lines_of(seen)
    for line in (first, second):
        meetings.edit_meeting(project, seen.id, partial(advancement.with_marks, marks={line: {"note": line}}))
    with refused("meeting.changed_elsewhere"):
        meetings.record_meeting(project, seen)
    assert [decision.note for decision in recorded(project, seen).meeting.decisions[:2]] == [first, second]
    with refused("meeting.closed_elsewhere"):
        meetings.record_meeting(project, seen)


def test_a_viewer_cannot_start_a_meeting_and_a_list_of_families_has_none(project):
    shortlist = shortlists_of(project)[0].latest_version().result()
    families = replace(shortlist, summary=replace(shortlist.summary, unit="family"))
    with refused("meeting.only_lines"):
        advancement.propose_meeting("id", "n", families, None, facts(project))
    project.access.share({"viewer@example.org": VIEWER})
    with pytest.raises(InputError):
        started(Workspace(actor="viewer@example.org").find(project.id))
    assert meetings.open_meetings(project, facts(project)) == {}


@pytest.mark.parametrize(("text", "fault"), [(" ,", "wrong_size"), ("T1, t1", "twice"), ("T1; released", "reserved")])
def test_stages_that_cannot_serve_are_refused(text, fault):
    with refused(f"stages.{fault}"):
        advancement.stages_in(text)


@pytest.mark.parametrize(("text", "found"), [("a1", [0, 1]), ("A1 b2", [0, 3]), ("Red Star; a1", [0, 2]), ("x", [])])
def test_a_search_takes_part_of_a_name_or_a_pasted_list(text, found):
    is_found = advancement.lines_named(text, pd.Series(["A1", "A10", "Red Star", "B2"]))
    assert list(is_found.index[is_found]) == found


def test_the_minutes_keep_text_as_text_and_outlast_the_list_and_an_export(project):
    meeting = started(project)
    recorded(project, meeting, {lines_of(meeting)[0]: {"note": "=1+1 <b>tall</b>"}})
    shortlists_of(project)[0].delete()
    export_project(project, packed := io.BytesIO(), genotypes=False)
    copy = import_project(project.workspace, Source("p.zip", packed.getvalue()))
    (record,) = advancement.standing_records(facts(copy))
    minutes = Minutes(record, evidence(copy, record.meeting), facts(copy), "p", "List, version 1")
    page = html_minutes(minutes).decode()
    assert "&lt;b&gt;tall" in page and "Advanced (5)" in page and "default-src 'none'" in page
    sheets = pd.read_excel(io.BytesIO(minutes_workbook(minutes)), sheet_name=None, engine="calamine")
    assert sheets["Decisions"].at[0, "Note"] == "=1+1 <b>tall</b>" and len(sheets["Entry list"]) == 7


def with_seven_advanced(project):
    """Advance seven of the lines that were retested in 2023 and one that was not, and drop all others."""
    meeting = started(project)
    absent = next(line for line in lines_of(meeting) if line not in set(PLOTS.query("year == 2023")["line"]))
    marks = {line: {"action": "advance" if line in [*RETESTED[:7], absent] else "drop"} for line in lines_of(meeting)}
    return recorded(project, meeting, marks), absent


def outcomes(project, record):
    library = library_of(project)
    now = library.dataset(library.data).phenotypes
    years = advancement.later_years(record, now, library.facts)
    shortlist = evidence(project, record.meeting)
    return {year: advancement.outcomes_of(record, shortlist, year, now, library) for year in years}


def test_outcomes_are_the_new_years_means_over_the_checks_whatever_the_files_now_call_things(project):
    record, absent = with_seven_advanced(project)
    renamed = {RETESTED[0]: "Ada", "A": "Arlington"}
    plots = PLOTS.assign(**{"yield": PLOTS["yield"] * 1000}).rename(columns={"yield": "Grain"})
    confirm(project, plots.replace(renamed), GENOTYPES.replace(renamed))
    ((year, found),) = outcomes(project, record).items()

    means = PLOTS.query("year == 2023").groupby("line")["yield"].mean()
    means = (means - means[CHECKS].mean()).rename(renamed)
    values = evidence(project, record.meeting).entries.set_index("entry")["value of yield"]
    values = (values - values[CHECKS].mean()).rename(renamed)
    lines = found.traits["yield"].lines.set_index("line")
    assert lines["result"].to_numpy() == pytest.approx(means[lines.index])
    assert lines["expected"].to_numpy() == pytest.approx(values[lines.index])
    advanced = found.traits["yield"].kinds.set_index("decision").loc["advance"]
    assert (advanced["decided"], advanced["retested"]) == (8, 7)
    assert advanced["result"] == pytest.approx(means[["Ada", *RETESTED[1:7]]].mean())
    # The plots' error has a standard deviation of 2, and each line has two plots.
    assert advanced["standard_error"] == pytest.approx((2 / 7 + 2 / 2) ** 0.5, rel=0.25)
    assert (year, found.not_planted) == (2023, (absent,)) and set(RETESTED[7:]) <= set(found.dropped_but_planted)


def test_corrected_and_older_records_are_no_outcomes(project):
    record, _ = with_seven_advanced(project)
    older = PLOTS.query("year == 2023").assign(year=2015)
    confirm(project, pd.concat([UP_TO_2022.replace({"A": "Arlington"}), older]))
    assert outcomes(project, record) == {}


def test_one_unreplicated_trial_without_checks_supports_no_claim(project):
    record, _ = with_seven_advanced(project)
    confirm(project, pd.concat([UP_TO_2022, PLOTS.query("year == 2023 and location == 'A' and line in @RETESTED")]))
    found = outcomes(project, record)[2023].traits["yield"]
    assert found.checks == () and found.lines["result"].mean() == pytest.approx(0)
    assert said(found.cautions, "outcome.no_errors") and not said(found.findings, "outcome.interval")


@pytest.mark.parametrize(("lower_is_better", "verdict"), [(False, "outcome.better"), (True, "outcome.worse")])
def test_a_clear_difference_is_judged_by_the_traits_direction(project, lower_is_better, verdict):
    record, _ = with_seven_advanced(project)
    is_raised = PLOTS["line"].isin(RETESTED[:7]) & (PLOTS["year"] == 2023)
    confirm(project, PLOTS.assign(**{"yield": PLOTS["yield"] + 15 * is_raised}))
    shortlist = evidence(project, record.meeting)
    shortlist = replace(shortlist, gains=shortlist.gains.assign(lower_is_better=lower_is_better))
    library = library_of(project)
    found = advancement.outcomes_of(record, shortlist, 2023, library.dataset(library.data).phenotypes, library)
    assert len(said(found.traits["yield"].findings, verdict)) == 2


def test_a_drop_lapses_when_the_line_is_planted_in_a_later_year_unless_it_is_dropped_again(project):
    with_seven_advanced(project)
    dropped = set(facts(project).statuses)
    confirm(project, PLOTS)
    assert set(facts(project).statuses) == dropped - set(PLOTS.query("year == 2023")["line"]) != dropped
    state(project, LineStatus((RETESTED[-1],), "dropped"))
    assert facts(project).statuses[RETESTED[-1]] == "dropped"
