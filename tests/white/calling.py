"""Starts white as green does, and calls it with plain HTTP."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from uuid import uuid4

import httpx

WHITE = [sys.executable, "-m", "white_service"]


def environment(**variables):
    """This process's environment, less any model that its user has configured."""
    ours = ("OPENAI_", "WEBASSAY_")
    return {k: v for k, v in os.environ.items() if not k.startswith(ours)} | variables


@contextmanager
def white(folder, *arguments, **variables):
    """A client for a white server that runs in `folder` and logs to `stderr.txt` there."""
    command = [*WHITE, "--port", "0", "--exit-with-stdin", *arguments]
    log = folder / "stderr.txt"
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            command,
            cwd=folder,
            env=environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        ) as process,
    ):
        try:
            first_line = process.stdout.readline()
            assert "listening on" in first_line, first_line + log.read_text()
            with httpx.Client(base_url=first_line.split()[-1], timeout=60, trust_env=False) as http:
                yield http
            process.stdin.close()
            process.wait(timeout=30)
        finally:
            process.kill()


def rpc(http, method, params):
    headers = {} if "/" in method else {"A2A-Version": "1.0"}
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    response = http.post("/", json=request, headers=headers).raise_for_status().json()
    assert "result" in response, response
    return response["result"]


def send(http, fields, context=None, files=(), **configuration):
    """Sends one step over A2A 1.0, and returns its task."""
    message = {
        "messageId": uuid4().hex,
        "contextId": context or uuid4().hex,
        "role": "ROLE_USER",
        "parts": [{"data": fields}, *files],
    }
    return rpc(http, "SendMessage", {"message": message, "configuration": configuration})["task"]


def reply_in(task):
    assert "artifacts" in task, task
    return json.loads(task["artifacts"][0]["parts"][0]["text"])


def wishes(http):
    card = http.get("/.well-known/agent-card.json").json()
    return card["capabilities"]["extensions"][0]["params"]
