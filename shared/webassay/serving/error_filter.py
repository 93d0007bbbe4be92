"""Keeps exception text out of the A2A SDK's answers, and callers' values out of its log."""

import json
import logging
import re

from starlette.datastructures import MutableHeaders
from starlette.types import Message, Send

_INTERNAL_ERROR = -32603
_INPUT_VALUE = re.compile(r"input_value=.{0,200}?(?=, input_type=)")


def without_exception_text(send: Send) -> Send:
    """Wraps an ASGI `send` so that JSON errors hold no exception text or input values."""
    # A JSON response's headers wait here, since hiding text changes its length.
    held: list[Message] = []

    async def filtered(message: Message) -> None:
        if message["type"] == "http.response.start":
            if MutableHeaders(scope=message).get("content-type") == "application/json":
                return held.append(message)
        elif held:
            start = held.pop()
            message["body"] = _hide_error_details(message["body"])
            MutableHeaders(scope=start)["content-length"] = str(len(message["body"]))
            await send(start)
        return await send(message)

    return filtered


def _hide_error_details(body: bytes) -> bytes:
    if b'"error":{' not in body:
        return body
    answer = json.loads(body)
    error = answer.get("error")
    if isinstance(error, dict) and error.get("code") == _INTERNAL_ERROR:
        answer["error"] = {
            "code": _INTERNAL_ERROR,
            "message": "Internal error. The server's log has more.",
        }
    return _INPUT_VALUE.sub("input_value=...", json.dumps(answer)).encode()


def keep_values_out_of_the_log() -> None:
    """Makes the log leave out the input values that pydantic's errors quote, which may be tokens."""

    def hide_values(record: logging.LogRecord) -> bool:
        if record.exc_info:
            record.exc_text = _INPUT_VALUE.sub(
                "input_value=...", logging.Formatter().formatException(record.exc_info)
            )
        record.msg, record.args = _INPUT_VALUE.sub("input_value=...", record.getMessage()), None
        return True

    for handler in [*logging.getLogger().handlers, logging.lastResort]:
        if handler:
            handler.addFilter(hide_values)
