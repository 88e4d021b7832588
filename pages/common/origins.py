"""Turns away connections from other sites' pages, before Streamlit sees them.

Streamlit would turn them away too, but only after asking other hosts for this machine's address.
"""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

POLICY_VIOLATION = 1008


class KnownOriginsOnly:
    """Middleware that passes on only the WebSockets that Streamlit accepts without a look-up."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and not _is_known(Headers(scope=scope)):
            await WebSocketClose(POLICY_VIOLATION)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


def _is_known(headers: Headers) -> bool:
    """Whether the page that connects is this server's, under the address of the request or the one for visitors."""
    if "origin" not in headers:
        return True
    origin = urlsplit(headers["origin"])
    known_hosts = ("localhost", "127.0.0.1", st.get_option("browser.serverAddress"))
    return origin.netloc == headers.get("host") or origin.hostname in known_hosts
