"""Checks, before a run, that a task's site answers at the address that was planned."""

import ssl

import httpx

from green_service.net.addresses import host_port, literal, may_reach
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records.task import Task
from webassay.errors import is_caused_by

_TIMEOUT_SECONDS = 15


async def site_problem(url: str, task: Task, cure: str = "") -> str | None:
    """Returns why the task could not open this address, or None if it could.

    `cure` replaces the advice that only the author of a task file could follow.
    """
    address = httpx.URL(url)
    verify = not task.setup.get("self_signed")
    try:
        async with (
            site_client(timeout=_TIMEOUT_SECONDS, verify=verify) as http,
            http.stream("GET", address) as response,
        ):
            location = response.headers.get("location") if response.is_redirect else None
    except (httpx.HTTPError, AddressRefused) as error:
        if is_caused_by(error, ssl.SSLCertVerificationError):
            advice = "Give it one that is." if cure else "Add 'self_signed: true'."
            return f"the certificate of {url} is not trusted. {advice}"
        return (
            f"{url} does not answer ({why_unreachable(error)}). "
            "Start the site, or correct its address."
        )
    target = address.join(location) if location else None
    if target and target.scheme in ("http", "https"):
        place = host_port(str(target))
        if may_reach(task.reach, place, literal(place[0])):
            return None
        cure = cure or "Use the second address in place of the first, or add it to allowed_origins."
        return f"{url} redirects to {target}, which the task may not open. {cure}"
    # A private site may hide its pages from a request that lacks the task's credentials.
    is_private = task.access or task.setup.get("storage_state")
    if response.is_server_error or (response.status_code == 404 and not is_private):
        return f"{url} gives HTTP {response.status_code}."
    return None


def changed_address_problem(variable: str, planned: str) -> str:
    """Returns the refusal for a stored plan whose address is not the one in the environment.

    Passwords are read from the environment, and a plan may be someone else's, so a plan must
    never choose where they are sent.
    """
    return f"Set {variable} to {planned}, as when the run was planned, or start a new run."
