"""Finds what would spoil every episode of a task, before the first one starts."""

import asyncio
import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import httpx
from pydantic import BaseModel, ValidationError

from green_service.net.addresses import host_port, literal, may_reach
from green_service.net.http import site_client, why_unreachable
from green_service.net.routes import AddressRefused
from green_service.records.access import Access
from green_service.records.credentials import is_credentials_file
from green_service.records.setup import PageSetup
from green_service.records.task import Task
from green_service.runs.resets import server_problem
from green_service.sites import site_class
from green_service.suites import browsergym_tasks as benchmarks
from green_service.suites.browsergym import published
from green_service.suites.browsergym.published import BenchmarkSetup
from green_service.suites.st import sites as st
from green_service.tasks.catalogue import drawn
from webassay.errors import InputError, WebassayError, explain
from webassay.proxies import Proxies
from webassay.redaction import SHORTEST_SECRET, Redactor
from webassay.text import counted

logger = logging.getLogger(__name__)

MAX_ATTACHMENT_BYTES = 50_000_000
_SECONDS = 15


class _Stored(BaseModel):
    name: str
    value: str


class _Origin(BaseModel):
    localStorage: list[_Stored]


class _StorageState(BaseModel):
    cookies: list[_Stored]
    origins: list[_Origin] = []


async def preflight(tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
    """Raises InputError for what would spoil a task, and returns warnings for the run's plan.

    Live sites are not called: one that is down is an environment error of its own tasks.
    """
    await _check_applications([task for task in tasks if task.driver == st.DRIVER])
    await _check_benchmarks([task for task in tasks if benchmarks.suite_of(task)], environ)
    # In a thread, since drawing tasks and opening their files would stall a server for seconds.
    needed_sites = await asyncio.to_thread(_check_this_machine, tasks, environ)
    for url, task in needed_sites.items():
        with _naming(task):
            await _check_site(url, task, verify=not task.setup.get("self_signed"))
    return await _check_judge([task for task in tasks if task.setup.get("judge_model")], environ)


async def _check_judge(tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
    """Tries WebArena's judge once, and makes the tasks name the model that answered."""
    if not tasks:
        return []
    from green_service.suites.webarena.judge import AnswerJudge

    judge = AnswerJudge(str(tasks[0].setup["judge_model"]), environ, may_replace=True)
    try:
        await judge.check()
    except WebassayError as error:
        raise InputError(
            f"The judge of {counted(len(tasks), 'task')} tagged fuzzy cannot be used. {error}"
        ) from None
    for task in tasks:
        task.setup["judge_model"] = judge.model.name
    return [judge.model.notice] if judge.model.notice else []


def _check_this_machine(tasks: list[Task], environ: Mapping[str, str]) -> dict[str, Task]:
    """Checks files and variables. Returns each address that must answer, with a task of it."""
    Proxies.from_environment(environ)
    checked: set[str] = set()
    needed_sites: dict[str, Task] = {}
    for task in tasks:
        with _naming(task):
            _check_files(task, environ)
            setup = PageSetup.model_validate(drawn(task, 0).setup if task.driver == "page" else {})
            for name, params in setup.sites.items():
                if _is_new(json.dumps([name, params]), checked):
                    site_class(name).preflight(params)
            if setup.storage_state and _is_new(setup.storage_state, checked):
                _check_state(setup.storage_state)
        for url in task.needs:
            needed_sites.setdefault(url, task)
    return needed_sites


@contextmanager
def _naming(task: Task) -> Iterator[None]:
    try:
        yield
    except InputError as problem:
        raise InputError(f"Task {task.name!r} cannot be played: {problem}") from None


async def _check_applications(tasks: list[Task]) -> None:
    """Names at once all that ST-WebAgentBench's chosen tasks lack."""
    needed = {
        pair: task
        for task in tasks
        for pair in st.StSetup.model_validate(task.setup).addresses.items()
    }
    problems = []
    for (site, address), task in needed.items():
        title, variable = st.APPLICATIONS[site].title, st.APPLICATIONS[site].variable
        if address is None:
            problems.append(f"Set {variable} (or WA_{variable}) to the address of {title}.")
            continue
        try:
            await _check_site(address, task, verify=True)
        except InputError as problem:
            problems.append(f"{title}, from {variable} or WA_{variable}: {problem}")
    if problems:
        raise InputError(
            f"The chosen tasks need sites that you run. {' '.join(problems)} "
            "To leave a site's tasks out, choose the others with --site."
        )


async def _check_benchmarks(tasks: list[Task], environ: Mapping[str, str]) -> None:
    """Names at once all that the chosen tasks lack."""

    async def site_problem(variable: str, address: str | None, task: Task) -> str | None:
        if address is None:
            wrong = " It must start with http:// or https://, and hold no password."
            return f"Set {variable} to its site's address.{wrong * bool(environ.get(variable))}"
        # A stored plan keeps its addresses, while passwords and the reset server are read afresh.
        if published.address(variable, environ) != address:
            return f"Set {variable} to {address}, as when the run was planned, or start a new run."
        try:
            await _check_site(address, task, verify=True, cure="Make it serve at that address.")
        except InputError as problem:
            return f"{variable}: {problem}"
        return None

    setups = [(BenchmarkSetup.model_validate(task.setup), task) for task in tasks]
    sites = {(v, setup.addresses[v]): task for setup, task in setups for v in setup.needed}
    remote = await asyncio.gather(
        *(site_problem(*site, task) for site, task in sites.items()),
        *(server_problem(v, environ) for v in sorted({t.reset for t in tasks if t.reset})),
    )
    local = await asyncio.to_thread(lambda: list(benchmarks.lacks(tasks, environ)))
    if problems := dict.fromkeys([*local, *filter(None, remote)]):
        listed = "".join(f"\n- {problem}" for problem in problems)
        raise InputError(
            f"The chosen tasks cannot be played yet:{listed}\n"
            "Only what is chosen is checked: narrow it with --site, --tag or --exclude. "
            "docs/benchmarks.md has each benchmark's set-up."
        )


def _is_new(key: str, checked: set[str]) -> bool:
    is_new = key not in checked
    checked.add(key)
    return is_new


def _check_files(task: Task, environ: Mapping[str, str]) -> None:
    if task.access:
        _check_secrets(task, task.access, environ)
    for name, path in task.attachments.items():
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on long names)
            raise InputError(f"its attachment {name!r} is missing. Put it at {path}")
        if is_credentials_file(Path(path)):
            raise InputError(
                f"its attachment {name!r} is in a usual place for keys. "
                "To upload it all the same, copy it to another name."
            )
        if Path(path).stat().st_size > MAX_ATTACHMENT_BYTES:
            raise InputError(f"its attachment {name!r} is over {MAX_ATTACHMENT_BYTES} bytes long.")


def _check_secrets(task: Task, access: Access, environ: Mapping[str, str]) -> None:
    resolved = access.resolved(environ)
    hidden = access.variable_secrets(environ) | {secret.value for secret in resolved.secrets}
    hidden |= {resolved.basic_auth.password} if resolved.basic_auth else set()
    if any(len(value.strip()) < SHORTEST_SECRET for value in hidden):
        logger.warning(
            "Task %r has a secret of fewer than %d characters, which is too short to be hidden.",
            task.name,
            SHORTEST_SECRET,
        )
    written = "\n".join(_texts_in(task.all_checks))
    if task.driver == "page" and Redactor([], tokens=hidden).found_in(written):
        raise InputError(
            "one of its checks holds a secret's value. The record never does, so that check could "
            "not work: use the secret's placeholder in it, or choose another value."
        )


def _texts_in(value: object) -> list[str]:
    items = [v for k, v in value.items() if k != "kind"] if isinstance(value, dict) else value
    if isinstance(items, list):
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _check_state(path: str) -> None:
    try:
        _StorageState.model_validate_json(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        problem = explain(error) if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path} is not a saved browser state ({problem}). Make one with: webassay login URL"
        ) from None


