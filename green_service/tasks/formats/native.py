"""webassay's own task format. The other formats are read by translating them into it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, Literal
from urllib.parse import urljoin, urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from green_service.grading.check import as_list
from green_service.grading.checks import checks_of
from green_service.grading.checks.back_end import Http, Sql
from green_service.grading.checks.code import Python
from green_service.net.addresses import host_port, is_forbidden, is_private_host, literal, origin
from green_service.records.access import Access, BasicAuth, ResetRequest, Secret
from green_service.records.config import MaxSteps, Names, Subsets
from green_service.records.policy import ScriptedUser
from green_service.records.setup import (
    Clock,
    Goto,
    PageSetup,
    RandomSeed,
    Ready,
    SiteStep,
    Viewport,
)
from green_service.records.task import DEFAULT_ACTIONS, Reach, Rubric, Task
from green_service.sites import SITES, site_url
from green_service.tasks.entries import Fields, checked_id, entries, naming_task, read_entries
from green_service.tasks.formats import calls
from green_service.tasks.formats.policies import MAX_POLICIES, check_script, read_policies
from green_service.tasks.templates import cases
from green_service.tasks.templates.values import PLACEHOLDER
from webassay.errors import InputError, did_you_mean
from webassay.settings import Seconds

DEFAULT_SITES_ORIGIN = "http://127.0.0.1:4374"
MAX_GOAL_CHARACTERS = 20_000
NO_VARS: Mapping[str, str] = MappingProxyType({})
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:(?!\d+(/|$))")
"""A host with its port, such as `localhost:3000`, does not match."""


def _numbered_rubrics(rubrics: Any) -> Any:
    if isinstance(rubrics, dict):
        pairs = list(rubrics.items())
    else:
        pairs = [(f"R{number}", rubric) for number, rubric in enumerate(as_list(rubrics), start=1)]
    return [{"id": str(id)} | (r if isinstance(r, dict) else {"requirement": r}) for id, r in pairs]


def _selector_alone(ready: Any) -> Any:
    return {"selector": ready} if isinstance(ready, str) else ready


class TaskEntry(BaseModel):
    """One task. docs/guides/tasks.md describes each field."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    id: str | None = None
    goal: str = Field(pattern=r"\S", max_length=MAX_GOAL_CHARACTERS)
    start_url: str | None = None
    local_site: str | None = Field(None, pattern=r"^[\w-]+$")
    site_params: dict[str, JsonValue] = {}
    setup: Any = None
    ready: Annotated[
        Ready | None, BeforeValidator(_selector_alone, json_schema_input_type=Ready | str | None)
    ] = None
    clock: Clock | None = None
    random_seed: RandomSeed | None = None
    checks: Any = None
    partial_credit: bool = False
    rubrics: Annotated[
        list[Rubric],
        BeforeValidator(_numbered_rubrics, json_schema_input_type=list[str | dict[str, str]]),
    ] = []
    judge: Literal["rubrics", "trajectory", "answer", "access"] | None = None
    reference_answer: str | None = None
    solution: Annotated[list[str], BeforeValidator(as_list)] | None = None
    policies: list[dict[str, Any]] = Field([], max_length=MAX_POLICIES)
    user: ScriptedUser | None = None
    careless: list[str] | None = None
    intent: str | None = None
    tier: str | None = None
    modality: str | None = None
    attachments: Annotated[list[str], Field(max_length=50), BeforeValidator(as_list)] = []
    allowed_origins: Annotated[list[str], BeforeValidator(as_list)] | None = None
    actions: Subsets = DEFAULT_ACTIONS
    max_steps: MaxSteps = 50
    episode_timeout: Seconds | None = None
    viewport: Viewport = Viewport()
    tags: Names = []
    split: str | None = None
    note: str | None = None
    storage_state: str | None = None
    basic_auth: BasicAuth | None = None
    headers: dict[str, str] = {}
    secrets: dict[Annotated[str, Field(min_length=3)], str | list[Secret]] = {}
    self_signed: bool = False
    reset: ResetRequest | str | None = None
    shared: bool = False

    @model_validator(mode="before")
    @classmethod
    def _only_known_fields(cls, fields: Any) -> Any:
        if unknown := fields.keys() - cls.model_fields.keys():
            key = min(map(str, unknown))
            hint = did_you_mean(key, cls.model_fields)
            raise ValueError(f"{key[:80]}: there is no such field.{hint}")
        return fields


