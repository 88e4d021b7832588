"""The BrAPI protocol: replies and their errors, paging that ends on every server, and searches."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import count
from typing import Any
from urllib.parse import quote

import msgspec

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.servers import Server
from gs_core.ingest.servers.replies import Reply
from gs_core.ingest.servers.web import Interrupted, Web, request_line

Record = dict[str, Any]
# BMS refuses a page that is too large, and the next size is then tried.
PAGE_SIZES = (2000, 1000, 100)
MOST_PAGES = 20_000
MOST_RECORDS = 2_000_000
MOST_POLLS = 300
NOT_OFFERED = (404, 405, 501)
NOT_ALLOWED = (401, 403)
ACCEPTED = 202


class NotOffered(InputError):
    """The server lacks a call, or the record that was asked for."""


class Refused(InputError):
    """The server has answered with an error."""


def at(record: object, *path: str) -> Any:
    """Follow fields into a record. None if any is absent or null, as servers may have any of them."""
    for name in path:
        record = record.get(name) if isinstance(record, dict) else None
    return record


def text_at(record: object, *path: str) -> str:
    """Give a field as text, or "" if it is absent. Some servers send IDs and values as numbers."""
    value = at(record, *path)
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def list_at(record: object, *path: str) -> list:
    """Give a field that holds a list, or [] if it is absent."""
    value = at(record, *path)
    return value if isinstance(value, list) else []


class Client:
    """Reads from one server. `notes` gathers what the user should know of its replies.

    With `accepts_incomplete`, a list that is shorter than the server's own count gets a note, and is not refused.
    `on_page` is told the call, the records so far, and the server's count or 0.
    """

    def __init__(self, web: Web, server: Server, *, accepts_incomplete: bool = False) -> None:
        self.web = web
        self.server = server
        self.accepts_incomplete = accepts_incomplete
        self.notes: list[Message] = []
        self.on_page: Callable[[str, int, int], None] = lambda call, n_records, total: None

    def url(self, call: str, record_id: str | None = None) -> str:
        """Give the address of a call, or of one of its records."""
        # A dot is escaped too, so that no ID can stand for a step up the path.
        ending = "" if record_id is None else "/" + quote(record_id, safe="").replace("..", "%2E%2E")
        return f"{self.server.base}/{call}{ending}"

    def answer_in(self, reply: Reply, call: str) -> Record:
        """Read a reply as BrAPI's JSON. An error is raised whichever way it comes, also with the status 200."""
        host = self.server.host
        if reply.status in NOT_ALLOWED:
            raise Interrupted(Message("brapi.not_allowed", host=host, call=call, status=reply.status))
        if reply.status in NOT_OFFERED:
            raise NotOffered(Message("brapi.not_offered", base=self.server.base, call=call))
        try:
            answer = msgspec.json.decode(reply.text)
        except (msgspec.DecodeError, RecursionError):
            answer = None
        statuses = list_at(answer, "metadata", "status")
        errors = [status for status in statuses if text_at(status, "messageType").upper() in ("ERROR", "CRITICAL")]
        errors += list_at(answer, "errors")
        if errors or not 200 <= reply.status < 300:
            words = " ".join(text_at(error, "message") for error in errors) or reply.text
            raise Refused(Message("brapi.error", host=host, call=call, text=self.web.excerpt(words)))
        if not isinstance(answer, dict) or ("result" not in answer and reply.status != ACCEPTED):
            raise InputError(Message("brapi.not_brapi", base=self.server.base, call=call))
        return answer

    def one(self, call: str, record_id: str) -> Record:
        """Get one record by its ID."""
        result = self.answer_in(self.web.get(self.url(call, record_id)), f"{call}/{record_id}")["result"]
        if not result or not isinstance(result, dict):
            raise NotOffered(Message("brapi.not_offered", base=self.server.base, call=f"{call}/{record_id}"))
        return result

    def listed(self, call: str, id_field: str, **filters: str) -> list[Record]:
        """Get all the records of a call. Servers ignore filters that they do not know, so IDs are filtered again."""

        def page(number: int, size: int) -> Record:
            return self.answer_in(self.web.get(self.url(call), filters | {"page": number, "pageSize": size}), call)

        records = self._all_pages(call, id_field, page)
        for name, wanted in filters.items():
            if name.endswith("DbId"):
                records = [record for record in records if text_at(record, name) in (wanted, "")]
        return records

    def searched(self, call: str, id_field: str, body: Mapping[str, object]) -> list[Record]:
        """Get all the records that a search finds, whether the server answers at once or saves the search."""
        saved_searches: dict[int, str] = {}

        def ask(number: int, size: int) -> Reply:
            paging = {"page": number, "pageSize": size}
            if size not in saved_searches:
                reply = self.web.ask("POST", self.url(f"search/{call}"), json={**body, **paging})
                search_id = self._saved_as(reply, call)
                if not search_id:
                    return reply
                saved_searches[size] = search_id
            return self._when_ready(call, saved_searches[size], paging)

        def page(number: int, size: int) -> Record:
            request = request_line("POST", self.url(f"search/{call}"), body={**body, "page": number, "pageSize": size})
            return self.answer_in(self.web.kept(request, partial(ask, number, size)), f"search/{call}")

        return self._all_pages(f"search/{call}", id_field, page)

    def search_once(self, call: str, body: Mapping[str, object]) -> Record:
        """Give the answer to a search that has its paging in its body, as that for an allele matrix has."""

        def ask() -> Reply:
            reply = self.web.ask("POST", self.url(f"search/{call}"), json=body)
            search_id = self._saved_as(reply, call)
            return self._when_ready(call, search_id, {}) if search_id else reply

        request = request_line("POST", self.url(f"search/{call}"), body=body)
        return self.answer_in(self.web.kept(request, ask), f"search/{call}")

    def _saved_as(self, reply: Reply, call: str) -> str:
        """Give the ID under which the server saved a search, or "" if this reply is the search's answer."""
        if reply.status not in (200, ACCEPTED):
            return ""
        return text_at(self.answer_in(reply, f"search/{call}"), "result", "searchResultsDbId")

    def _when_ready(self, call: str, search_id: str, paging: Mapping[str, int]) -> Reply:
        """Ask every second for a page of a saved search, until the server has it."""
        for _ in range(MOST_POLLS):
            reply = self.web.ask("GET", self.url(f"search/{call}", search_id), paging)
            if reply.status != ACCEPTED:
                return reply
            self.web.pause(1)
        raise Interrupted(Message("brapi.search_too_slow", host=self.server.host, call=call))

    def _all_pages(self, call: str, id_field: str, page: Callable[[int, int], Record]) -> list[Record]:
        """Ask for page after page, until the server's count is reached or a page brings nothing new.

        The page size and the number of pages that a server states are not relied on.
        """
        page = cache(page)
        size = self._accepted_size(page)
        records: dict[object, Record] = {}
        totals = []
        for number in count():
            answer = page(number, size)
            rows = self._rows_in(answer, call)
            n_before = len(records)
            for row in rows:
                records.setdefault(text_at(row, id_field) or msgspec.json.encode(row), row)
            total = _total_in(answer)
            totals += [total] if total and (rows or not number) else []
            self.on_page(call, len(records), total)
            # A server that counts pages from 1 gives its first page twice.
            may_count_from_one = number == 1 and bool(rows) and total > len(records)
            is_last = len(records) == total and not _promises_more(answer, number)
            if is_last or (len(records) == n_before and not may_count_from_one):
                break
            if number >= MOST_PAGES or len(records) > MOST_RECORDS:
                raise InputError(Message("brapi.endless", call=call, n_records=len(records), n_pages=number + 1))
        self.check_count(call, len(records), totals)
        return list(records.values())

    def _accepted_size(self, page: Callable[[int, int], Record]) -> int:
        """Find the largest page size for which the server gives a first page."""
        for size in PAGE_SIZES[:-1]:
            try:
                page(0, size)
            except Refused as error:
                if "size" not in str(error.message.arguments["text"]).casefold():
                    raise
            else:
                return size
        return PAGE_SIZES[-1]

    def _rows_in(self, answer: Record, call: str) -> list[Record]:
        result = answer["result"]
        rows = result if isinstance(result, list) else at(result, "data")
        if rows is None and isinstance(result, dict):
            return []
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(Message("brapi.not_brapi", base=self.server.base, call=call))
        return rows

    def check_count(self, call: str, n_records: int, totals: list[int]) -> None:
        """Compare the records with the counts that the server gave, and refuse fewer than the least of them."""
        if set(totals) <= {n_records}:
            return
        if n_records >= min(totals):
            self.notes.append(Message("brapi.count_unreliable", call=call, n_records=n_records, stated=max(totals)))
            return
        fault = Message("brapi.fewer_than_stated", call=call, n_records=n_records, stated=min(totals))
        if not self.accepts_incomplete:
            raise InputError(Message("brapi.incomplete", fault=fault))
        self.notes.append(Message("brapi.incomplete_accepted", fault=fault))


def _total_in(answer: Record) -> int:
    """Give the server's count of all records, or 0 if it gives none."""
    total = text_at(answer, "metadata", "pagination", "totalCount")
    return int(total) if total.isdecimal() else 0


def _promises_more(answer: Record, number: int) -> bool:
    """Whether a page is full and the server calls it not the last, as one does that counts only the page's records."""
    pagination = at(answer, "metadata", "pagination")
    n_pages = text_at(pagination, "totalPages")
    is_full = text_at(pagination, "pageSize") == text_at(pagination, "totalCount")
    return is_full and n_pages.isdecimal() and int(n_pages) > number + 1