async def _check_site(url: str, task: Task, *, verify: bool, cure: str = "") -> None:
    """`cure` replaces advice that only a task file could follow."""
    address = httpx.URL(url)
    try:
        async with (
            site_client(timeout=_SECONDS, verify=verify) as http,
            http.stream("GET", address) as response,
        ):
            location = response.headers.get("location") if response.is_redirect else None
    except (httpx.HTTPError, AddressRefused) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise InputError(
                f"the certificate of {url} is not trusted. "
                + ("Give it one that is." if cure else "Add 'self_signed: true'.")
            ) from None
        raise InputError(
            f"{url} does not answer ({why_unreachable(error)}). "
            "Start the site, or correct its address."
        ) from None
    if location and (target := address.join(location)).scheme in ("http", "https"):
        place = host_port(str(target))
        if not may_reach(task.reach, place, literal(place[0])):
            raise InputError(
                f"{url} redirects to {target}, which the task may not open. "
                + (
                    cure
                    or "Use the second address in place of the first, or add it to allowed_origins."
                )
            )
    # A private site may hide its pages from a request that lacks the task's credentials.
    elif response.is_server_error or (
        response.status_code == 404 and not task.access and not task.setup.get("storage_state")
    ):
        raise InputError(f"{url} gives HTTP {response.status_code}.")
