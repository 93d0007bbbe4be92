"""Reads the body of a request to the shop. Anything malformed raises ShopRefusal."""

from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from green_service.suites.shop.site.store import ShopRefusal
from webassay.text import load_json

MAX_BODY_BYTES = 64_000


async def read_form(request: Request) -> dict[str, str]:
    """Returns the fields of a posted form."""
    return dict(parse_qsl(await _text(request), keep_blank_values=True))


async def read_object(request: Request) -> dict[str, Any]:
    """Returns the fields of a posted JSON object."""
    try:
        fields = load_json(await _text(request))
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ShopRefusal("The body must be a JSON object.")
    return fields


def whole_number(value: object, name: str) -> int:
    """Returns a field's value as an integer. `name` is what a refusal calls the field."""
    text = str(value).strip()
    if not text.removeprefix("-").isdecimal() or len(text) > 18:
        raise ShopRefusal(f"The {name} must be a whole number.")
    return int(text)


async def _text(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise ShopRefusal("The request is too large.", 413)
    return body.decode(errors="replace")
