"""Calls green over JSON-RPC as an A2A 0.3 client does."""

import json
from uuid import uuid4

import httpx

ENDED = ("completed", "failed", "canceled", "rejected")


def request_for(agent, **config):
    return {"participants": {"agent": getattr(agent, "url", agent)}, "config": config}


def rpc_body(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def rpc(server, method, params, **options):
    return httpx.post(server.url, json=rpc_body(method, params), timeout=240, **options).json()


def sending(request, **configuration):
    text = request if isinstance(request, str) else json.dumps(request)
    message = {"role": "user", "messageId": uuid4().hex, "parts": [{"kind": "text", "text": text}]}
    return {"message": message, "configuration": configuration}


def send(server, request, blocking=True, **options):
    return rpc(server, "message/send", sending(request, blocking=blocking), **options)["result"]


def get(server, task):
    return rpc(server, "tasks/get", {"id": task["id"]})["result"]


def ended(server, task):
    task = get(server, task)
    return task if task["status"]["state"] in ENDED else None


def events(url, body):
    with httpx.stream("POST", url, json=body, timeout=240) as response:
        for line in response.iter_lines():
            if line.startswith("data:"):
                yield json.loads(line[5:])


def stream(server, request):
    return (e["result"] for e in events(server.url, rpc_body("message/stream", sending(request))))


def said(task):
    return task["status"].get("message", {"parts": [{"text": ""}]})["parts"][0]["text"]


def result_in(task):
    [artifact] = task["artifacts"]
    assert artifact["name"] == "assessment_results"
    return json.loads(artifact["parts"][1]["text"])
