"""Fetches as jobs of a project: resuming, refreshing, exports, and where a token may be."""

import io
import time
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.data import Exclusions, PhenotypeFile, changes_between, load_dataset
from gs_core.features.fetching import BrapiResult
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.ingest.servers.replies import read_replies
from gs_core.ingest.source import Source
from gs_core.store import projects
from gs_core.store.access import VIEWER
from gs_core.store.fetches import launch_fetch, resume_fetch, taken_by
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.transfer import export_project, import_project
from tests.fetching import accept, fetch_job, files_with, readable, spec_for, with_another_season
from tests.mock_brapi import TOKEN, Bms, Breedbase, Gigwa, Specification, trial_tables
from tests.mock_server import CUT, Response
from tests.refusals import said
from tests.support import analyse, finished, gebv_of, quick, run_queued, source, stored_result

TABLES = trial_tables()


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    """Jobs wait until a test runs them, and a retry does not wait."""
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def exported(project, genotypes=True):
    export_project(project, content := io.BytesIO(), genotypes=genotypes)
    return content.getvalue()


@pytest.mark.parametrize("dialects", [[Specification], [Breedbase], [Bms, Gigwa]])
def test_a_project_ranks_fetched_data_as_it_does_their_upload(project, dialects):
    for dialect in dialects:
        with dialect(TABLES) as mock:
            data = accept(project, fetch_job(project, spec_for(mock)))
    trait = mock.heading("height")
    run = finished(project, PredictionSpec(data, (trait,), (quick("gblup"),)))
    expected = gebv_of(analyse(TABLES, traits=("height",)))
    pd.testing.assert_series_equal(gebv_of(stored_result(project, run)), expected, rtol=1e-5)
    dataset = load_dataset(data, project.files)
    sites = TABLES["environments"].set_index("environment")
    assert dataset.environments.table["latitude"].to_dict() == sites["latitude"].to_dict()
    assert set(dataset.phenotypes.plots["year"]) == {2024} and set(dataset.phenotypes.plots["location"]) == set("ABC")
    facts = DataHistory(project).facts()
    assert (facts.unit(trait), facts.unit(mock.heading("yield"))) == ("cm", "dt/ha")


def test_treatments_fillers_repeats_and_classes_are_read_as_such(project):
    plots = TABLES["phenotypes"].astype({"height": object})
    plots = plots.assign(treatment=plots["replicate"].map({1: "low N", 2: "high N"}), colour=plots["plot"] % 2 + 1)
    plots.loc[plots["line"] == "P05", "entry_type"] = "filler"
    plots.at[plots.index[plots["line"] == "P01"][0], "height"] = [80, 90]
    with Specification(TABLES | {"phenotypes": plots}) as mock:
        job = fetch_job(project, spec_for(mock, studies=("11",), variant_sets=()))
    phenotypes = load_dataset(accept(project, job), project.files).phenotypes
    assert set(phenotypes.traits) == {"yield", "height"} and not phenotypes.questions
    result = stored_result(project, job)
    assert set(result.environments["environment"]) == {"A 2024 / low N", "A 2024 / high N"}
    assert result.traits["categories"][0] == "1=white; 2=blue" and said(result.notes, "brapi.repeated_measures")
    assert list(result.phenotypes.loc[result.phenotypes["line"] == "P01", "height"][:2]) == ["80", "90"]


def test_a_trait_or_a_study_without_values_in_places_does_not_hinder_the_rest(project):
    plots = TABLES["phenotypes"]
    gaps = {
        "yield": plots["yield"].mask(plots["location"] != "A"),
        "height": plots["height"].mask(plots["location"] == "C"),
    }
    with Specification(TABLES | {"phenotypes": plots.assign(**gaps)}) as mock:
        job = fetch_job(project, spec_for(mock))
        assert fetch_job(project, spec_for(mock, studies=("13",))).error.id == "fetch.no_values"
    records = load_dataset(accept(project, job), project.files).phenotypes.records
    assert records["trait"].value_counts().to_dict() == {trait: values.count() for trait, values in gaps.items()}
    assert said(stored_result(project, job).notes, "brapi.no_values", studies=["C 2024"])


@pytest.mark.parametrize("stop", ["cancelled", "cut", "expired"])
def test_a_stopped_job_shows_no_result_and_resumes_without_asking_again(project, stop):
    with Specification(TABLES) as mock:
        job = launch_fetch(project, spec_for(mock), TOKEN)
        faults = {
            "cancelled": lambda request: project.workspace.queue.end(job, "cancelled") or mock.answer(request),
            "cut": CUT,
            "expired": mock.unauthorised,
        }
        mock.fail(faults[stop], matching="observations?studyDbId=12", times=5)
        run_queued(project)
        job = project.job(job.id)
        assert job.state == ("cancelled" if stop == "cancelled" else "failed")
        assert str(from_json(Message, job.stage)) == "Study 2 of 3"
        assert 0 < job.progress < 1 and project.runs("brapi") == []
        assert files_with(TOKEN, project.workspace.database.root) == []
        answered = {request.target for request in mock.requests if "observations?studyDbId=12" not in request.target}
        mock.mend()
        mock.requests.clear()
        mock.token = "a-newer-token"
        resume_fetch(project, job, mock.token)
        run_queued(project)
        assert answered.isdisjoint(request.target for request in mock.requests)
        afresh = stored_result(project, fetch_job(project, spec_for(mock), mock.token))
    resumed = stored_result(project, project.job(job.id))
    assert resumed.phenotypes.equals(afresh.phenotypes) and resumed.vcf_by_set == afresh.vcf_by_set


