"""Streamlit looks up the machine's address when a page of an unknown origin connects. No test here opens a socket."""

import asyncio

import pytest
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

import app
from pages.common.origins import KnownOriginsOnly


@pytest.fixture
def look_ups(monkeypatch):
    calls = []
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: calls.append("looked up"))
    return calls


def reaches_streamlit(origin):
    reached = []

    async def streamlit(scope, receive, send):
        reached.append(is_url_from_allowed_origins(origin))

    async def send(message):
        assert message["type"] == "websocket.close"

    scope = {"type": "websocket", "headers": [(b"host", b"127.0.0.1:8501"), (b"origin", origin.encode())]}
    asyncio.run(KnownOriginsOnly(streamlit)(scope, None, send))
    return reached == [True]


@pytest.mark.parametrize(
    ("origin", "is_known"),
    [
        ("http://127.0.0.1:8501", True),
        ("http://localhost:8501", True),
        ("https://elsewhere.invalid", False),
        ("null", False),
    ],
)
def test_no_origin_leads_to_a_look_up(look_ups, origin, is_known):
    assert (reaches_streamlit(origin), look_ups) == (is_known, [])


def test_the_middleware_is_in_place_and_still_needed(look_ups):
    assert KnownOriginsOnly in [middleware.cls for middleware in app.app._user_middleware]
    assert not is_url_from_allowed_origins("https://elsewhere.invalid")
    assert look_ups
