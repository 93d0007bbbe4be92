"""A guest list that stands in for your application. Start it with: python3 app.py [PORT]"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGE = Path(__file__).with_name("index.html")
FIRST_GUESTS = ["Alder", "Birch"]
guests = list(FIRST_GUESTS)


class Handler(BaseHTTPRequestHandler):
    """Serves the page, the API that the page and the checks call, and a reset for the tasks."""

    def answer(self) -> None:
        route = f"{self.command} {self.path}"
        if route == "GET /":
            self.send("text/html", PAGE.read_bytes())
            return
        if route == "POST /api/guests":
            guests.append(self.sent_name())
        elif route == "DELETE /api/guests":
            name = self.sent_name()
            guests[:] = [guest for guest in guests if guest != name]
        elif route == "POST /test/reset":
            guests[:] = FIRST_GUESTS
        elif route != "GET /api/guests":
            self.send_error(404)
            return
        self.send("application/json", json.dumps({"guests": guests}).encode())

    do_GET = do_POST = do_DELETE = answer

    def sent_name(self) -> str:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        return str(json.loads(body)["name"])

    def send(self, content_type: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the requests out of the terminal."""


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8300
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        sys.exit(f"Cannot listen on port {port}: {error.strerror}.")
    print(f"The guest list is at http://127.0.0.1:{port}", file=sys.stderr)
    server.serve_forever()
