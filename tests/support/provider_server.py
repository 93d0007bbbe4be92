"""A scripted server for each maker's API. It refuses a request that the maker's own types would.

    with provider_server(anthropic_says(use("left_click", coordinate=[1, 2]))) as server:
        ...  # use server.url, then look at server.bodies

An entry of the script is a body, a Response, or a function from the request's body to one of them.
The last entry repeats. A client's neutral prompt uses up no entry, and is answered by `on_check`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count

from anthropic.types import Message
from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming as BetaParams
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as MessageParams
from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import ResponseOutputItem
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter, ValidationError

from tests.support.http import Response, http_server
from tests.support.model_server import NEUTRAL_PROMPT

_adapter = cache(TypeAdapter)
_ids = count(1)


def _drain(value):
    """pydantic checks an Iterable's items only as they are taken."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | Iterator):
        for item in value:
            _drain(item)


def _validate(request, body):
    path = request.path
    if path.endswith(":generateContent"):
        assert body.keys() <= {"contents", "systemInstruction", "tools", "generationConfig"}
        for content in [*body["contents"], body.get("systemInstruction", {})]:
            gemini.Content.model_validate_json(json.dumps(content))
        for tool in body["tools"]:
            gemini.Tool.model_validate(tool)
        gemini.GenerationConfig.model_validate(body["generationConfig"])
        return
    kind = {
        "/v1/messages": BetaParams if "anthropic-beta" in request.headers else MessageParams,
        "/v1/responses": ResponseCreateParamsNonStreaming,
        "/v1/chat/completions": CompletionCreateParamsNonStreaming,
    }[path]
    _drain(_adapter(kind).validate_python(body, extra="forbid"))


@contextmanager
def provider_server(*script, on_check=None):
    def answer(request):
        body = json.loads(request.body)
        try:
            _validate(request, body)
        except ValidationError as error:
            server.refused.append(error)
            return Response({"error": {"message": "The request is not valid."}}, 400)
        entry = script[min(len(server.bodies), len(script) - 1)]
        if NEUTRAL_PROMPT in request.body.decode():
            return on_check or entry
        server.bodies.append(body)
        return entry(body) if callable(entry) else entry

    with http_server(answer) as server:
        server.bodies, server.refused = [], []
        try:
            yield server
        finally:
            assert not server.refused, str(server.refused[0])[:2000]


def chat_says(text=None, *calls):
    tool_calls = [
        {
            "id": f"c{next(_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given)},
        }
        for name, given in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls or None}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }


def openai_says(*items):
    output = [_openai_message(item) if isinstance(item, str) else item for item in items]
    _adapter(list[ResponseOutputItem]).validate_python(output)
    usage = {
        "input_tokens": 100,
        "output_tokens": 10,
        "input_tokens_details": {"cached_tokens": 60},
    }
    return {"id": f"resp_{next(_ids)}", "output": output, "usage": usage, "error": None}


def _openai_message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": content,
    }


def computer_call(*actions, checks=()):
    return {
        "type": "computer_call",
        "id": "i",
        "call_id": f"call_{next(_ids)}",
        "status": "completed",
        "actions": list(actions),
        "pending_safety_checks": [{"id": "s1", "message": message} for message in checks],
    }


def function_call(name, **given):
    return {
        "type": "function_call",
        "call_id": f"call_{next(_ids)}",
        "name": name,
        "arguments": json.dumps(given),
    }


def anthropic_says(*blocks, stop_reason="end_turn"):
    body = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "claude",
        "content": [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10},
    }
    Message.model_validate(body)
    return body


def use(name, toolset="computer", **given):
    block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": given}
    return block | {"toolset_name": toolset} if toolset else block


def gemini_says(*parts, finish_reason="STOP"):
    content = {"role": "model", "parts": [{"text": p} if isinstance(p, str) else p for p in parts]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6}
    body = {
        "candidates": [{"content": content, "finishReason": finish_reason}],
        "usageMetadata": usage,
    }
    gemini.GenerateContentResponse.model_validate_json(json.dumps(body))
    return body


def gemini_call(name, **given):
    return {"functionCall": {"name": name, "args": given}, "thoughtSignature": "c2lnbmVk"}
