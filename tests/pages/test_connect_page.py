"""The Connect page against mocks: who may reach which server, fetching, refreshing, and sending lists."""

import io

import pytest
import streamlit as st

from gs_core.ingest.source import Source
from gs_core.store.access import VIEWER
from gs_core.store.shortlists import create_shortlist
from gs_core.store.transfer import export_project, import_project
from pages.common import visitor
from tests.fetching import files_with, with_another_season
from tests.meetings import listed, recorded, started, stored_programme  # noqa: F401
from tests.mock_brapi import PASSWORD, TOKEN, USER, Bms, Breedbase, Gigwa, Specification, trial_tables
from tests.mock_server import Response
from tests.pages.driver import every_tab, labelled, visit
from tests.support import run_queued, shortlist_spec, worked_out

TABLES = trial_tables()


def click(page, label):
    assert not labelled(page.button, label).click().run().exception
    return page


def connected(mock, page=None, password=PASSWORD, token=""):
    page = page or visit("connect")
    for label, text in {"Address": mock.base, "User": USER, "Password": password, "Or a token": token}.items():
        labelled(page.text_input, label).set_value(text)
    labelled(page.selectbox, "Kind").set_value(mock.kind)
    return click(page, "Connect")


def fetch(project, page, label="Fetch"):
    click(page, label)
    assert labelled(page.button, label).disabled
    run_queued(project)
    assert not page.run().exception and not page.error
    return page


def texts(elements):
    return " ".join(element.value for element in elements)


def test_studies_are_fetched_accepted_and_refreshed(project, home):
    with Bms(TABLES) as mock:
        page = connected(mock)
        labelled(page.selectbox, "Trial").set_value("t1").run()
        click(fetch(project, click(page, "Choose all 2")), "Accept as a new version")
        assert "Version 1 of the data has all" in texts(page.success)
        assert "Version 1 of the data has all" in texts(fetch(project, page, "Refresh").success)
        mock.hold(with_another_season(TABLES))
        page = connected(mock)
        assert labelled(page.multiselect, "Studies").value == ["11", "12"]
        labelled(page.multiselect, "Studies").select("14").run()
        fetch(project, page)
        assert "Changes since version 1" in texts(page.subheader) and project.data().number == 1
        assert any(61.25 in table.value.to_numpy() for table in page.dataframe)
        click(page, "Accept as a new version")
        assert mock.writes == []
    assert project.data().number == 2 and len(project.data().spec.phenotypes) == 1
    assert files_with(PASSWORD, home) == files_with(TOKEN, home) == []
    assert not any(page.error for page in every_tab("connect"))


def test_genotypes_alone_join_the_data_and_leave_the_studies_chosen(project):
    with Specification(TABLES) as mock, Gigwa(TABLES) as gigwa:
        page = connected(mock, token=TOKEN)
        click(fetch(project, click(page, "Choose all")), "Accept as a new version")
        labelled(page.multiselect, "Studies").set_value([]).run()
        labelled(page.toggle, "Fetch genotypes").set_value(True).run()
        labelled(page.multiselect, "Genotypes").select(mock.variant_set).run()
        click(fetch(project, page), "Accept as a new version")
        assert labelled(connected(mock, token=TOKEN).multiselect, "Studies").value == list(mock.study_ids)
        assert [len(getattr(project.data().spec, kind)) for kind in ("genotypes", "phenotypes")] == [1, 1]
        export_project(project, content := io.BytesIO(), genotypes=False)
        copy = import_project(project.workspace, Source("p.zip", content.getvalue()))
        assert not any(page.error for page in every_tab("connect", project=copy.id))

        other = project.workspace.create("Markers only")
        page = connected(gigwa, visit("connect", project=other.id))
        labelled(page.multiselect, "Genotypes").select(gigwa.variant_set).run()
        click(fetch(other, page), "Review on the Data page")
    page = visit("data", project=other.id)
    assert not page.error and "genotypes Barley-1-run1" in texts(page.markdown)


