"""Talks to the server that restores a WebArena deployment, through `/reset` and `/status`."""

import asyncio
from collections.abc import Mapping, Sequence

import httpx

from green_service.net.addresses import host_port
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused

_REQUEST_SECONDS = 60
_POLL_SECONDS = 2
_ALREADY_RESETTING = 418
_READY = "Ready for duty!"


async def server_problem(variable: str, environ: Mapping[str, str]) -> str | None:
    """Returns why the reset server that a variable names cannot be used, or None if it can."""
    if not (server := environ.get(variable, "").strip().rstrip("/")):
        return f"Set {variable} again: this run resets its sites through it."
    try:
        host_port(server)
    except ValueError:
        return f"Set {variable} to its reset server's whole http:// or https:// address."
    try:
        async with site_client(timeout=15) as http:
            (await http.get(f"{server}/status")).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL, AddressRefused) as error:
        return (
            f"The reset server at {variable} does not answer /status ({why_unreachable(error)}). "
            "Start it, or unset the variable."
        )
    return None


async def reset_sites(server: str, sites: Sequence[str]) -> None:
    """Starts a reset, and waits until the server and every site that was up are ready again."""
    async with site_client(timeout=_REQUEST_SECONDS) as http:
        was_up = [site for site in sites if await _is_up(http, site)]
        started = await http.get(f"{server}/reset")
        if started.status_code != _ALREADY_RESETTING:
            started.raise_for_status()
        while (await http.get(f"{server}/status")).raise_for_status().text.strip() != _READY:
            await asyncio.sleep(_POLL_SECONDS)
        for site in was_up:
            while not await _is_up(http, site):
                await asyncio.sleep(_POLL_SECONDS)


async def _is_up(http: httpx.AsyncClient, site: str) -> bool:
    try:
        return not (await http.get(site)).is_server_error
    except httpx.HTTPError:
        return False
