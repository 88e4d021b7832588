"""The BrAPI protocol: replies and their errors, paging that ends on every server, and searches."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.servers import Server
from gs_core.ingest.servers.replies import Reply
from gs_core.ingest.servers.web import Interrupted, Web, request_line

Record = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)
# Gives the answer to a request that has this paging.
Page = Callable[[Record], Record]
# BMS refuses a page that is too large, and the next size is then tried.
PAGE_SIZES = (2000, 1000, 100)
MOST_PAGES = 20_000
MOST_RECORDS = 2_000_000
MOST_POLLS = 300
IDS_IN_A_SEARCH = 500
NOT_OFFERED = (404, 405, 501)
NOT_ALLOWED = (401, 403)
ACCEPTED = 202


class NotOffered(InputError):
    """The server lacks a call, or the record that was asked for."""


class Refused(InputError):
    """The server has answered with an error."""


class BadRequest(Refused):
    """The server has answered with the status 400, as some do to a call or a page size that they do not know."""


class _ListMoved(Exception):
    """A list has changed on the server since an earlier attempt got its first pages."""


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


def count_at(record: object, *path: str) -> int:
    """Give a field that holds a count, or 0 if it is absent."""
    text = text_at(record, *path)
    return int(text) if text.isdecimal() else 0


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
        self._listed_by_id: dict[tuple[str, str], Record] = {}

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
            refusal = BadRequest if reply.status == 400 else Refused
            raise refusal(Message("brapi.error", host=host, call=call, text=self.web.excerpt(words)))
        if not isinstance(answer, dict) or ("result" not in answer and reply.status != ACCEPTED):
            raise InputError(Message("brapi.not_brapi", base=self.server.base, call=call))
        return answer

    @contextmanager
    def optional(self) -> Iterator[None]:
        """Go on without the block's call if the server lacks it or, with an incomplete fetch accepted, if it fails."""
        try:
            yield
        except NotOffered:
            pass
        except BadRequest as error:
            self.notes.append(Message("brapi.call_left_out", cause=error.message))
        except (Refused, Interrupted) as error:
            if not self.accepts_incomplete:
                raise type(error)(Message("brapi.optional_failed", cause=error.message)) from error
            self.refuse_incomplete(error.message)

    def one(self, call: str, id_field: str, record_id: str) -> Record:
        """Get one record by its ID, from its own address or else from the call's list."""
        if (call, record_id) not in self._listed_by_id:
            with suppress(NotOffered, BadRequest):
                result = self.answer_in(self.web.get(self.url(call, record_id)), f"{call}/{record_id}")["result"]
                if result and isinstance(result, dict):
                    return result
            # A server that ignores the filter gives all its records, which then serve for the next IDs.
            records = self._all_records(call, id_field, partial(self.page_of, call, {id_field: record_id}))
            self._listed_by_id |= {(call, text_at(record, id_field)): record for record in records}
        if (call, record_id) not in self._listed_by_id:
            raise NotOffered(Message("brapi.not_offered", base=self.server.base, call=f"{call}/{record_id}"))
        return self._listed_by_id[call, record_id]

    def listed(self, call: str, id_field: str, **filters: str) -> list[Record]:
        """Get all the records of a call. Servers ignore filters that they do not know, so IDs are filtered again."""
        records = self._all_records(call, id_field, partial(self.page_of, call, filters))
        for name, wanted in filters.items():
            if name.endswith("DbId"):
                records = [record for record in records if text_at(record, name) in (wanted, "")]
        return records

    def page_of(self, call: str, filters: Mapping[str, str], paging: Record) -> Record:
        """Get one page of a call."""
        return self.answer_in(self.web.get(self.url(call), {**filters, **paging}), call)

    def searched(self, call: str, id_field: str, body: Mapping[str, object]) -> list[Record]:
        """Get all the records that a search finds, whether the server answers at once or saves the search."""
        saved_searches: dict[int, str] = {}

        def ask(paging: Record) -> Reply:
            size = paging["pageSize"]
            if size not in saved_searches:
                reply = self.web.ask("POST", self.url(f"search/{call}"), json={**body, **paging})
                search_id = self._saved_as(reply, call)
                if not search_id:
                    return reply
                saved_searches[size] = search_id
            return self._when_ready(call, saved_searches[size], paging)

        def page(paging: Record) -> Record:
            request = request_line("POST", self.url(f"search/{call}"), body={**body, **paging})
            return self.answer_in(self.web.kept(request, partial(ask, paging)), f"search/{call}")

        return self._all_records(f"search/{call}", id_field, page)

    def searched_by_id(self, call: str, id_field: str, ids: Sequence[str], **options: object) -> list[Record]:
        """Search for the records with these IDs, some hundreds at a time."""
        batches = (list(ids[start : start + IDS_IN_A_SEARCH]) for start in range(0, len(ids), IDS_IN_A_SEARCH))
        return [record for ids in batches for record in self.searched(call, id_field, {f"{id_field}s": ids, **options})]

    def each(self, call: str, id_field: str, ids: Sequence[str]) -> list[Record]:
        """Get the records with these IDs one by one, as far as the server has them."""
        records = []
        for record_id in ids:
            with suppress(NotOffered):
                records.append(self.one(call, id_field, record_id))
            self.on_page(call, len(records), len(ids))
        return records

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
        if reply.status not in (200, ACCEPTED) or "searchResultsDbId" not in reply.text:
            return ""
        return text_at(self.answer_in(reply, f"search/{call}"), "result", "searchResultsDbId")

    def _when_ready(self, call: str, search_id: str, paging: Record) -> Reply:
        """Ask every second for a page of a saved search, until the server has it."""
        for _ in range(MOST_POLLS):
            reply = self.web.ask("GET", self.url(f"search/{call}", search_id), paging)
            if reply.status != ACCEPTED:
                return reply
            self.web.pause(1)
        raise Interrupted(Message("brapi.search_too_slow", host=self.server.host, call=call))

    def _all_records(self, call: str, id_field: str, page: Page) -> list[Record]:
        """Get the records of all pages, each once. A list that has moved since an earlier attempt starts again."""

        def identify(row: Record) -> Hashable:
            return text_at(row, id_field) or msgspec.json.encode(row)

        def records_of(pages: Page) -> list[Record]:
            return [row for _, rows in self.pages(call, pages, identify) for row in rows.values()]

        try:
            return records_of(self._checked_at_the_seam(page))
        except _ListMoved:
            with self.web.journal.afresh():
                return records_of(page)

    def _checked_at_the_seam(self, page: Page) -> Page:
        """Make a pager that asks again for the last page of an earlier attempt, once it has gone beyond that.

        If a record before it was added or removed meanwhile, the pages have slid, and joining them would lose records.
        """
        journal = self.web.journal
        last_resumed: list[tuple[Record, Record]] = []

        def checked(paging: Record) -> Record:
            n_resumed = journal.n_resumed
            answer = page(paging)
            if journal.n_resumed > n_resumed:
                last_resumed[:] = [(paging, answer)]
            elif last_resumed:
                earlier_paging, earlier = last_resumed.pop()
                with journal.afresh():
                    if page(earlier_paging)["result"] != earlier["result"]:
                        raise _ListMoved
            return answer

        return checked

    def pages(
        self, call: str, page: Page, identify: Callable[[Record], Key], sizes: Sequence[int] = PAGE_SIZES
    ) -> Iterator[tuple[Record, dict[Key, Record]]]:
        """Yield each page's answer with its new records by key, until the count is reached or a page has none.

        The number of pages that a server states is not relied on. Nor is a count that ends with a full page, since
        some servers count only what they have given so far. At the end the records are checked against the count.
        """
        size, answer = self._first_page(page, sizes)
        seen: set[Key] = set()
        totals = []
        earlier_rows: list[Record] = []
        for number in count():
            rows = self._rows_in(answer, call)
            total = _paging_number(answer, "totalCount")
            # A later page that counts only its own records says nothing of the whole.
            if total and (not number or len(rows) not in (0, total)):
                totals.append(total)
            fresh = {} if rows == earlier_rows else {key: row for row in rows if (key := identify(row)) not in seen}
            seen.update(fresh)
            if number >= MOST_PAGES or len(seen) > MOST_RECORDS:
                raise InputError(Message("brapi.endless", call=call, n_records=len(seen), n_pages=number + 1))
            yield answer, fresh
            self.on_page(call, len(seen), total)
            # A server that counts pages from 1 gives nothing for page 0, or the same as for page 1.
            may_count_from_one = number <= 1 and total != len(seen) and bool(rows or total)
            is_full = len(rows) in (size, _paging_number(answer, "pageSize"))
            if (not fresh and not may_count_from_one) or (len(seen) == total and not is_full):
                if rows == earlier_rows and len(rows) == size and not total:
                    self.refuse_incomplete(Message("brapi.page_ignored", call=call, n_records=len(seen)))
                break
            is_short = len(rows) < len(earlier_rows)
            earlier_rows = rows
            try:
                answer = page(_paging(number + 1, size, answer))
            except (Refused, NotOffered) as error:
                # Some servers call a page past the last an error. Short of the count, it cannot be that.
                may_be_past_the_end = is_short or isinstance(error, NotOffered) or "page" in _words_of(error)
                if len(seen) < total or not may_be_past_the_end:
                    if not self.accepts_incomplete:
                        raise Refused(error.message) from error
                    self.refuse_incomplete(error.message)
                    return
                break
        self.check_count(call, len(seen), totals)

    def _first_page(self, page: Page, sizes: Sequence[int]) -> tuple[int, Record]:
        """Find the largest page size for which the server gives a first page, and give it with that page."""
        for size in sizes[:-1]:
            try:
                return size, page(_paging(0, size))
            except Refused as error:
                if not any(word in _words_of(error) for word in ("size", "page", "max", "limit")):
                    raise
        return sizes[-1], page(_paging(0, sizes[-1]))

    def _rows_in(self, answer: Record, call: str) -> list[Record]:
        result = answer["result"]
        rows = result if isinstance(result, list) else at(result, "data")
        if rows is None and isinstance(result, dict):
            return []
        if rows == [""]:
            # Breedbase's empty list of call sets.
            return []
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(Message("brapi.not_brapi", base=self.server.base, call=call))
        return rows

    def check_count(self, call: str, n_records: int, totals: list[int]) -> None:
        """Compare the records with the counts that the server gave. A count may grow, as Breedbase's once did.

        One that falls means that records were removed, and that others may have slid onto a page already read.
        """
        if totals != sorted(totals):
            self.refuse_incomplete(Message("brapi.count_fell", call=call, first=max(totals), last=totals[-1]))
        elif totals and n_records < totals[0]:
            self.refuse_incomplete(Message("brapi.fewer_than_stated", call=call, n_records=n_records, stated=totals[0]))
        elif set(totals) - {n_records}:
            counts = [f"{total:,}" for total in dict.fromkeys([totals[0], totals[-1]])]
            self.notes.append(Message("brapi.count_unreliable", call=call, n_records=n_records, counts=counts))

    def refuse_incomplete(self, fault: Message) -> None:
        """Refuse a fetch that lacks records or, if the user accepts that, note it."""
        if not self.accepts_incomplete:
            raise InputError(Message("brapi.incomplete", fault=fault))
        self.notes.append(Message("brapi.incomplete_accepted", fault=fault))


def _words_of(error: InputError) -> str:
    """Give what the server said in an error, in small letters."""
    return str(error.message.arguments.get("text", "")).casefold()


def _paging_number(answer: Record, name: str) -> int:
    return count_at(answer, "metadata", "pagination", name)


def _paging(number: int, size: int, previous: Record | None = None) -> Record:
    """Ask for a page by its number, and by the token of the previous answer, which version 2.0 has for genotypes."""
    token = text_at(previous, "metadata", "pagination", "nextPageToken")
    return {"page": number, "pageSize": size} | ({"pageToken": token} if token else {})
