"""One server, asked with time limits and a few retries. No request goes to any other host."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote_plus, urlencode

from gs_core import __version__
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.servers.addresses import host_of
from gs_core.ingest.servers.replies import Journal, Reply

if TYPE_CHECKING:
    import httpx

TOO_MANY_REQUESTS = 429
PASSING_FAULTS = (408, TOO_MANY_REQUESTS, 500, 502, 503, 504)
MOST_BYTES = 500_000_000
MOST_REDIRECTS = 5
LONGEST_EXCERPT = 300
HIDDEN = "[hidden]"
# Hiding a shorter secret in replies could change the data themselves.
SHORTEST_HIDDEN_IN_DATA = 8


class Interrupted(InputError):
    """A fault of the network, the server or the sign-in, after which a fetch can go on from where it was."""


@dataclass(frozen=True)
class Patience:
    """How often a request is tried, and the seconds to wait for a connection, for data, for a reply, and to retry."""

    attempts: int = 5
    connecting: float = 15
    silence: float = 180
    whole_reply: float = 900
    first_pause: float = 1
    longest_pause: float = 120


IN_A_JOB = Patience()
WHILE_A_USER_WAITS = Patience(attempts=2, connecting=8, silence=40, whole_reply=60, longest_pause=5)


class Web:
    """The server at `address`, with the `journal` of its replies. Use it in a `with` block.

    `token` is sent as a bearer token. `pause` is called with the seconds to wait before a retry.
    """

    def __init__(
        self,
        address: str,
        journal: Journal | None = None,
        token: str = "",
        patience: Patience = IN_A_JOB,
        pause: Callable[[float], None] | None = None,
    ) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError(Message("web.token_malformed"))
        self.address = address
        self.host = host_of(address)
        self.journal = journal or Journal()
        self.token = token
        self.patience = patience
        self.pause = pause or time.sleep
        self.secrets = spellings_of(token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        headers = {"User-Agent": f"Winnow/{__version__}"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        return httpx.Client(
            headers=headers,
            timeout=httpx.Timeout(self.patience.silence, connect=self.patience.connecting),
            follow_redirects=True,
            max_redirects=MOST_REDIRECTS,
            event_hooks={"request": [self._refuse_other_host]},
        )

    def _refuse_other_host(self, request: "httpx.Request") -> None:
        """Stop a redirect that leaves the host or its encryption, before anything is sent there."""
        url = request.url
        is_downgraded = url.scheme != "https" and self.address.startswith("https:")
        if url.netloc.decode() != self.host or is_downgraded:
            elsewhere = self.excerpt(f"{url.scheme}://{url.netloc.decode()}")
            raise InputError(Message("web.redirected", host=self.host, elsewhere=elsewhere))

    def get(self, url: str, query: Mapping[str, object] | None = None) -> Reply:
        """Give the reply to a GET, from the journal if it is there."""
        return self.kept(request_line("GET", url, query), lambda: self.ask("GET", url, query))

    def kept(self, request: str, ask: Callable[[], Reply]) -> Reply:
        """Give the journal's reply to a request. If it has none, `ask` gets one, which is recorded."""
        reply = self.journal.recall(request)
        if reply is None:
            answer = ask()
            reply = Reply(request, answer.status, answer.fetched, answer.text)
            self.journal.keep(reply)
        return reply

    def ask(
        self, method: str, url: str, query: Mapping[str, object] | None = None, *, once: bool = False, **body: Any
    ) -> Reply:
        """Send a request, with httpx's `json` or `data` as its body, and give the reply without recording it.

        A broken connection or a passing fault of the server is tried again, unless the request may be sent only
        `once`. Any other status is the caller's to judge.
        """
        import httpx

        attempts = 1 if once else self.patience.attempts
        for attempt in range(1, attempts + 1):
            wait = self.patience.first_pause * 2 ** (attempt - 1)
            try:
                response, text = self._send(method, url, query, body)
            except httpx.RequestError as error:
                fault = Message(
                    "web.unreachable", host=self.host, cause=self.excerpt(str(error) or type(error).__name__)
                )
            else:
                if response.status_code not in PASSING_FAULTS:
                    now = datetime.now(UTC).isoformat(timespec="seconds")
                    return Reply(request_line(method, url, query), response.status_code, now, text)
                fault = Message(
                    "web.server_fault", host=self.host, status=response.status_code, text=self.excerpt(text)
                )
                wait = max(wait, self.asked_wait(response, text))
            if wait > self.patience.longest_pause:
                raise Interrupted(Message("web.come_back_later", fault=fault, minutes=-(-wait // 60)))
            if attempt < attempts:
                self.pause(wait)
        raise Interrupted(fault)

    def asked_wait(self, response: "httpx.Response", text: str) -> float:
        """Give the seconds that a server asks for before a retry. Retry-After has a number of seconds, or a date."""
        header = response.headers.get("Retry-After", "").strip()
        if header.isdecimal():
            return float(header[:9])
        try:
            return parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return 0

    def _send(
        self, method: str, url: str, query: Mapping[str, object] | None, body: Mapping[str, Any]
    ) -> tuple["httpx.Response", str]:
        """Make one attempt, and read the reply as UTF-8. One that is too large or too slow is given up."""
        import httpx

        deadline = time.monotonic() + self.patience.whole_reply
        content = bytearray()
        with self._client.stream(method, _with_query(url, query), **body) as response:
            for part in response.iter_bytes():
                content += part
                if len(content) > MOST_BYTES:
                    raise InputError(Message("web.too_large", host=self.host, megabytes=MOST_BYTES // 10**6))
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The reply took too long")
        if response.request.method != method:
            # After most redirects a POST goes on as a GET, whose answer would pass for that to the POST.
            elsewhere = self.excerpt(str(response.url))
            raise InputError(Message("web.redirected", host=self.host, elsewhere=elsewhere))
        text = content.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
        for secret in self.secrets:
            if len(secret) >= SHORTEST_HIDDEN_IN_DATA or not response.is_success:
                text = text.replace(secret, HIDDEN)
        return response, text

    def excerpt(self, text: str) -> str:
        """Shorten a server's words for a message, and take out any secret that they repeat."""
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return " ".join(text[: 10 * LONGEST_EXCERPT].split())[:LONGEST_EXCERPT]


def spellings_of(secret: str) -> list[str]:
    """List the ways in which a server may repeat a secret: as it is, in JSON, or in a form. The longest come first."""
    in_json = json.dumps(secret)[1:-1]
    spellings = {secret, in_json, in_json.replace("/", "\\/"), quote_plus(secret)}
    return sorted(spellings - {""}, key=len, reverse=True)


def _with_query(url: str, query: Mapping[str, object] | None) -> str:
    return f"{url}?{urlencode(query)}" if query else url


def request_line(method: str, url: str, query: Mapping[str, object] | None = None, body: object = None) -> str:
    """Write a request as the journal names it."""
    line = f"{method} {_with_query(url, query)}"
    return line if body is None else f"{line} {json.dumps(body, sort_keys=True, ensure_ascii=False)}"
