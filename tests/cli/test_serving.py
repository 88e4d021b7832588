import os

import pytest
from streamlit.web import cli

from gs_core.cli import dashboard
from gs_core.cli.dashboard import Serving
from tests.browser.provider import sign_in_settings
from tests.refusals import refused
from tests.support import winnow

URL = "https://winnow.example.org"


def test_by_default_only_loopback_is_served():
    assert "--server.address=127.0.0.1" in Serving().flags()


@pytest.mark.parametrize("serving", [Serving("0.0.0.0"), Serving("0.0.0.0", URL), Serving(url=URL)])
def test_others_are_served_only_with_sign_in_or_on_a_trusted_network(serving):
    with refused("serving.sign_in_or_trust"):
        serving.flags()


def test_a_trusted_network_accepts_only_its_own_host():
    assert "--server.allowedHosts=winnow.example.org" in Serving("0.0.0.0", URL, trusted_network=True).flags()
    with refused("serving.no_url"):
        Serving("0.0.0.0", trusted_network=True).flags()


@pytest.mark.parametrize(
    ("old", "new", "id", "values"),
    [
        ("[auth]", "[other]", "serving.keys_lacking", {"file": "s.toml"}),
        ("/oauth2callback", "/", "serving.wrong_redirect", {"callback": f"{URL}/oauth2callback"}),
        ("only for tests ", "x", "serving.short_secret", {"least": 32}),
        ("=", "", "serving.not_toml", {"file": "s.toml"}),
    ],
)
def test_faulty_sign_in_settings_are_named(tmp_path, old, new, id, values):
    (path := tmp_path / "s.toml").write_text(sign_in_settings("http://127.0.0.1", URL).replace(old, new))
    with refused(id, **values):
        Serving(url=URL, sign_in=path).flags()


@pytest.mark.parametrize(
    ("typed", "listed"), [([], ""), (["https://BMS.example/bmsapi", "b.example:8080"], "bms.example b.example:8080")]
)
def test_the_pages_are_told_the_hosts_that_are_allowed_and_no_others(typed, listed, monkeypatch):
    monkeypatch.setenv("WINNOW_ALLOWED_HOSTS", "stale.example")
    monkeypatch.setenv("WINNOW_TRUSTED_NETWORK", "")
    monkeypatch.setattr(dashboard, "is_free", lambda address, port: True)
    monkeypatch.setattr(cli, "main", lambda *arguments, **options: None)
    assert winnow("--url", URL, "--trusted-network", *(f"--allow-host={host}" for host in typed)) == 0
    assert os.environ["WINNOW_ALLOWED_HOSTS"] == listed