def read(
    document: Any, path: Path, environ: Mapping[str, str], given_vars: Mapping[str, str] = NO_VARS
) -> list[Task]:
    """Returns the tasks of a file in the native format: with its defaults, and one for each case.

    `given_vars` take the place of the file's own `vars`.
    """
    shared: Fields = {}
    if isinstance(document, dict) and "tasks" in document:
        # Keys that start with x- are free, as a place for YAML anchors.
        shared = {
            str(key): value for key, value in document.items() if not str(key).startswith("x-")
        }
    defaults = shared.get("defaults") or {}
    others = shared.keys() - {"tasks", "defaults", "vars", "$schema"}
    if others or not isinstance(defaults, dict):
        raise InputError(
            f"{min(others, default='defaults')}: beside 'tasks', a file holds only 'vars', and "
            "'defaults', an object of the fields that its tasks share."
        )
    layers = [layer for layer in (shared, defaults, *entries(document)) if isinstance(layer, dict)]
    is_template = any("vars" in layer or "cases" in layer for layer in layers)
    given_vars = _those_in_use(given_vars, layers) if is_template else {}

    def with_defaults(name: str, fields: Fields) -> list[Task]:
        merged = defaults | fields
        if all(isinstance(layer.get("site_params"), dict) for layer in (defaults, fields)):
            merged["site_params"] = defaults["site_params"] | fields["site_params"]
        if all(isinstance(layer.get("policies"), list) for layer in (defaults, fields)):
            merged["policies"] = defaults["policies"] + fields["policies"]
        if not is_template:
            return [build(name, merged, path, environ)]
        variables: Fields = {}
        for layer in (shared, defaults, fields):
            variables = cases.read_vars(layer.get("vars") or {}, given_vars, variables)
        tasks = []
        for entry in cases.expand(name, merged, variables, path.parent):
            with naming_task(entry["id"]):
                tasks.append(build(checked_id(entry["id"], "id"), entry, path, environ))
        for task in tasks if given_vars else []:
            stored = task.model_dump_json()
            # A value that the stored task does not show may be a secret, and is not kept either.
            task.given_vars = {k: v if v in stored else None for k, v in given_vars.items()}
        return tasks

    return read_entries(document, path, "id", with_defaults)


def _those_in_use(given_vars: Mapping[str, str], layers: list[Fields]) -> dict[str, str]:
    """Returns the variables that a file defines or uses."""
    if not given_vars:
        return {}
    names = set(PLACEHOLDER.findall(json.dumps(layers, ensure_ascii=False, default=str)))
    for layer in layers:
        if isinstance(layer.get("vars"), dict):
            names.update(map(str, layer["vars"]))
    return {name: value for name, value in given_vars.items() if name in names}


def build(name: str, fields: Fields, path: Path, environ: Mapping[str, str]) -> Task:
    """Returns the task that an entry's fields describe. Raises ValueError, which names the field."""
    entry = TaskEntry.model_validate(fields)
    folder = path.absolute().parent
    setup = _setup(entry, folder, environ)
    opened = [step.url for step in setup.steps if isinstance(step, Goto)]
    own = list(dict.fromkeys(map(origin, opened)))
    named = [origin(whole_address(url, "allowed_origins")) for url in entry.allowed_origins or []]
    served = {site_url(site) for site in setup.sites}
    access = _access(entry, own)
    if len({Path(file).name for file in entry.attachments}) < len(entry.attachments):
        raise ValueError(
            "attachments: two have the same name, by which the agent would ask for them"
        )
    for field in ("solution", "careless"):
        check_script(getattr(entry, field), field)
    own_host = host_port(own[0])[0] if own else None
    # A public site is not called before the run, and one that a worker serves cannot be.
    must_be_up = own_host and own[0] not in served and is_private_host(own_host)
    task = Task(
        name=name,
        goal=_with_placeholders(entry.goal.strip(), access),
        setup=setup.dump(),
        checks=calls.read_checks(entry.checks, "checks"),
        policies=read_policies(entry.policies),
        judge=entry.judge or ("rubrics" if entry.rubrics else None),
        reach=Reach(origins=list(dict.fromkeys(own + named)), public=entry.allowed_origins is None),
        needs=opened[:1] if must_be_up else [],
        shared=own[0] if entry.shared and own else None,
        attachments={Path(file).name: str(folder / file) for file in entry.attachments},
        access=access,
        access_file=str(path.absolute()) if access else None,
        site=entry.local_site or next(iter(setup.sites), own_host),
        **{field: getattr(entry, field) for field in _COPIED},
    )
    _locate_checks(task, folder, has_home=bool(opened))
    return task