def test_a_refresh_is_a_new_version_that_keeps_what_the_user_has_settled(project):
    with Specification(TABLES) as mock:
        data = accept(project, fetch_job(project, spec_for(mock)))
        (fetched,) = data.phenotypes
        roles = fetched.options.roles | {"height": "ignore"}
        own = TABLES["phenotypes"].query("location == 'B'").assign(environment="D 2023", location="D", year=2023)
        own_file = PhenotypeFile(project.files.add(source(own.assign(**{"yield": own["yield"] + 7}), "own.csv")))
        settled = replace(fetched, options=replace(fetched.options, roles=roles))
        project.confirm_data(data := replace(data, phenotypes=(settled, own_file)))
        history = DataHistory(project)
        history.take_missing_snapshots()
        flooded = load_dataset(data, project.files).phenotypes.plots.query("location == 'C'").iloc[5]
        history.state(Exclusions("yield", (flooded.name,)), project.data().spec)
        mock.hold(with_another_season(TABLES))
        refreshed = accept(project, fetch_job(project, spec_for(mock, variant_sets=())))
    assert project.data().number == 3 and refreshed.genotypes == data.genotypes
    assert [entry.file.name for entry in refreshed.phenotypes] == [fetched.file.name, "own.csv"]
    assert refreshed.phenotypes[0].options.roles["height"] == "ignore" and len(refreshed.environments) == 1
    history = DataHistory(project)
    changes = changes_between(history.snapshot(2), history.snapshot(3))
    n_later = (TABLES["phenotypes"]["location"] == "A").sum()
    assert (changes.n_added, changes.n_removed, len(changes.values)) == (n_later, 0, 1)
    assert 61.25 in changes.values.to_numpy()
    (excluded,) = history.facts().excluded("yield").records
    plot = load_dataset(refreshed, project.files).phenotypes.plots.loc[excluded]
    assert plot[["line", "location", "plot"]].equals(flooded[["line", "location", "plot"]])


def test_a_token_that_the_server_echoes_is_in_no_file_export_or_message(project, home):
    with Specification(TABLES) as mock:
        mock.fail(mock.envelope({"data": []}, status=("INFO", f"Token {TOKEN}")), matching="seasons")
        mock.fail(Response(f"Nothing for {TOKEN}", 404), matching="locations")
        launch_fetch(project, spec_for(mock), TOKEN)
        (permit,) = files_with(TOKEN, home)
        assert permit.parent.name == "permits" and TOKEN.encode() not in readable(exported(project))
        while_running = []
        mock.fail(lambda request: while_running.append(files_with(TOKEN, home)) or mock.answer(request), after=20)
        run_queued(project)
        accept(project, project.jobs()[0])
        for status in (400, 401, 500):
            mock.fail(Response(f"Bad token {TOKEN}", status), times=5)
            job = fetch_job(project, spec_for(mock))
            assert job.state == "failed" and TOKEN not in str(job.error)
            mock.mend()
        project.cancel(launch_fetch(project, spec_for(mock), TOKEN))
        resume_fetch(project, project.runs("brapi")[0], TOKEN)
    assert while_running == [[]] and files_with(TOKEN, home) == [] and files_with("Token [hidden]", home)
    assert TOKEN.encode() not in readable(exported(project))


def test_a_job_that_was_imported_or_merely_retried_reaches_no_server(project):
    with Specification(TABLES, token="") as mock:
        job = launch_fetch(project, spec_for(mock))
        copy = import_project(project.workspace, Source("p.zip", exported(project)))
        project.cancel(job)
        for owner in (project, copy):
            owner.retry(owner.jobs()[0])
            run_queued(owner)
            assert owner.jobs()[0].error.id == "fetch.no_permit"
        assert mock.requests == []


def test_a_viewer_cannot_fetch(project, home):
    project.access.share({"viewer@example.org": VIEWER})
    with Specification(TABLES) as mock, pytest.raises(InputError):
        launch_fetch(Workspace(actor="viewer@example.org").find(project.id), spec_for(mock), TOKEN)
    assert project.jobs() == [] and files_with(TOKEN, home) == []


@pytest.mark.parametrize(("dialect", "call"), [(Specification, b"0|0"), (Breedbase, b"A,A")])
def test_replies_travel_with_a_project_and_calls_only_with_its_genotypes(project, dialect, call):
    with dialect(TABLES) as mock:
        accept(project, job := fetch_job(project, spec_for(mock)))
    copy = import_project(project.workspace, Source("p.zip", exported(project)))
    (taken,) = taken_by(copy)
    replies = [reply for file in (taken.replies, taken.call_replies) for reply in read_replies(copy.files.source(file))]
    assert len(replies) == len(stored_result(project, job).all_replies) and taken.source == mock.base
    assert taken.fetched == max(reply.fetched for reply in replies) and call in readable(exported(project))
    without = exported(project, genotypes=False)
    assert call not in readable(without) and b"#CHROM" not in readable(without)
    copy = import_project(project.workspace, Source("p.zip", without))
    assert copy.result(copy.jobs()[0], BrapiResult).vcf_by_set == {} and taken.replies.sha256 in copy.files.held()
