"""Measures PNGs, writes them into requests, and takes them out again for the record."""

import base64
import hashlib
import io
from typing import Any

from PIL import Image

_DATA_URL = "data:image/png;base64,"
_PNG_IN_BASE64 = "iVBORw0KGgo"


def size_of(png: bytes) -> tuple[int, int]:
    """Returns a picture's width and height, without decoding it."""
    with Image.open(io.BytesIO(png)) as image:
        return image.size


def in_base64(png: bytes) -> str:
    """Returns a picture as the text that JSON carries."""
    return base64.b64encode(png).decode()


def data_url(png: bytes) -> str:
    """Returns a picture as a `data:` address."""
    return _DATA_URL + in_base64(png)


def without_pictures(value: Any) -> Any:
    """Returns a copy of a JSON value, with each PNG's SHA-256 in place of its bytes."""
    if isinstance(value, dict):
        return {key: without_pictures(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_pictures(item) for item in value]
    if isinstance(value, str) and value.startswith((_DATA_URL + _PNG_IN_BASE64, _PNG_IN_BASE64)):
        try:
            png = base64.b64decode(value.removeprefix(_DATA_URL), validate=True)
        except ValueError:  # It is a text that only begins like a picture.
            return value
        return f"[PNG with SHA-256 {hashlib.sha256(png).hexdigest()}]"
    return value
