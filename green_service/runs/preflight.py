"""Finds what would spoil every episode, before the first one starts."""

from pathlib import Path

import httpx

from green_service.actions.addresses import endpoint, literal, may_reach
from green_service.records.task import Task
from webassay.errors import InputError

_SECONDS = 15


async def preflight(tasks: list[Task]) -> None:
    for task in tasks:
        for name, path in task.attachments.items():
            if not Path(path).is_file():
                raise InputError(
                    f"Task {task.name!r} needs the attachment {name!r}: {path} is missing."
                )
    needs = {url: task for task in tasks for url in task.needs}
    if needs:
        async with httpx.AsyncClient(timeout=_SECONDS, trust_env=False) as http:
            for url, task in needs.items():
                await _check_site(http, url, task)


async def _check_site(http: httpx.AsyncClient, url: str, task: Task) -> None:
    try:
        response = await http.get(url)
    except httpx.HTTPError as error:
        raise InputError(
            f"Task {task.name!r} needs {url}, which does not answer ({type(error).__name__}). "
            "Start the site, or correct its address."
        ) from None
    if response.next_request:
        target = str(response.next_request.url)
        place = endpoint(target)
        if not may_reach(task.reach, place, literal(place[0])):
            raise InputError(
                f"{url} redirects to {target}, which task {task.name!r} may not open. "
                "Use the second address in place of the first."
            )
    elif response.status_code == 404 or response.is_server_error:
        raise InputError(
            f"Task {task.name!r} needs {url}, which gives HTTP {response.status_code}."
        )
