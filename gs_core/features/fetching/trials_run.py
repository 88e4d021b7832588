"""Fetches studies and genotypes from a BrAPI server."""

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import Cost
from gs_core.features.data import START, Files
from gs_core.features.fetching.session import permit_of, resumable
from gs_core.features.fetching.trials_result import BrapiResult, BrapiSummary
from gs_core.features.fetching.trials_spec import BrapiSpec
from gs_core.ingest.brapi.client import Client
from gs_core.ingest.brapi.trials import read_trials
from gs_core.ingest.servers.replies import Journal
from gs_core.ingest.servers.web import Web


def brapi_cost(spec: BrapiSpec, files: Files) -> Cost:
    """Give a rough cost. The time is the server's, and cannot be known."""
    spec.check()
    return START + Cost(3 * len(spec.studies) + 60 * len(spec.variant_sets), 0.3)


def run_brapi(spec: BrapiSpec, files: Files, monitor: Monitor) -> BrapiResult:
    """Fetch as a job, from where an earlier attempt stopped."""
    permit = permit_of(monitor)
    with resumable(permit.folder) as journal:
        return fetch_brapi(spec, permit.token, journal, monitor)


def fetch_brapi(spec: BrapiSpec, token: str, journal: Journal, monitor: Monitor) -> BrapiResult:
    """Fetch all that the spec names, or raise InputError: no part of it is ever given alone."""
    spec.check()
    n_parts = len(spec.studies) + 1
    position = 0

    def on_study(started: int) -> None:
        nonlocal position
        position = started
        on_page("", 0, 0)

    def on_page(call: str, n_records: int, total: int) -> None:
        # A study's observations take most of its time.
        share = min(n_records / total, 1) if total and call == "observations" else 0
        stage = f"Study {position + 1} of {len(spec.studies)}" if position < len(spec.studies) else "Lines and traits"
        monitor.progress((position + share) / n_parts, stage)

    with Web(spec.server.base, journal, token) as web:
        client = Client(web, spec.server, accepts_incomplete=spec.accepts_incomplete)
        client.on_page = on_page
        trials = read_trials(client, spec.studies, on_study) if spec.studies else None
    if trials and trials.traits.empty:
        raise InputError(Message("fetch.no_values", host=spec.server.host))
    replies = journal.table
    summary = BrapiSummary(
        spec=spec,
        fetched=replies["fetched"].max(),
        complete=all(note.id != "brapi.incomplete_accepted" for note in client.notes),
        notes=tuple(dict.fromkeys(client.notes)),
    )
    return BrapiResult(summary=summary, replies=replies, **(vars(trials) if trials else {}))
