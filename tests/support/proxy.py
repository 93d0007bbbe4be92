"""An HTTP proxy on loopback. Like a company's, it knows names that this machine does not."""

import base64
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = list(iter(self.rfile.readline, b"\r\n"))
        self.server.requests.append(f"{method} {target}")
        address = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if self.server.authorization not in b"".join(headers):
            return self.wfile.write(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\n\r\n")
        # As most proxies do, it opens no tunnel to port 80.
        if address.hostname not in self.server.ports or target.endswith(":80"):
            return self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        with socket.create_connection(("127.0.0.1", self.server.ports[address.hostname])) as far:
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = target.removeprefix(f"http://{address.netloc}")
                kept = [line for line in headers if not line.lower().startswith(b"proxy-")]
                far.sendall(f"{method} {path} {version}\r\n".encode() + b"".join(kept) + b"\r\n")
            threading.Thread(target=_copy, args=[self.connection, far], daemon=True).start()
            return _copy(far, self.connection)


def _copy(source, sink):
    with suppress(OSError):
        while chunk := source.recv(65536):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def http_proxy(ports, password="pr0xy-p@ss"):
    """`ports` gives the loopback port of each name. Yields the server, with `url` and `requests`."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.ports, server.requests = ports, []
        server.authorization = base64.b64encode(f"me:{password}".encode())
        server.url = (
            f"http://me:{password.replace('@', '%40')}@127.0.0.1:{server.server_address[1]}"
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def proxy_variables(proxy_url):
    names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
    return dict.fromkeys(names, proxy_url) | {"NO_PROXY": "", "no_proxy": ""}
