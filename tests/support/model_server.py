"""A scripted OpenAI-compatible server on loopback.

    with model_server("click('12')", Failure(429, "Slow down."), "finish()") as server:
        ...  # use server.base_url, then look at server.requests

Each request takes the next entry of the script, and the last entry repeats. An entry is an
answer's text, an Answer, a Failure, or a function from the Request to one of those.

The client's neutral prompt, with which it checks an endpoint, uses up no entry and is kept apart,
in `server.checks`. It fails if the next entry is a Failure, and is as slow as the next Answer.
`server.on_check`, a function like those in a script, answers it instead if it is set.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

NEUTRAL_PROMPT = "Reply with the word OK."


@dataclass(frozen=True)
class Request:
    headers: dict[str, str]
    """By lower-case name."""
    body: dict[str, Any]
    path: str = ""
    """With its query."""

    @property
    def text(self) -> str:
        """The text of all its messages."""
        texts = []
        for message in self.body["messages"]:
            content = message["content"] or ""
            texts += [content] if isinstance(content, str) else [p.get("text", "") for p in content]
        return "\n".join(texts)

    @property
    def images(self) -> int:
        contents = (m["content"] for m in self.body["messages"] if isinstance(m["content"], list))
        return sum(part["type"] == "image_url" for content in contents for part in content)


@dataclass(frozen=True)
class Answer:
    text: str | None
    tokens: tuple[int, int] | None = (100, 10)
    """Input and output; None reports no usage."""
    finish_reason: str = "stop"
    tool_calls: list[dict[str, Any]] | None = None
    delay: float = 0


@dataclass(frozen=True)
class Failure:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    """The whole reply as JSON, in place of an error made of the message and code."""


Entry = str | Answer | Failure | Callable[[Request], str | Answer | Failure]


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script: tuple[Entry, ...]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}/v1"
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self.on_check: Callable[[Request], str | Answer | Failure] | None = None
        self.play(*script)

    def play(self, *script: Entry) -> None:
        """Starts again with a new script and no recorded requests."""
        with self._lock:
            self._script = script
            self.requests: list[Request] = []
            self.checks: list[Request] = []

    def respond(self, request: Request) -> Answer | Failure:
        is_check = request.text.endswith(NEUTRAL_PROMPT)
        with self._lock:
            entry = self._script[min(len(self.requests), len(self._script) - 1)]
            (self.checks if is_check else self.requests).append(request)
        if is_check:
            entry = self.on_check or ("OK" if callable(entry) else entry)
        entry = entry(request) if callable(entry) else entry
        return Answer(entry) if isinstance(entry, str) else entry


@contextmanager
def model_server(*script: Entry) -> Iterator[ModelServer]:
    with ModelServer(script or ("finish()",)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if urlsplit(self.path).path != "/v1/chat/completions":
            return self._send(404, {"error": {"message": "No such path."}}, {})
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Request(headers, body, self.path))
        if isinstance(response, Failure):
            error = {"message": response.message, "code": response.code}
            reply = {"error": error} if response.body is None else response.body
            return self._send(response.status, reply, response.headers)
        self.server.closing.wait(response.delay)
        return self._send(200, _completion(response, body["model"]), {})

    def _send(self, status: int, body: Any, headers: dict[str, str]) -> None:
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # the caller gave up waiting
            self.send_response(status)
            fixed = {"Content-Type": "application/json", "Content-Length": str(len(data))}
            for name, value in (fixed | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _completion(answer: Answer, model: str) -> dict[str, Any]:
    message = {"role": "assistant", "content": answer.text, "tool_calls": answer.tool_calls}
    usage = answer.tokens and {
        "prompt_tokens": answer.tokens[0],
        "completion_tokens": answer.tokens[1],
        "total_tokens": sum(answer.tokens),
    }
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish_reason}],
        "usage": usage,
    }
