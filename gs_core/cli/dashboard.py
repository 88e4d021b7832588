"""Starts the dashboard on loopback, and opens it once it answers."""

import socket
import threading
import time
import webbrowser
from pathlib import Path

from gs_core.data.errors import InputError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


def app_script() -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "_dashboard" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def open_when_ready(port: int) -> None:
    while True:
        try:
            socket.create_connection((LOOPBACK, port), timeout=1).close()
        except OSError:
            time.sleep(0.2)
        else:
            webbrowser.open(f"http://{LOOPBACK}:{port}")
            return


def serve(port: int | None, *, open_browser: bool) -> None:
    from streamlit.web import cli

    free = next(filter(is_free, [port] if port else USUAL_PORTS), None)
    if free is None:
        raise InputError(f"Port {port or USUAL_PORTS[0]} is in use. Choose another (--port).")
    if open_browser:
        threading.Thread(target=open_when_ready, args=(free,), daemon=True).start()
    flags = [f"--server.port={free}", f"--server.address={LOOPBACK}", "--server.headless=true"]
    cli.main(["run", str(app_script()), *flags], prog_name="streamlit")
