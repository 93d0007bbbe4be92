"""Writes and reads the messages between green and a worker: each is a length and a pickle.

A call is `(id, method, arguments)`, and its answer is `(id, result, problem)`. Pickle is safe here
because no other process holds the socket pair.
"""

import asyncio
import pickle
from typing import Any

GREETING = 0
"""The id of the call that a worker answers unasked, with its browser's version or why it has none."""


def encode_message(message: Any) -> bytes:
    """Returns the bytes to send for a message."""
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(8) + body


async def read_message(reader: asyncio.StreamReader) -> Any:
    """Returns the next message. Raises EOFError or OSError when the other side is gone."""
    size = int.from_bytes(await reader.readexactly(8))
    return pickle.loads(await reader.readexactly(size))
