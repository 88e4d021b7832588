"""A meeting on the page: from the shortlist's button to its minutes, its crosses and its dropped lines."""

import pytest

from gs_core.features.advancement import stages_of, standing_records
from gs_core.features.crosses import CrossesSpec
from gs_core.store.access import VIEWER
from gs_core.store.meetings import open_meetings
from gs_core.store.shortlists import shortlists_of
from pages.common import visitor
from pages.home.standing import standing
from tests.meetings import PLOTS, confirm, facts, listed, recorded, started, stored_programme  # noqa: F401
from tests.pages.driver import edit_cell, every_tab, labelled, visit


@pytest.fixture
def project(listed):  # noqa: F811
    return listed


def marks(project):
    (meeting,) = open_meetings(project, facts(project)).values()
    return meeting.decisions


def test_a_meeting_starts_in_one_click_takes_marks_from_two_editors_and_hands_its_parents_to_crosses(project):
    labelled(visit("shortlists").button, "Hold a meeting").click().run()
    assert standing(project).action == "Finish the meeting" and len(shortlists_of(project)[0].versions()) == 1
    first, second = visit("advancement"), visit("advancement")
    proposed = marks(project)
    labelled(first.button, "Drop").click().run()
    assert {decision.action for decision in marks(project)} == {"drop"}
    labelled(first.button, "Undo").click().run()
    assert marks(project) == proposed
    labelled(first.number_input, "To rank").set_value(2).run()
    labelled(first.button, "Parent").click().run()
    edit_cell(second, second.dataframe[-1], 6, "Decision", "repeat")
    assert [(own.action, own.is_parent) for own in marks(project)[1:7:5]] == [("advance", True), ("repeat", False)]

    assert "has just changed" in labelled(first.button, "Record").click().run().error[0].value
    n_dropped = len(marks(project)) - 6
    parents = tuple(decision.line for decision in marks(project)[:2])
    labelled(first.button, f"Record: advance 5, repeat 1, drop {n_dropped}, use 2 as parents").click().run()
    assert list(facts(project).statuses.values()).count("dropped") == n_dropped
    assert standing(project).action == "Open the minutes"
    labelled(first.button, "Plan crosses").click().run()
    assert project.draft("crosses", CrossesSpec).parents == parents
    page = visit("shortlists")
    assert "Version 1 has the list as the meeting saw it" in page.info[0].value
    assert labelled(page.button, "Open the meeting")


def test_stages_are_renamed_under_an_open_meeting(project):
    started(project)
    page = visit("advancement")
    labelled(page.text_input, "Stages").set_value("PYT; AYT, Elite")
    labelled(page.button, "Save stages").click().run()
    assert stages_of(facts(project)) == ("PYT", "AYT", "Elite")
    assert set(page.dataframe[-1].value["Stage"]) == {"Untested", "PYT", "AYT"}


def test_a_viewer_reads_every_tab_and_an_editor_can_withdraw(project, monkeypatch):
    recorded(project, started(project))
    confirm(project, PLOTS)
    project.access.share({"viewer@example.org": VIEWER})
    with monkeypatch.context() as patch:
        patch.setattr(visitor, "actor", lambda: "viewer@example.org")
        for page in every_tab("advancement"):
            assert page.dataframe and not page.error and all(button.disabled for button in page.button)
    page = labelled(visit("advancement").button, "Withdraw the decisions").click().run()
    assert "withdrawn" in page.warning[0].value and not standing_records(facts(project)) and not facts(project).statuses


def test_dropped_lines_that_stand_in_a_later_undated_trial_can_be_taken_back(project):
    recorded(project, started(project))
    confirm(project, PLOTS.assign(year=PLOTS["year"].where(PLOTS["year"] < 2023).astype("Int64")))
    dropped = set(facts(project).statuses)
    labelled(visit("shortlists").button, "Make them candidates again").click().run()
    assert set(facts(project).statuses) == dropped - set(PLOTS.query("year == 2023")["line"]) != dropped
