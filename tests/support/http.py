"""A small threaded HTTP server on loopback, which a function answers."""

import json
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()
"""An answer that closes the connection without a word."""


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass
class Response:
    body: str | bytes | dict | Iterable[bytes] = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if answer is not DROP:
            with suppress(OSError):
                self._send(answer if isinstance(answer, Response) else Response(answer))

    do_POST = do_OPTIONS = do_GET

    def _send(self, response):
        body, kind = response.body, "text/html; charset=utf-8"
        if isinstance(body, dict):
            body, kind = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        self.send_response(response.status)
        for name, value in ({"Content-Type": kind} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def http_server(answer, port=0, tls=None):
    """Yields the server, with its `url`, the `requests` it got, and `closing`, to wait on."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.answer, server.requests, server.closing = answer, [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def site(pages, **options):
    """Serves a page, or a function of the request, at each path."""

    def answer(request):
        page = pages.get(request.path.partition("?")[0], Response("Not found", 404))
        return page(request) if callable(page) else page

    return http_server(answer, **options)
