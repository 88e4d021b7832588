"""What servers have replied, kept so that a fetch can resume, and can be repeated with no network."""

import gzip
import hashlib
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pandas as pd

from gs_core.atomic import appearing
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.source import Source

REPLY_COLUMNS = ("request", "status", "fetched", "text")
# Older replies are asked for again, since the server's data may have moved on.
RESUME_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Reply:
    """The HTTP `status` and the `text` that a `request` got, and when it was `fetched`, in ISO 8601 and UTC.

    `request` has the method, the address with its query, and any body. It never has a password or a token.
    """

    request: str
    status: int
    fetched: str
    text: str


class Journal:
    """The replies of one fetch, in the order in which they came.

    With a `folder`, each is also written there, and a later attempt takes it from there. With `recorded` replies, the
    fetch is a repeat that must ask no server. `n_resumed` counts the replies that were taken from an earlier attempt.
    """

    def __init__(self, folder: Path | None = None, recorded: Iterable[Reply] | None = None) -> None:
        self.folder = folder
        self.recorded = None if recorded is None else {reply.request: reply for reply in recorded}
        self.replies: dict[str, Reply] = {}
        self.n_resumed = 0
        self._is_afresh = False

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Within the block nothing is recalled, so that the server is asked again and its new replies are kept."""
        self._is_afresh = True
        try:
            yield
        finally:
            self._is_afresh = False

    def recall(self, request: str) -> Reply | None:
        """Give the reply that this fetch, or an earlier attempt at it, already has."""
        if self._is_afresh:
            return None
        if request in self.replies:
            return self.replies[request]
        if self.recorded is not None:
            if request not in self.recorded:
                raise InputError(Message("web.not_recorded", request=request))
            return self.replies.setdefault(request, self.recorded[request])
        path = self._path(request)
        if path is None or not path.exists() or time.time() - path.stat().st_mtime > RESUME_SECONDS:
            return None
        self.n_resumed += 1
        return self.replies.setdefault(request, msgspec.json.decode(path.read_bytes(), type=Reply))

    def keep(self, reply: Reply) -> None:
        """Record a reply. Only a successful one is taken up by a later attempt."""
        self.replies[reply.request] = reply
        path = self._path(reply.request)
        if path and reply.status == 200:
            with appearing(path, replace=True) as draft:
                draft.write_bytes(msgspec.json.encode(reply))

    def clear_folder(self) -> None:
        """Remove what was kept for a later attempt."""
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def table(self) -> pd.DataFrame:
        """The replies, a row each."""
        return pd.DataFrame([vars(reply) for reply in self.replies.values()], columns=REPLY_COLUMNS)

    def _path(self, request: str) -> Path | None:
        return self.folder / hashlib.sha256(request.encode()).hexdigest() if self.folder else None


def packed_replies(table: pd.DataFrame) -> bytes:
    """Write a journal's table as gzipped JSON, a reply on each line."""
    replies = [Reply(request, int(status), *rest) for request, status, *rest in table[list(REPLY_COLUMNS)].to_numpy()]
    return gzip.compress(msgspec.json.Encoder().encode_lines(replies), compresslevel=5, mtime=0)


def read_replies(source: Source) -> list[Reply]:
    """Read what `packed_replies` wrote."""
    try:
        return msgspec.json.Decoder(Reply).decode_lines(source.whole())
    except (msgspec.DecodeError, zlib.error) as error:
        raise InputError(Message("web.not_replies", file=source.name)) from error
