"""Short ways to fetch from a mock of a BrAPI server."""

import gzip
import io
import zipfile
from contextlib import contextmanager

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.features.data import DataSpec
from gs_core.features.data.settling import spelled_out
from gs_core.features.fetching import BrapiResult, BrapiSpec, Client, Web, brapi_entries, brapi_sources, server_at
from gs_core.features.fetching.trials_run import fetch_brapi
from gs_core.ingest.servers.replies import Journal
from gs_core.store.fetches import data_with, keep_fetched, launch_fetch
from gs_core.store.history import DataHistory
from tests.mock_brapi import TOKEN, Bms, Gigwa
from tests.support import run_queued


def spec_for(mock, **choices):
    """Ask for all that a mock has."""
    everything = {
        "studies": () if isinstance(mock, Gigwa) else mock.study_ids,
        "variant_sets": () if isinstance(mock, Bms) else (mock.variant_set,),
    }
    return BrapiSpec(server_at(mock.base, mock.kind), **everything | choices)


def fetched(mock, **choices):
    return fetch_brapi(spec_for(mock, **choices), TOKEN, Journal(), Monitor())


@contextmanager
def client_of(mock, token=TOKEN, **settings):
    with Web(mock.base, token=token, **{"pause": lambda seconds: None} | settings) as web:
        yield Client(web, server_at(mock.base, mock.kind))


def fetch_job(project, spec, token=TOKEN):
    """Run a fetch as a job in this process, and give the job as it ended."""
    job = launch_fetch(project, spec, token)
    run_queued(project)
    return project.job(job.id)


def accept(project, job):
    """Make a finished fetch the next version of the data."""
    assert job.state == "done", job.error
    result = project.result(job, BrapiResult)
    spec = result.summary.spec
    taken = keep_fetched(project, spec.server.base, spec.server.base, spec, brapi_sources(result), result.all_replies)
    confirmed = project.data()
    entries = brapi_entries(result, taken.files)
    data = data_with(project, confirmed.spec if confirmed else DataSpec(), taken.slot, entries)
    project.confirm_data(spelled_out(data, project.files))
    DataHistory(project).take_missing_snapshots()
    return project.data().spec


def with_another_season(tables):
    """Add a trial of the next year, and correct one yield in the first trial."""
    plots = tables["phenotypes"].copy()
    later = plots[plots["location"] == "A"].assign(environment="A 2025", year=2025)
    later[["yield", "height"]] = (later[["yield", "height"]][::-1].to_numpy() + 1).round(2)
    later["height"] = later["height"].fillna(90)
    plots.loc[0, "yield"] = 61.25
    site = tables["environments"][:1].assign(
        environment="A 2025", year=2025, planting="2025-04-01", harvest="2025-08-09"
    )
    return tables | {"phenotypes": pd.concat([plots, later]), "environments": pd.concat([tables["environments"], site])}


def readable(content):
    """Give all that can be read in a file, whichever way it is packed."""
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return b"".join(readable(archive.read(name)) for name in archive.namelist())
    if content.startswith(b"PAR1"):
        cells = pd.read_parquet(io.BytesIO(content)).to_numpy().ravel()
        return b"".join(readable(cell if isinstance(cell, bytes) else str(cell).encode()) for cell in cells)
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def files_with(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in readable(path.read_bytes())]
