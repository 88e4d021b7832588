"""The address of a server, as a user types it, and which addresses may be reached."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit, urlunsplit

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

USUAL_PORTS = {"http": 80, "https": 443}


def checked_address(typed: str) -> str:
    """Give a typed address with its scheme, by default https, and without a query or a final slash.

    One that holds a user name or a password is refused, since addresses are stored and shown.
    """
    import httpx

    text = typed.strip()
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
    except httpx.InvalidURL as error:
        raise InputError(Message("web.not_an_address")) from error
    if url.userinfo:
        raise InputError(Message("web.secret_in_address"))
    if url.scheme not in USUAL_PORTS or not url.host or b"%" in url.raw_host or not 0 < (url.port or 1) < 2**16:
        raise InputError(Message("web.not_an_address"))
    parts = urlsplit(str(url))
    return urlunsplit((parts.scheme, parts.netloc, parts.path.rstrip("/"), "", ""))


def host_of(address: str) -> str:
    """Give the host of a checked address, with its port unless that is the usual one."""
    return urlsplit(address).netloc


def is_exposed(address: str) -> bool:
    """Whether what is sent to a checked address crosses a network unencrypted."""
    parts = urlsplit(address)
    if parts.scheme == "https" or parts.hostname == "localhost":
        return False
    try:
        return not ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return True


def refuse_unlisted(address: str, hosts: Collection[str]) -> None:
    """Refuse a checked address unless its host is listed. A host that is listed without a port has the usual ones."""
    if host_of(address) not in hosts:
        raise InputError(Message("web.host_not_listed", host=host_of(address)))
