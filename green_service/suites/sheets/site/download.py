"""Downloads a file that a task names. An InputError's message is a bare reason."""

import asyncio
from collections import defaultdict
from functools import lru_cache, partial
from threading import Lock
from urllib.parse import urljoin

import httpx

from green_service.net.addresses import host_port, literal, may_reach
from green_service.net.http import VettedTransport, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records.task import Reach
from webassay.errors import InputError

_SECONDS = 30
_MAX_REDIRECTS = 5
_UNCOMPRESSED = {"Accept-Encoding": "identity"}
_locks: defaultdict[str, Lock] = defaultdict(Lock)


def check_url(url: str) -> None:
    """Raises InputError if the address is malformed or may not be reached. It contacts nothing."""
    try:
        place = host_port(url)
    except ValueError as problem:
        raise InputError(str(problem)) from None
    if not may_reach(Reach(origins=[url]), place, literal(place[0])):
        raise InputError("its address is link-local or reserved")


def download(url: str, max_bytes: int) -> bytes:
    """Returns the file at an address. Episodes that start together share one download.

    It runs an event loop of its own, so call it from a thread.
    """
    check_url(url)
    with _locks[url]:
        return _cached_download(url, max_bytes)


@lru_cache(maxsize=16)
def _cached_download(url: str, max_bytes: int) -> bytes:
    try:
        return asyncio.run(asyncio.wait_for(_follow_redirects(url, max_bytes), _SECONDS))
    except TimeoutError:
        raise InputError(f"the download took over {_SECONDS} seconds") from None
    except AddressRefused:
        raise InputError(
            "it leads to a link-local address, or redirects to a private one"
        ) from None
    except (ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"the download failed ({why_unreachable(error)})") from None


async def _follow_redirects(url: str, max_bytes: int) -> bytes:
    transport = VettedTransport(partial(may_reach, Reach(origins=[url], public=True)))
    async with httpx.AsyncClient(transport=transport, timeout=None, trust_env=False) as client:
        for _ in range(_MAX_REDIRECTS + 1):
            async with client.stream("GET", url, headers=_UNCOMPRESSED) as response:
                if not response.has_redirect_location:
                    return await _body(response, max_bytes)
            url = urljoin(url, response.headers["location"])
    raise InputError(f"it redirects more than {_MAX_REDIRECTS} times")


async def _body(response: httpx.Response, max_bytes: int) -> bytes:
    if response.status_code != 200:
        raise InputError(f"the server answered HTTP {response.status_code}")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > max_bytes:
            raise InputError(f"it is over {max_bytes:,} bytes")
    return bytes(body)
