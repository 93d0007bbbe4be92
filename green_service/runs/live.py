"""A socket through which the console watches, or stops, a run that another process is playing.

Nothing is captured or sent until someone asks.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from webassay.locks import private_folder

STOPPED = "It was stopped from the console."
_STOP = b"stop"
_SECONDS = 5


def _address(run: Path) -> Path:
    return private_folder() / hashlib.sha256(bytes(run.resolve())).hexdigest()[:32]


@asynccontextmanager
async def serve_live_view(
    run: Path, frame: Callable[[int], Awaitable[bytes]], stop: Callable[[str], None] | None = None
) -> AsyncIterator[None]:
    """Answers requests for an episode's picture, and requests to stop, until the block ends."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            asked = (await reader.readline()).strip()
            if asked != _STOP:
                writer.write(await frame(int(asked)))
            elif stop:
                stop(STOPPED)
                writer.write(_STOP)

    try:
        address = _address(run)
        server = await asyncio.start_unix_server(answer, address)
    except OSError:  # The run matters more than the view of it.
        server = None
    try:
        yield
    finally:
        if server:
            server.close()
            address.unlink(missing_ok=True)


async def frame_of(run: Path, index: int) -> bytes:
    """Returns the episode's page as a JPEG, or nothing if it is not being played."""
    return await _ask(run, b"%d" % index)


async def ask_to_stop(run: Path) -> bool:
    """Asks the process that is playing the run to stop. Returns whether one has agreed."""
    return await _ask(run, _STOP) == _STOP


async def _ask(run: Path, request: bytes) -> bytes:
    with suppress(OSError):
        async with asyncio.timeout(_SECONDS):
            reader, writer = await asyncio.open_unix_connection(_address(run))
            with closing(writer):
                writer.write(request + b"\n")
                return await reader.read()
    return b""
