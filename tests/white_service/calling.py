"""Calls a white server with plain HTTP."""

import json
from contextlib import contextmanager
from uuid import uuid4

import httpx

from tests.support.processes import serving


@contextmanager
def white(*arguments, **options):
    """A client for a running `webassay white`, and that server."""
    with (
        serving("white", *arguments, **options) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http,
    ):
        yield http, server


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
