"""Finds what would spoil every episode of a task, before the first one starts."""

import asyncio
import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from green_service.extensions import explaining_failure
from green_service.grading.checks import check_from
from green_service.grading.checks.back_end import Sql, back_end_checks
from green_service.grading.code import functions
from green_service.grading.secrets import redactor_for
from green_service.net.databases import DatabaseError, NoDatabase, run_query
from green_service.records.access import Access, check_variables, expanded_address
from green_service.records.credentials import is_credentials_file
from green_service.records.setup import PageSetup
from green_service.records.task import Task
from green_service.sites import site_class
from green_service.tasks.catalogue import drawn
from green_service.tasks.reachability import site_problem
from green_service.tasks.suite import Suite, by_suite, naming_suite
from webassay.errors import InputError, explain
from webassay.proxies import Proxies
from webassay.redaction import SHORTEST_SECRET, Redactor

logger = logging.getLogger(__name__)

MAX_ATTACHMENT_BYTES = 50_000_000
_MOST_WARNINGS = 10


class _NamedValue(BaseModel):
    name: str
    value: str


class _Origin(BaseModel):
    localStorage: list[_NamedValue]


class _StorageState(BaseModel):
    """The shape of the signed-in state that Playwright saves."""

    cookies: list[_NamedValue]
    origins: list[_Origin] = []


async def preflight(
    tasks: list[Task], environ: Mapping[str, str], *, allow_code: bool = False
) -> list[str]:
    """Raises InputError for what would spoil a task, and returns warnings for the run's plan.

    Live sites are not called: one that is down is an environment error of its own tasks. With
    `allow_code`, the tasks are given leave to run their `python` checks.
    """
    suites = by_suite(tasks)
    await _check_suites(suites, environ)
    # In a thread, since drawing tasks and opening their files would stall a server for seconds.
    await asyncio.to_thread(_check_this_machine, tasks, environ)
    await _check_code(tasks, allow_code)
    await _check_needed_sites(tasks)
    warnings = await asyncio.to_thread(_check_back_ends, tasks, environ)
    for suite, own in suites.items():  # This comes last, since it may call a paid model.
        with naming_suite(suite.name, "prepare its tasks"):
            warnings += await suite.prepare(own, environ)
    return warnings


async def _check_suites(suites: Mapping[Suite, list[Task]], environ: Mapping[str, str]) -> None:
    """Raises one InputError that names all that the suites find missing."""
    problems = []
    for suite, own in suites.items():
        with naming_suite(suite.name, "run its preflight"):
            problems += await suite.preflight(own, environ)
    if problems:
        listed = "".join(f"\n- {problem}" for problem in dict.fromkeys(problems))
        raise InputError(
            f"The chosen tasks cannot be played yet:{listed}\n"
            "Only what is chosen is checked: narrow it with --site, --tag or --exclude. "
            "docs/reference/suites/benchmarks.md has each benchmark's set-up."
        )


def _check_this_machine(tasks: list[Task], environ: Mapping[str, str]) -> None:
    """Checks the tasks' files, variables, checks and served sites."""
    Proxies.from_environment(environ)  # It raises InputError for a proxy that cannot be used.
    checked: set[str] = set()
    for task in tasks:
        with _naming(task):
            _check_files(task, environ)
            sample = drawn(task, 0)
            for spec in sample.all_checks + sample.strict_checks:
                with explaining_failure(f"The check {spec.get('kind')!r}", "take its fields"):
                    check_from(spec)
            setup = PageSetup.model_validate(sample.setup if task.is_data else {})
            for name, params in setup.sites.items():
                if _is_new(json.dumps([name, params]), checked):
                    with explaining_failure(f"The site {name!r}", "run its preflight"):
                        site_class(name).preflight(params)
            if setup.storage_state and _is_new(setup.storage_state, checked):
                _check_state(setup.storage_state)


async def _check_code(tasks: list[Task], is_allowed: bool) -> None:
    checked: set[functions.FileFunction] = set()
    for task in tasks:
        if is_allowed:
            functions.allow_code(task)
        with _naming(task):
            await functions.check_can_run(task, checked)


def _check_back_ends(tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
    """Checks the back-end checks' variables, and tries each query. Returns a warning for each that fails.

    A query may fail only because the application has yet to make its table.
    """
    checked: set[str] = set()
    warnings = []
    for task in tasks:
        for check in back_end_checks(task):
            with _naming(task):
                check_variables(check.variables, environ)
                if not (
                    isinstance(check, Sql)
                    and _is_new(f"{task.folder} {check.url} {check.query}", checked)
                ):
                    continue
                url = expanded_address(check.url, environ)
                try:
                    run_query(url, check.query, check.params, Path(task.folder or ""))
                except DatabaseError as error:
                    problem = redactor_for(task, environ).hide(str(error))
                    if isinstance(error, NoDatabase):
                        raise InputError(
                            f"its database {check.url} cannot be opened: {problem}"
                        ) from None
                    warnings.append(
                        f"A query of task {task.name!r} fails before the run: {problem}"
                    )
    return warnings[:_MOST_WARNINGS]


async def _check_needed_sites(tasks: list[Task]) -> None:
    checked: set[str] = set()
    for task in tasks:
        for url in task.needs:
            if _is_new(url, checked) and (problem := await site_problem(url, task)):
                with _naming(task):
                    raise InputError(problem)


@contextmanager
def _naming(task: Task) -> Iterator[None]:
    try:
        yield
    except InputError as problem:
        raise InputError(f"Task {task.name!r} cannot be played: {problem}") from None


def _is_new(key: str, checked: set[str]) -> bool:
    """Returns whether the key has not been checked yet, and notes that it now has."""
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
    if resolved.basic_auth:
        hidden.add(resolved.basic_auth.password)
    if any(len(value.strip()) < SHORTEST_SECRET for value in hidden):
        logger.warning(
            "Task %r has a secret of fewer than %d characters, which is too short to be hidden.",
            task.name,
            SHORTEST_SECRET,
        )
    written = "\n".join(_texts_in(task.all_checks))
    if task.is_data and Redactor([], tokens=hidden).found_in(written):
        raise InputError(
            "one of its checks holds a secret's value. The record never does, so that check could "
            "not work: use the secret's placeholder in it, or choose another value."
        )


def _texts_in(value: object) -> list[str]:
    """Returns every text among the parameters of some checks."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "kind"]
    if isinstance(value, list):
        return [text for item in value for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _check_state(path: str) -> None:
    try:
        _StorageState.model_validate_json(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} is not a saved browser state ({explain(error)}). "
            "Make one with: webassay login URL"
        ) from None
