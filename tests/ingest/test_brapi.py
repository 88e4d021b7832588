"""The BrAPI client against mocks: signing in, paging, searches, faults of the network, and lists."""

import json
import time
from email.utils import formatdate

import pytest

from gs_core.features.fetching import LineList, Web, catalogue, lines_on_server, send_list, server_at, sign_in
from gs_core.ingest.brapi import client as protocol
from gs_core.ingest.brapi.plots import read_study_records
from gs_core.ingest.brapi.studies import Study
from gs_core.ingest.servers.addresses import is_exposed
from gs_core.ingest.servers.web import Patience
from tests.fetching import client_of
from tests.mock_brapi import PASSWORD, TOKEN, USER, Bms, Breedbase, Gigwa, ReferenceServer, Specification, trial_tables
from tests.mock_server import CUT, MockServer, Response
from tests.refusals import refused, said

TABLES = trial_tables()
N_PLOTS = len(TABLES["phenotypes"].query("location == 'A'"))


def plots_in(client):
    units = client.listed("observationunits", "observationUnitDbId", studyDbId="11", observationUnitLevelName="plot")
    return [unit["observationUnitDbId"] for unit in units]


@pytest.mark.parametrize(
    ("typed", "kind", "base", "found"),
    [
        (" breedbase.example/ ", None, "https://breedbase.example/brapi/v2", "other"),
        ("https://brapi/brapi/v2/studies?page=1", "breedbase", "https://brapi/brapi/v2", "breedbase"),
        ("https://bms.example:443/bmsapi/maize", None, "https://bms.example/bmsapi/maize/brapi/v2", "bms"),
        ("http://g.example:8080/gigwa", None, "http://g.example:8080/gigwa/rest/brapi/v2", "gigwa"),
        ("g.example/oats", "germinate", "https://g.example/oats/api/brapi/v2", "germinate"),
    ],
)
def test_an_address_as_typed_leads_to_the_calls(typed, kind, base, found):
    server = server_at(typed, kind)
    assert (server.base, server.kind, is_exposed(server.base)) == (base, found, typed.startswith("http:"))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "web.not_an_address"),
        ("ftp://a.example", "web.not_an_address"),
        ("https://me:secret@a.example", "web.secret_in_address"),
        ("a.example/brapi/v1", "brapi.version_1"),
        ("a.example/bmsapi", "brapi.crop_needed"),
    ],
)
def test_a_bad_address_is_refused(typed, message):
    with refused(message):
        server_at(typed)


@pytest.mark.parametrize("dialect", [Breedbase, Bms, Gigwa])
def test_each_server_signs_in_its_own_way(dialect):
    with dialect(TABLES) as mock, client_of(mock, token="") as client:
        assert sign_in(client.web, client.server, USER, PASSWORD) == TOKEN
        with refused("brapi.sign_in_failed", host=mock.host):
            sign_in(client.web, client.server, USER, "wrong")
        assert not client.web.journal.replies


def test_a_server_without_passwords_asks_for_a_token():
    with Specification(TABLES, lacks=["token"]) as mock, client_of(mock, "") as client, refused("brapi.no_sign_in"):
        sign_in(client.web, client.server, USER, PASSWORD)


@pytest.mark.parametrize("dialect", [Specification, ReferenceServer, Breedbase, Bms])
def test_browsing_lists_programmes_trials_and_studies(dialect):
    with dialect(TABLES) as mock, client_of(mock) as client:
        assert [programme.name for programme in catalogue.programmes(client)] == ["Spring barley", "Oats"]
        assert (len(catalogue.trials(client, "p1")), catalogue.trials(client, "p2")) == (2, [])
        assert [study.name for study in catalogue.studies(client, "p1", "t1")] == ["A 2024", "B 2024"]
        assert len(catalogue.studies(client, "p1", None)) == 3
        assert [item.about for item in catalogue.variant_sets(client)] == ([] if dialect is Bms else ["77 × 50"])


