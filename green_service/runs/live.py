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
async def answering(
    run: Path, frame: Callable[[int], Awaitable[bytes]], stop: Callable[[str], None] | None = None
) -> AsyncIterator[None]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            if (asked := (await reader.readline()).strip()) != _STOP:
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
    """The episode's page now, as a JPEG. Empty when there is none to be had."""
    return await _ask(run, b"%d" % index)


async def ask_to_stop(run: Path) -> bool:
    return await _ask(run, _STOP) == _STOP


async def _ask(run: Path, request: bytes) -> bytes:
    with suppress(OSError):
        async with asyncio.timeout(_SECONDS):
            reader, writer = await asyncio.open_unix_connection(_address(run))
            with closing(writer):
                writer.write(request + b"\n")
                return await reader.read()
    return b""
