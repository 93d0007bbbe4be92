"""Messages between green and a worker, over a socket pair that no other process holds."""

import asyncio
import pickle
from typing import Any

GREETING = 0
"""The call that a worker answers unasked, with its browser's version or why it has none."""


def frame(message: Any) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(8) + body


async def read_frame(reader: asyncio.StreamReader) -> Any:
    """Raises EOFError or OSError when the other side is gone."""
    size = int.from_bytes(await reader.readexactly(8))
    return pickle.loads(await reader.readexactly(size))