@pytest.mark.parametrize("size", [7, N_PLOTS // 2, N_PLOTS, N_PLOTS + 1])
@pytest.mark.parametrize("fault", ["none", "absent", "so far", "of the page", "from 1", "ignored", "error at the end"])
def test_paging_ends_with_every_record_once(size, fault):
    class Paging(Specification):
        def paged(self, call, records, paging):
            page = int(paging["page"])
            if fault == "ignored":
                return self.envelope({"data": records})
            if fault == "error at the end" and page * size >= len(records):
                return Response("No such page", 400)
            response = super().paged(call, records, paging | {"page": max(page - (fault == "from 1"), 0)})
            rows, metadata = response.body["result"]["data"], response.body["metadata"]
            totals = {"so far": min((page + 1) * size, len(records)), "of the page": len(rows)}
            metadata["pagination"] = None if fault == "absent" else metadata["pagination"]
            if fault in totals:
                metadata["pagination"] |= {"totalCount": totals[fault], "totalPages": 1}
            return response

    with Paging(TABLES, largest_size=size) as mock, client_of(mock) as client:
        assert plots_in(client) == [f"11-{plot}" for plot in range(101, 101 + N_PLOTS)]
        assert len(mock.requests) <= N_PLOTS // size + 3


@pytest.mark.parametrize(
    ("dialect", "settings"),
    [(Breedbase, {}), (Breedbase, {"growing": ["observationunits"]}), (Bms, {}), (Bms, {"first_page": 1})],
)
def test_paging_ends_on_each_dialect(dialect, settings):
    with dialect(TABLES, **settings) as mock, client_of(mock) as client:
        assert len(plots_in(client)) == N_PLOTS and len(mock.requests) < 7
        assert bool(said(client.notes, "brapi.count_unreliable")) == ("growing" in settings)


@pytest.mark.parametrize("dialect", [Specification, Breedbase, Bms])
def test_a_list_that_is_shorter_than_its_count_is_refused(dialect):
    with dialect(TABLES, withheld={"observationunits": 1}) as mock, client_of(mock) as client:
        with refused("brapi.incomplete") as raised:
            plots_in(client)
        assert said(raised.value.message, "brapi.fewer_than_stated", n_records=N_PLOTS - 1, stated=N_PLOTS)


def test_a_list_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(protocol, "MOST_PAGES", 5)
    with Specification(TABLES) as mock, client_of(mock) as client, refused("brapi.endless"):
        mock.fail(lambda request: mock.envelope({"data": [{"observationUnitDbId": request.target}]}), times=99)
        plots_in(client)


def test_a_filter_that_the_server_ignores_is_applied():
    with Breedbase(TABLES) as mock, client_of(mock) as client:
        assert [study["studyDbId"] for study in client.listed("studies", "studyDbId", locationDbId="l12")] == ["12"]


@pytest.mark.parametrize("searching", ["at once", "saved", "saved with 200", "slowly"])
def test_a_search_is_read_however_it_is_answered(searching):
    with Specification(TABLES, searching=searching, largest_size=7) as mock, client_of(mock) as client:
        wanted = list(mock.germplasm_ids.values())[:20]
        assert [row["germplasmDbId"] for row in client.searched_by_id("germplasm", "germplasmDbId", wanted)] == wanted


@pytest.mark.parametrize("after", [0, 1])
def test_an_error_with_the_status_200_is_an_error_and_hides_the_token(after):
    with Breedbase(TABLES, largest_size=50) as mock, client_of(mock) as client:
        echo = json.dumps(mock.error(f"No session for {TOKEN}").body).replace("/", "\\/")
        mock.fail(Response(echo), after=after)
        with refused("brapi.error", text="No session for [hidden]"):
            plots_in(client)


def test_a_web_page_is_no_answer():
    with Specification(TABLES) as mock, client_of(mock) as client, refused("brapi.not_brapi"):
        mock.fail(Response("<html>Please sign in</html>"))
        plots_in(client)


def test_passing_faults_are_retried_after_the_pause_that_the_server_asks_for():
    pauses = []
    with Specification(TABLES) as mock, client_of(mock, pause=pauses.append) as client:
        date = formatdate(time.time() + 60, usegmt=True)
        for fault in (Response("", 429, {"Retry-After": 17}), Response("", 503, {"Retry-After": date}), CUT):
            mock.fail(fault)
        mock.fail(Response("", 500))
        assert len(plots_in(client)) == N_PLOTS
    assert pauses == [17, pytest.approx(55, abs=5), 4, 8]


@pytest.mark.parametrize(
    ("fault", "message", "n_requests"),
    [
        (CUT, "web.unreachable", 5),
        (Response("", 502), "web.server_fault", 5),
        (Response("", 429, {"Retry-After": 3600}), "web.come_back_later", 1),
    ],
)
def test_retries_are_bounded(fault, message, n_requests):
    with Specification(TABLES) as mock, client_of(mock) as client:
        mock.fail(fault, times=99)
        with refused(message):
            plots_in(client)
        assert len(mock.requests) == n_requests


def test_a_silent_server_is_given_up():
    with Specification(TABLES) as mock, client_of(mock, patience=Patience(attempts=1, silence=0.05)) as client:
        mock.fail(lambda request: time.sleep(0.5) or Response())
        with refused("web.unreachable", host=mock.host):
            plots_in(client)


@pytest.mark.parametrize("status", [302, 307])
def test_no_token_or_password_follows_a_redirect_to_another_host(status):
    with Breedbase(TABLES) as mock, MockServer() as other, client_of(mock) as client:
        mock.fail(Response("", status, {"Location": f"{other.url}/brapi/v2/token"}), times=2)
        with refused("web.redirected", elsewhere=other.url):
            plots_in(client)
        with refused("web.redirected"), Web(mock.base) as web:
            sign_in(web, client.server, USER, PASSWORD)
        assert other.requests == []


def test_a_redirect_within_the_host_is_followed_unless_it_would_drop_a_list():
    with Specification(TABLES) as mock, client_of(mock) as client:
        mock.fail(lambda request: Response("", 301, {"Location": request.target}))
        assert len(plots_in(client)) == N_PLOTS
        mock.fail(Response("", 301, {"Location": "/brapi/v2/programs"}))
        with refused("web.redirected"):
            send_list(client, LineList("Best", "", ("38001",)))


def test_the_specifications_own_examples_are_read(shared):
    def example(name):
        answer = json.loads((shared / "formats" / "brapi" / f"{name}.json").read_text())
        answer["metadata"]["pagination"]["totalCount"] = 1
        return Response(answer)

    with Specification(TABLES) as mock, client_of(mock) as client:
        mock.fail(example("observationunits"), matching="observationunits?", times=2)
        mock.fail(example("observations"), matching="observations?", times=2)
        (observation,) = client.listed("observations", "observationDbId", studyDbId="ef2829db")
        # That observation is of another study than the plot, which has one of its own.
        records = read_study_records(client, Study("9865addc", "Tomato", "Tomato", "", "", None, None, None, None))
    assert observation["value"] == "2.3"
    labels = records.units[["line", "type", "treatment", "block", "plot", "row", "column"]].to_numpy().tolist()
    assert labels == [["A0000001", "test", "low fertilizer", "Block_12", "Plot_123", "03", "74"]]
    assert records.values.to_numpy().tolist() == [["8c67503c", "c403d107", "Plant Height in meters", "2.3", False]]


@pytest.mark.parametrize(
    ("dialect", "items"), [(Breedbase, ["P02", "P01"]), (Bms, ["38002", "38001"]), (Specification, ["38002", "38001"])]
)
def test_a_list_is_sent_once_with_names_or_ids(dialect, items):
    with dialect(TABLES) as mock, client_of(mock) as client:
        known = {"Alias": [("P02", "38002")], "Twice": [("P03", "38003"), ("P04", "38004")]}
        found = lines_on_server(client, ["Alias", "P01", "Nobody", "Twice"], known)
        assert list(found["item"]) == [*items, "", ""] and mock.writes == []
        assert [problem.id for problem in found["problem"].dropna()] == ["lists.not_found", "lists.several_found"]
        assert send_list(client, LineList("Best", "Why", tuple(items))) == "1"
        assert mock.lists == [{"listName": "Best", "listType": "germplasm", "listDescription": "Why", "data": items}]
        assert len(mock.writes) == 1


@pytest.mark.parametrize(
    ("dialect", "settings", "item", "message"),
    [
        (Breedbase, {"lists": [{"listName": "Best"}]}, "P01", "lists.name_taken"),
        (Breedbase, {}, "Nobody", "brapi.error"),
        (Breedbase, {"may_write": False}, "P01", "brapi.not_allowed"),
        (Bms, {"lists": [{"listName": "Best"}]}, "38001", "brapi.error"),
        (Gigwa, {}, "P01", "brapi.not_offered"),
    ],
)
def test_a_refused_list_is_an_error(dialect, settings, item, message):
    with dialect(TABLES, **settings) as mock, client_of(mock) as client, refused(message):
        send_list(client, LineList("Best", "", (item,)))


@pytest.mark.parametrize("fault", [CUT, Response("", 503)])
def test_a_list_whose_fate_is_unknown_is_not_sent_again(fault):
    with Breedbase(TABLES) as mock, client_of(mock) as client:
        mock.fail(fault)
        with refused("lists.outcome_unknown"):
            send_list(client, LineList("Best", "", ("P01",)))
        assert len(mock.requests) == 1
