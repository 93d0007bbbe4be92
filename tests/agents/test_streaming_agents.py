"""An agent that answers only `message/stream`."""

import json
from contextlib import contextmanager

import pytest

from tests.support.agents import Step, card, click_the_button, message, task
from tests.support.callers import request_for, result_in, said, send
from tests.support.http import Response, http_server

NO_METHOD = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "No such method"}}
ABOUT = {"taskId": "t", "contextId": "c"}


def in_pieces(reply):
    yield task("submitted")
    thinking = {"state": "working", "message": message("click('999')")}
    yield {"kind": "status-update", "status": thinking, "final": False} | ABOUT
    for index, character in enumerate(f"There is only one button on this page.\n{reply}"):
        artifact = {"artifactId": "a", "parts": message(character)["parts"]}
        yield {"kind": "artifact-update", "artifact": artifact, "append": index > 0} | ABOUT
    yield {"kind": "status-update", "status": {"state": "completed"}, "final": True} | ABOUT


def as_one_message(reply):
    yield message(reply)


@contextmanager
def streaming_agent(events, refusal, *, says_so=True):
    def stream(call):
        reply = click_the_button(Step(call["params"]["message"]["parts"][1]["data"]))
        for event in events(reply):
            answer = {"jsonrpc": "2.0", "id": call["id"], "result": event}
            yield f"data: {json.dumps(answer)}\n\n".encode()
        server.closing.wait()  # It never closes a stream.

    def answer(request):
        if request.method == "GET":
            return card(server.url, capabilities={"streaming": says_so})
        call = json.loads(request.body)
        server.methods.append(call["method"])
        if call["method"] != "message/stream":
            return refusal
        return Response(stream(call), headers={"Content-Type": "text/event-stream"})

    with http_server(answer) as server:
        server.methods = []
        yield server


@pytest.mark.parametrize(
    ("events", "refusal"), [(in_pieces, NO_METHOD), (as_one_message, Response(status=501))]
)
def test_it_is_played_through_its_stream(green, events, refusal):
    with streaming_agent(events, refusal) as agent:
        request = request_for(agent, tasks="miniwob.click-test", seeds=2, concurrency=1)
        assert result_in(send(green, request))["score"] == 2
    assert agent.methods == ["message/send", "message/stream", "message/stream"]


def test_one_whose_card_does_not_say_so_stops_the_run(green):
    with streaming_agent(in_pieces, NO_METHOD, says_so=False) as agent:
        ended = send(green, request_for(agent, tasks="miniwob.click-test"))
    assert ended["status"]["state"] == "failed"
    assert "capabilities.streaming" in said(ended)
