"""Starts the dashboard: on loopback, where it opens once it answers, or for a team."""

import os
import socket
import threading
import time
import tomllib
import webbrowser
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.servers.addresses import checked_address, host_of

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
SIGN_IN_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
SHORTEST_SECRET = 32


@dataclass(frozen=True)
class Serving:
    """Where and to whom the dashboard is served.

    `url` is the address that visitors type, and `sign_in` a file of Streamlit's secrets. Visitors may fetch data
    only from the `allowed_hosts`.
    """

    address: str = LOOPBACK
    url: str | None = None
    sign_in: Path | None = None
    trusted_network: bool = False
    allowed_hosts: tuple[str, ...] = ()

    def flags(self) -> list[str]:
        """Give Streamlit's flags for these settings. Settings that would let others in unasked are refused."""
        flags = [f"--server.address={self.address}", "--server.headless=true"]
        if self == Serving():
            return flags
        if bool(self.sign_in) == self.trusted_network:
            raise InputError(Message("serving.sign_in_or_trust"))
        url = urlsplit(self.url or "")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise InputError(Message("serving.no_url"))
        if self.sign_in:
            _check_sign_in(self.sign_in, f"{str(self.url).rstrip('/')}/oauth2callback")
            flags.append(f"--secrets.files={self.sign_in.resolve()}")
        options = {"server.allowedHosts": url.hostname, "browser.serverAddress": url.hostname}
        options["server.baseUrlPath"] = url.path.strip("/")
        return flags + [f"--{name}={value}" for name, value in options.items()]


def _check_sign_in(path: Path, callback: str) -> None:
    """Refuse a file of sign-in settings that is incomplete, leads elsewhere, or has a weak secret."""
    if find_spec("authlib") is None:
        raise InputError(Message("serving.no_authlib"))
    try:
        auth = tomllib.loads(path.read_text(encoding="utf-8")).get("auth", {})
    except (OSError, ValueError) as error:
        raise InputError(Message("serving.not_toml", file=path.name, cause=error)) from error
    lacking = [key for key in SIGN_IN_KEYS if not isinstance(auth, dict) or not auth.get(key)]
    if lacking:
        raise InputError(Message("serving.keys_lacking", file=path.name, keys=lacking))
    if auth["redirect_uri"] != callback:
        raise InputError(Message("serving.wrong_redirect", file=path.name, callback=callback))
    if len(str(auth["cookie_secret"])) < SHORTEST_SECRET:
        raise InputError(Message("serving.short_secret", file=path.name, least=SHORTEST_SECRET))


def app_script() -> Path:
    """Find the dashboard's script, in an installed package or in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_dashboard" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"


def is_free(address: str, port: int) -> bool:
    """Whether a server could listen on this address and port."""
    try:
        socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except OSError:
        return False
    return True


def open_when_ready(port: int) -> None:
    """Wait until the dashboard answers, and then open it in the browser."""
    while True:
        try:
            socket.create_connection((LOOPBACK, port), timeout=1).close()
        except OSError:
            time.sleep(0.2)
        else:
            webbrowser.open(f"http://{LOOPBACK}:{port}")
            return


def serve(port: int | None, serving: Serving, *, open_browser: bool) -> None:
    """Run the dashboard until it is stopped. For one user, the first free one of the usual ports is taken."""
    from streamlit.web import cli

    flags = serving.flags()
    is_alone = serving == Serving()
    # A team's address must not wander to another port.
    usual_ports = USUAL_PORTS if is_alone else USUAL_PORTS[:1]
    ports = [port] if port else usual_ports
    free = next((candidate for candidate in ports if is_free(serving.address, candidate)), None)
    if free is None:
        raise InputError(Message("serving.port_in_use", port=ports[0], address=serving.address))
    if serving.trusted_network:
        os.environ["WINNOW_TRUSTED_NETWORK"] = "1"
    hosts = [host_of(checked_address(host)) for host in serving.allowed_hosts]
    os.environ["WINNOW_ALLOWED_HOSTS"] = " ".join(hosts)
    if open_browser and is_alone:
        threading.Thread(target=open_when_ready, args=(free,), daemon=True).start()
    cli.main(["run", str(app_script()), f"--server.port={free}", *flags], prog_name="streamlit")