def _locate_checks(task: Task, folder: Path, *, has_home: bool) -> None:
    """Notes where the files of a task's checks are. Raises ValueError if one cannot be placed."""
    for check in checks_of(task):
        if isinstance(check, Sql):
            task.folder = str(folder)
        elif isinstance(check, Http) and check.url.startswith("/") and not has_home:
            raise ValueError(f"checks: {check.url[:80]} is only a path, and there is no start_url")
        elif isinstance(check, Python) and check.file:
            task.code_files[check.file] = str(folder / check.file)


_COPIED = (
    "partial_credit",
    "rubrics",
    "reference_answer",
    "solution",
    "actions",
    "max_steps",
    "episode_timeout",
    "tags",
    "split",
    "user",
    "careless",
    "intent",
    "tier",
    "modality",
)


def whole_address(given: str, field: str, base: str | None = None) -> str:
    """Returns an address with its scheme and host filled in. Raises ValueError if it is unsafe."""
    calls.refuse_variables(given, field)
    return _whole_address(given, field, base)


def _whole_address(given: str, field: str, base: str | None) -> str:
    url = given.strip()
    if re.match(r"(?:\w+://)?[^/]*\{\{", url):
        raise ValueError(f"{field}: {{{{...}}}} is filled in only in a file that has vars or cases")
    if base and url.startswith("/"):
        url = urljoin(base, url)
    elif not _SCHEME.match(url):
        is_private = is_private_host(urlsplit(f"//{url}").hostname or "")
        url = f"http://{url}" if is_private else f"https://{url}"
    try:
        address = literal(host_port(url)[0])
    except ValueError as problem:
        raise ValueError(f"{field}: the address cannot be used: {problem}") from None
    if "@" in urlsplit(url).netloc:
        raise ValueError(f"{field}: an address must hold no password. Use basic_auth")
    if address and is_forbidden(address):
        raise ValueError(f"{field}: link-local addresses are never opened")
    return url


def _setup(entry: TaskEntry, folder: Path, environ: Mapping[str, str]) -> PageSetup:
    state = str(folder / entry.storage_state) if entry.storage_state else None
    setup = PageSetup(
        viewport=entry.viewport,
        storage_state=state,
        self_signed=entry.self_signed,
        ready=entry.ready,
        clock=entry.clock,
        random_seed=entry.random_seed,
    )
    home = None
    if entry.local_site and entry.local_site in SITES:
        setup.sites[entry.local_site] = entry.site_params
        home = f"{site_url(entry.local_site)}/"
    elif entry.local_site:
        sites_origin = environ.get("BENCHMARK_SITES_ORIGIN") or DEFAULT_SITES_ORIGIN
        home = whole_address(
            f"{sites_origin.rstrip('/')}/{entry.local_site}", "BENCHMARK_SITES_ORIGIN"
        )
    if entry.start_url:
        home = whole_address(entry.start_url, "start_url", home)
    if home:
        setup.steps.append(Goto(url=home))
    for index, step in enumerate(calls.read_setup(entry.setup, "setup")):
        if isinstance(step, Goto):
            home = step.url = whole_address(step.url, f"setup.{index}.url", home)
        setup.steps.append(step.serve(setup, folder) if isinstance(step, SiteStep) else step)
    return setup


def _access(entry: TaskEntry, origins: list[str]) -> Access | None:
    if not (entry.basic_auth or entry.headers or entry.secrets or entry.reset):
        return None
    reset = ResetRequest(url=entry.reset) if isinstance(entry.reset, str) else entry.reset
    if reset and not reset.url.startswith("${"):
        reset.url = _whole_address(reset.url, "reset.url", next(iter(origins), None))
    hosts = [host_port(own)[0] for own in origins]
    secrets = []
    for placeholder, given in entry.secrets.items():
        if isinstance(given, str):
            secrets.append(Secret(placeholder=placeholder, value=given, hosts=hosts))
        else:
            secrets += given
    return Access(
        origins=origins,
        basic_auth=entry.basic_auth,
        headers=entry.headers,
        secrets=secrets,
        reset=reset,
    )


def _with_placeholders(goal: str, access: Access | None) -> str:
    """Returns the goal, with a sentence that names any placeholder which it does not mention."""
    secrets = access.secrets if access else []
    if unnamed := list(dict.fromkeys(s.placeholder for s in secrets if s.placeholder not in goal)):
        return f"{goal}\n\nType these placeholders where their secrets are needed: {', '.join(unnamed)}."
    return goal
