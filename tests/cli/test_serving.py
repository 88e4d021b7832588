import pytest

from gs_core.cli.dashboard import Serving
from gs_core.domain.errors import InputError
from tests.browser.provider import sign_in_settings

URL = "https://winnow.example.org"


def test_by_default_only_loopback_is_served():
    assert "--server.address=127.0.0.1" in Serving().flags()


@pytest.mark.parametrize("serving", [Serving("0.0.0.0"), Serving("0.0.0.0", URL), Serving(url=URL)])
def test_others_are_served_only_with_sign_in_or_on_a_trusted_network(serving):
    with pytest.raises(InputError, match="--sign-in"):
        serving.flags()


def test_a_trusted_network_accepts_only_its_own_host():
    assert "--server.allowedHosts=winnow.example.org" in Serving("0.0.0.0", URL, trusted_network=True).flags()
    with pytest.raises(InputError, match="--url"):
        Serving("0.0.0.0", trusted_network=True).flags()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[auth]", "[other]", "lacks"),
        ("/oauth2callback", "/", "redirect_uri"),
        ("only for tests ", "x", "32"),
        ("=", "", "TOML"),
    ],
)
def test_faulty_sign_in_settings_are_named(tmp_path, old, new, message):
    (path := tmp_path / "s.toml").write_text(sign_in_settings("http://127.0.0.1", URL).replace(old, new))
    with pytest.raises(InputError, match=message):
        Serving(url=URL, sign_in=path).flags()