def test_an_unfinished_fetch_offers_no_data_and_resumes_with_a_new_sign_in(project):
    with Breedbase(TABLES) as mock:
        page = click(click(connected(mock), "Choose all"), "Fetch")
        mock.fail(mock.unauthorised, matching="observations?studyDbId=13")
        run_queued(project)
        page = visit("connect")
        assert "unfinished" in texts(page.error) and "To resume it, connect" in texts(page.caption)
        assert not {"Retry", "Accept as a new version"} & {button.label for button in page.button}
        click(connected(mock, page), "Resume the fetch")
        run_queued(project)
    assert labelled(page.run().button, "Accept as a new version") and len(project.jobs()) == 1


def test_a_wrong_password_and_a_server_that_is_down_are_named_and_all_else_works(project, tables):
    shortlist_spec(project, tables)
    with Breedbase(TABLES) as mock:
        page = connected(mock, password="not the password")
        assert "did not accept" in texts(page.error) and "not the password" not in texts(page.error)
        assert labelled(page.text_input, "Password").value == ""
    (error,) = connected(mock, token=TOKEN).error
    assert mock.host in error.value.replace("\\", "") and "could not be reached" in error.value
    assert not visit("results").error


@pytest.mark.parametrize("address", ["0.0.0.0", "127.0.0.1"])
def test_a_team_server_reaches_only_the_hosts_that_are_listed(project, monkeypatch, address):
    usual = st.get_option
    monkeypatch.setattr(st, "get_option", lambda name: address if name == "server.address" else usual(name))
    monkeypatch.setenv("WINNOW_TRUSTED_NETWORK", "1")
    with Breedbase(TABLES) as mock, Breedbase(TABLES) as other:
        monkeypatch.delenv("WINNOW_ALLOWED_HOSTS", raising=False)
        assert "may not reach" in texts(connected(mock).error) and mock.requests == []
        monkeypatch.setenv("WINNOW_ALLOWED_HOSTS", mock.host)
        assert "may not reach" in texts(connected(other).error)
        assert labelled(connected(mock).multiselect, "Studies").options
        mock.fail(Response("", 307, {"Location": f"{other.base}/token"}))
        assert "does not follow" in texts(connected(mock).error) and other.requests == []


def test_a_viewer_cannot_connect(project, tables, monkeypatch):
    create_shortlist(project, "Best", shortlist_spec(project, tables))
    project.access.share({"viewer@example.org": VIEWER})
    monkeypatch.setattr(visitor, "actor", lambda: "viewer@example.org")
    for step in ("trials", "send"):
        page = visit("connect", step=step)
        assert "Only the project's editors" in texts(page.info) and not page.main.text_input


def test_a_shortlist_is_previewed_and_sent_once_and_a_refusal_is_shown(project, tables):
    spec = shortlist_spec(project, tables)
    first = create_shortlist(project, "Best", spec)
    create_shortlist(project, "Newer", spec)
    with Breedbase(TABLES, lists=[{"listName": "Best"}]) as mock:
        selected = worked_out(project, spec).selected_entries
        on_server = [line for line in selected if line in mock.germplasm_ids]
        page = connected(mock, visit("connect", send=first.id))
        assert len(page.dataframe[0].value) == len(selected) > len(on_server) > 0 and mock.writes == []
        assert "already has a list" in texts(click(page, "Send the list").error)
        labelled(page.text_input, "Name on").set_value("Best of 2024").run()
        assert "is on" in texts(click(page, "Send the list").success)
        assert "Send the list" not in [button.label for button in page.run().button]
    assert [made.get("data") for made in mock.lists] == [None, on_server]
    assert [request.path for request in mock.writes] == ["/brapi/v2/lists"] * 2


def test_a_meetings_decisions_are_sent_by_their_ids(listed):  # noqa: F811
    meeting = recorded(listed, started(listed)).meeting
    advanced = [decision.line for decision in meeting.decisions if decision.action == "advance"]
    genotypes = TABLES["genotypes"][: len(advanced)].assign(line=advanced)
    with Bms(TABLES | {"genotypes": genotypes}) as mock:
        click(connected(mock, visit("connect", send=meeting.id)), "Send the list")
    assert advanced and [made["data"] for made in mock.lists] == [[mock.germplasm_ids[line] for line in advanced]]
