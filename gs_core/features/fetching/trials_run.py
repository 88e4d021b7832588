"""Fetches studies and genotypes from a BrAPI server."""

from typing import Any

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import Cost
from gs_core.features.data import START, Files
from gs_core.features.fetching.session import permit_of, resumable
from gs_core.features.fetching.trials_result import BrapiResult, BrapiSummary
from gs_core.features.fetching.trials_spec import BrapiSpec
from gs_core.ingest.brapi.client import Client
from gs_core.ingest.brapi.genotypes import holds_calls, read_genotypes, variant_sets_within_limit
from gs_core.ingest.brapi.trials import read_trials
from gs_core.ingest.servers.replies import Journal
from gs_core.ingest.servers.web import Web


def brapi_cost(spec: BrapiSpec, files: Files) -> Cost:
    """Give a rough cost. The time is the server's, and cannot be known."""
    spec.check()
    return START + Cost(3 * len(spec.studies) + 60 * len(spec.variant_sets), 1.5 if spec.variant_sets else 0.3)


def run_brapi(spec: BrapiSpec, files: Files, monitor: Monitor) -> BrapiResult:
    """Fetch as a job, from where an earlier attempt stopped."""
    permit = permit_of(monitor)
    with resumable(permit.folder) as journal:
        return fetch_brapi(spec, permit.token, journal, monitor)


class _Progress:
    """Tells a monitor how far a fetch is. Each study is a part, and so are their lines, and each variant set."""

    def __init__(self, spec: BrapiSpec, monitor: Monitor) -> None:
        self.monitor = monitor
        self.stages = [
            Message("stage.study", number=number, total=len(spec.studies)) for number in range(1, len(spec.studies) + 1)
        ]
        self.stages += [Message("stage.lines_and_traits")] if spec.studies else []
        self.n_trial_parts = len(self.stages)
        n_sets = len(spec.variant_sets)
        self.stages += [Message("stage.genotypes", number=number, total=n_sets) for number in range(1, n_sets + 1)]
        self.part = 0
        self.share = 0.0

    def start(self, part: int) -> None:
        self.part = part
        self.share = 0.0
        self.on_page("", 0, 0)

    def on_page(self, call: str, n_records: int, total: int) -> None:
        # Observations and genotype calls take most of a part's time.
        if total and call.endswith(("observations", "calls", "allelematrix")):
            self.share = max(self.share, min(n_records / total, 1))
        self.monitor.progress((self.part + self.share) / len(self.stages), self.stages[self.part])


def fetch_brapi(spec: BrapiSpec, token: str, journal: Journal, monitor: Monitor) -> BrapiResult:
    """Fetch all that the spec names, or raise InputError: no part of it is ever given alone."""
    spec.check()
    progress = _Progress(spec, monitor)
    tables: dict[str, Any] = {}
    with Web(spec.server.base, journal, token) as web:
        client = Client(web, spec.server, accepts_incomplete=spec.accepts_incomplete)
        client.on_page = progress.on_page
        variant_sets = variant_sets_within_limit(client, spec.variant_sets)
        if spec.studies:
            trials = read_trials(client, spec.studies, progress.start)
            if trials.traits.empty:
                raise InputError(Message("fetch.no_values", host=spec.server.host))
            tables |= vars(trials)
        if variant_sets:
            tables |= vars(read_genotypes(client, variant_sets, lambda at: progress.start(progress.n_trial_parts + at)))
    replies = journal.table
    summary = BrapiSummary(
        spec=spec,
        fetched=replies["fetched"].max(),
        complete=all(note.id != "brapi.incomplete_accepted" for note in client.notes),
        notes=tuple(dict.fromkeys(client.notes)),
    )
    has_calls = holds_calls(replies)
    if has_calls.any():
        tables["call_replies"] = replies[has_calls].reset_index(drop=True)
    return BrapiResult(summary=summary, replies=replies[~has_calls].reset_index(drop=True), **tables)
