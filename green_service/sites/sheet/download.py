"""Downloads a file that a task names. An InputError's message is a bare reason."""

import asyncio
import socket
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from urllib.parse import urljoin

import httpx

from green_service.actions.addresses import endpoint, literal, may_reach
from green_service.records.task import Reach
from webassay.errors import InputError

_SECONDS = 30
_MAX_REDIRECTS = 5
_locks: defaultdict[str, Lock] = defaultdict(Lock)


def check_url(url: str) -> None:
    """Contacts nothing."""
    try:
        place = endpoint(url)
    except ValueError as problem:
        raise InputError(str(problem)) from None
    if not may_reach(Reach(origins=[url]), place, literal(place[0])):
        raise InputError("its address is link-local or reserved")


def download(url: str, max_bytes: int) -> bytes:
    """Call it from a thread. Episodes that start together share one download."""
    check_url(url)
    with _locks[url]:
        return _remembered(url, max_bytes)


@lru_cache(maxsize=16)
def _remembered(url: str, max_bytes: int) -> bytes:
    try:
        return asyncio.run(asyncio.wait_for(_follow(url, max_bytes), _SECONDS))
    except TimeoutError:
        raise InputError(f"the download took over {_SECONDS} seconds") from None
    except (OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as problem:
        raise InputError(f"the download failed ({problem or type(problem).__name__})") from None


async def _follow(url: str, max_bytes: int) -> bytes:
    reach = Reach(origins=[url], public=True)
    for _ in range(_MAX_REDIRECTS + 1):
        async with httpx.AsyncClient(timeout=httpx.Timeout(None, connect=10), trust_env=False) as c:
            response = await _get(c, url, reach)
            if not response.has_redirect_location:
                return await _body(response, max_bytes)
        url = urljoin(url, response.headers["location"])
    raise InputError(f"it redirects more than {_MAX_REDIRECTS} times")


async def _get(client: httpx.AsyncClient, url: str, reach: Reach) -> httpx.Response:
    host, port = endpoint(url)
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = sorted((str(entry[4][0]) for entry in found), key=lambda address: ":" in address)
    if not all(may_reach(reach, (host, port), literal(address)) for address in addresses):
        raise InputError("it leads to a link-local address, or redirects to a private one")

    # The vetted address is the one dialled, so a name cannot change its answer in between.
    async def get_from(address: str) -> httpx.Response:
        request = client.build_request(
            "GET",
            httpx.URL(url).copy_with(host=address),
            headers={"Host": httpx.URL(url).netloc.decode(), "Accept-Encoding": "identity"},
            extensions={"sni_hostname": host},
        )
        return await client.send(request, stream=True)

    for address in addresses[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await get_from(address)
    return await get_from(addresses[-1])


async def _body(response: httpx.Response, max_bytes: int) -> bytes:
    if response.status_code != 200:
        raise InputError(f"the server answered HTTP {response.status_code}")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > max_bytes:
            raise InputError(f"it is over {max_bytes:,} bytes")
    return bytes(body)
