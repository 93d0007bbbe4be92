"""An A2A 0.3 agent written on bare HTTP, so that it can misbehave in ways that no SDK would."""

import json
import re
from contextlib import contextmanager

from tests.support.http import DROP, Response, http_server


class Step(dict):
    """A step's data part, with the whole `message`, its `text` and the HTTP `request` beside it."""

    def bid(self, row):
        return bid_of(row, self["axtree_txt"])


def bid_of(row, axtree, nth=0):
    """The id of the element whose row of the tree starts with this pattern."""
    return re.findall(rf"\[(\w+)\] {row}", axtree)[nth]


def click_the_button(step):
    return f"click('{step.bid('button')}')"


def message(*parts):
    parts = [
        {"kind": "text", "text": p} if isinstance(p, str) else {"kind": "data", "data": p}
        for p in parts
    ]
    return {"kind": "message", "role": "agent", "messageId": "m", "parts": parts}


def task(state, *, said=None, artifact=None, id="t", **more):
    status = {"state": state} | ({"message": message(said)} if said else {})
    artifacts = [{"artifactId": "a", "parts": message(*artifact)["parts"]}] if artifact else []
    return {
        "kind": "task",
        "id": id,
        "contextId": "c",
        "status": status,
        "artifacts": artifacts,
    } | more


def card(url, **changes):
    fields = {
        "name": "Scripted",
        "description": "A test's agent.",
        "version": "1",
        "url": url,
        "protocolVersion": "0.3.0",
        "capabilities": {},
        "defaultInputModes": ["text"],
        "defaultOutputModes": ["text"],
        "skills": [],
    }
    return fields | changes


@contextmanager
def scripted_agent(behave=click_the_button, *, card=card, on_other=None, port=0, tls=None):
    """`behave(step)` gives a reply's text, an A2A object, an HTTP Response or DROP.

    `on_other(method, params)` answers polls and cancels. The server collects `steps`.
    """

    def answer(request):
        if request.method == "GET":
            return (
                card(server.url)
                if request.path.endswith("agent-card.json")
                else Response(status=404)
            )
        call = json.loads(request.body)
        if call["method"] != "message/send":
            result = on_other(call["method"], call["params"])
        else:
            parts = call["params"]["message"]["parts"]
            step = Step(parts[1]["data"])
            step.message, step.text, step.request = (
                call["params"]["message"],
                parts[0]["text"],
                request,
            )
            server.steps.append(step)
            result = behave(step)
        if result is DROP or isinstance(result, Response):
            return result
        return {
            "jsonrpc": "2.0",
            "id": call["id"],
            "result": message(result) if isinstance(result, str) else result,
        }

    with http_server(answer, port, tls) as server:
        server.steps = []
        yield server
