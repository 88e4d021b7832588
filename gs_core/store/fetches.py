"""Fetches as jobs, and the files that a project has taken from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gs_core.domain.plain import to_json
from gs_core.features.data import DataSpec, FileRef, Source
from gs_core.features.fetching import DataFile, Fetched, holds_calls, packed_replies, with_fetched
from gs_core.store.access import EDITOR
from gs_core.store.jobs import CANCELLED, FAILED, Job
from gs_core.store.projects import Project

DRAFT = "fetched files"


@dataclass(frozen=True)
class FetchedFiles:
    """All that a project has taken from fetches, the oldest first."""

    taken: tuple[Fetched, ...] = ()


def launch_fetch(project: Project, spec: Any, token: str = "") -> Job:
    """Queue a fetch with leave to reach its server. The caller has checked that the visitor may."""
    project.access.require(EDITOR)
    project.workspace.queue.grant_permit(project.id, to_json(spec), token)
    return project.launch(spec)


def resume_fetch(project: Project, job: Job, token: str = "") -> None:
    """Queue a failed or cancelled fetch again, with fresh leave. It keeps the replies that it had."""
    project.access.require(EDITOR)
    queue = project.workspace.queue
    queue.fail_the_dead()
    present = project.job(job.id)
    # A token must not wait for a job that somebody else has resumed or removed meanwhile.
    if present and present.state in (FAILED, CANCELLED) and not present.deleted:
        queue.grant_permit(project.id, job.spec, token)
        project.retry(job)


def taken_by(project: Project) -> tuple[Fetched, ...]:
    """List what the project has taken from fetches, the oldest first."""
    return (project.draft(DRAFT, FetchedFiles) or FetchedFiles()).taken


def data_with(project: Project, data: DataSpec, slot: str, entries: Mapping[str, DataFile]) -> DataSpec:
    """Give these data with fetched files in the place of those that earlier fetches of this slot gave."""
    earlier = [pair for taken in taken_by(project) if taken.slot == slot for pair in taken.files.items()]
    return with_fetched(data, entries, earlier)


def keep_fetched(
    project: Project, slot: str, source: str, spec: object, sources: Mapping[str, Source], replies: pd.DataFrame
) -> Fetched:
    """Store a fetch's files and its replies as uploads, and record where and when they came from."""
    fetched = replies["fetched"].max()
    files: dict[str, FileRef] = {kind: project.files.add(file) for kind, file in sources.items()}
    has_calls = holds_calls(replies)

    def stored(name: str, table: pd.DataFrame) -> FileRef:
        return project.files.add(Source(f"{name} {fetched[:10]}.jsonl.gz", packed_replies(table)))

    call_replies = stored("replies with calls", replies[has_calls]) if has_calls.any() else None
    taken = Fetched(slot, source, fetched, to_json(spec), files, stored("replies", replies[~has_calls]), call_replies)
    earlier = [other for other in taken_by(project) if other != taken]
    project.save_draft(DRAFT, FetchedFiles((*earlier, taken)))
    return taken
