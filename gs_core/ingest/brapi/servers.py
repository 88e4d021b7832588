"""The kinds of BrAPI server: where each has its calls, and how one signs in to it."""

import json
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase
from gs_core.ingest.servers.addresses import checked_address, host_of
from gs_core.ingest.servers.web import Web, spellings_of

ServerKind = Literal["breedbase", "bms", "gigwa", "germinate", "other"]
SERVER_KINDS: dict[ServerKind, str] = {
    "breedbase": phrase("Breedbase or T3"),
    "bms": "BMS",
    "gigwa": "Gigwa",
    "germinate": "Germinate",
    "other": phrase("Another BrAPI server"),
}
CALLS = "/brapi/v2"
# What stands between an application's address and its calls.
BEFORE_CALLS = {"gigwa": "/rest", "germinate": "/api"}


@dataclass(frozen=True)
class Server:
    """A server of this `kind`, whose calls begin with `base`, which ends in /brapi/v2."""

    base: str
    kind: ServerKind = "other"

    @property
    def host(self) -> str:
        """The server's host."""
        return host_of(self.base)


def server_at(typed: str, kind: ServerKind | None = None) -> Server:
    """Find the calls of the server at a typed address. Without a `kind`, the address's path may tell it."""
    address = checked_address(typed)
    if "/brapi/v1" in address:
        raise InputError(Message("brapi.version_1"))
    root = re.split(r"/brapi(?:/v2)?(?:/|$)", address.replace("://", ":::", 1))[0].replace(":::", "://", 1)
    path = urlsplit(root).path
    kind = kind or _kind_of(path, is_whole=root != address)
    if kind == "bms" and not re.search("/bmsapi/[^/]+$", path):
        raise InputError(Message("brapi.crop_needed"))
    if root == address and not path.endswith(BEFORE_CALLS.get(kind, "")):
        root += BEFORE_CALLS[kind]
    return Server(root + CALLS, kind)


def _kind_of(path: str, *, is_whole: bool) -> ServerKind:
    if "/bmsapi" in path:
        return "bms"
    if path.endswith("/rest") or "gigwa" in path.casefold():
        return "gigwa"
    if (is_whole and path.endswith("/api")) or "germinate" in path.casefold():
        return "germinate"
    return "other"


def sign_in(web: Web, server: Server, user: str, password: str) -> str:
    """Exchange a user's name and password for a token. Neither is recorded."""
    root = server.base.removesuffix(CALLS)
    urls = {
        "bms": f"{root.rpartition('/')[0]}{CALLS}/token",
        "gigwa": f"{root}/gigwa/generateToken",
        "germinate": f"{root}/token",
    }
    web.secrets += spellings_of(password)
    credentials = {"username": user, "password": password}
    if server.kind in urls:
        reply = web.ask("POST", urls[server.kind], once=True, json=credentials)
    else:
        # Breedbase refuses a JSON object.
        reply = web.ask("POST", f"{server.base}/token", once=True, data=credentials)
    if reply.status in (404, 405, 501):
        raise InputError(Message("brapi.no_sign_in", host=server.host))
    try:
        answer = json.loads(reply.text)
    except ValueError:
        answer = None
    token = answer.get("access_token") or answer.get("token") if isinstance(answer, dict) else None
    if not 200 <= reply.status < 300 or not isinstance(token, str) or not token:
        raise InputError(Message("brapi.sign_in_failed", host=server.host))
    return token
