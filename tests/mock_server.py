"""An HTTP server on loopback, in a thread, with a log of its requests and with faults that a test can order."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    """A request as it came. `target` is its path with its query, still escaped."""

    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Response:
    """A `body` that is not text is sent as JSON. One that `is_cut` breaks off halfway."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    is_cut: bool = False


CUT = Response("x" * 1000, is_cut=True)


class MockServer:
    """Serves what a subclass's `answer` gives, within a `with` block. `requests` lists all that it has received."""

    def __init__(self):
        self.requests = []
        self._faults = []
        self._connections = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True)
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.url = f"http://{self.host}"

    def answer(self, request):
        return Response("Not found", 404)

    def fail(self, response, *, matching="", after=0, times=1):
        """Give this response, or that of a function of the request, in place of some answers.

        It goes to requests whose target holds `matching`, once `after` of those have been answered.
        """
        self._faults.append({"response": response, "matching": matching, "after": after, "times": times})

    def mend(self):
        self._faults.clear()

    def respond(self, request):
        self.requests.append(request)
        for fault in self._faults:
            if fault["matching"] in request.target:
                fault["after"] -= 1
                if -fault["times"] <= fault["after"] < 0:
                    return fault["response"](request) if callable(fault["response"]) else fault["response"]
        return self.answer(request)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *raised):
        self.stop()

    def stop(self):
        if self._thread.is_alive():
            self._http.shutdown()
            self._thread.join()
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.mock._connections.append(self.connection)
        with suppress(ConnectionError):
            super().handle()

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.mock.respond(Request(self.command, self.path, self.headers, body))
        is_text = isinstance(response.body, str)
        content = (response.body if is_text else json.dumps(response.body)).encode()
        headers = {"Content-Type": "text/plain; charset=utf-8" if is_text else "application/json"}
        self.send_response(response.status)
        for name, value in (headers | {"Content-Length": len(content)} | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if response.is_cut else content)
        self.close_connection |= response.is_cut

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *arguments):
        pass
