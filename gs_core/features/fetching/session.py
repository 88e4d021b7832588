"""The connection of one fetch: in a job, or in a command, with replies kept so that it can resume."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from gs_core.domain.context import Monitor, Permit
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.servers.replies import Journal, packed_replies, read_replies
from gs_core.ingest.servers.web import Interrupted
from gs_core.ingest.source import Source

REPLIES_FILE = "replies.jsonl.gz"
UNFINISHED_FOLDER = "unfinished-fetch"


def permit_of(monitor: Monitor) -> Permit:
    """Give the job's leave to reach its server. A job that was merely retried, or imported, has none."""
    permit = monitor.permit()
    if permit is None:
        raise InputError(Message("fetch.no_permit"))
    return permit


@contextmanager
def resumable(folder: Path) -> Iterator[Journal]:
    """Yield a journal that outlasts an interruption, in a folder of its own within this one.

    Replies that led to a result or to a refusal are not used again, so that the next fetch sees the server afresh.
    """
    journal = Journal(folder / UNFINISHED_FOLDER)
    try:
        yield journal
    except Interrupted as error:
        raise Interrupted(Message("fetch.interrupted", cause=error.message)) from error
    except InputError:
        journal.clear_folder()
        raise
    journal.clear_folder()


@contextmanager
def journal_of_command(out: Path, replies: Path | None) -> Iterator[Journal]:
    """Yield a journal that resumes from the output folder or, given a file of `replies`, repeats a fetch offline."""
    if replies:
        yield Journal(recorded=read_replies(Source.from_path(replies)))
        return
    with resumable(out) as journal:
        yield journal


def write_replies(replies: pd.DataFrame, folder: Path) -> None:
    """Write a fetch's replies beside a command's tables."""
    (folder / REPLIES_FILE).write_bytes(packed_replies(replies))
