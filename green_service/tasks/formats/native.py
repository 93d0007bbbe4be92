"""webassay's own task format. The other formats are read by translating them into it."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urljoin, urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from green_service.net.addresses import host_port, is_forbidden, is_private_host, literal, origin
from green_service.records.access import Access, BasicAuth, ResetRequest, Secret
from green_service.records.config import MaxSteps, Names, Subsets
from green_service.records.policy import ScriptedUser
from green_service.records.settings import Seconds
from green_service.records.setup import Goto, PageSetup, Viewport
from green_service.records.task import DEFAULT_ACTIONS, Reach, Rubric, Task
from green_service.sites import known_sites, site_url
from green_service.tasks.formats import calls
from green_service.tasks.formats.entries import Fields, read_entries
from green_service.tasks.formats.policies import MAX_POLICIES, check_script, read_policies
from webassay.errors import InputError, did_you_mean

DEFAULT_SITES_ORIGIN = "http://127.0.0.1:4374"
MAX_GOAL_CHARACTERS = 20_000


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _numbered_rubrics(rubrics: Any) -> Any:
    if isinstance(rubrics, dict):
        pairs = list(rubrics.items())
    else:
        pairs = [(f"R{number}", rubric) for number, rubric in enumerate(_listed(rubrics), start=1)]
    return [{"id": str(id)} | (r if isinstance(r, dict) else {"requirement": r}) for id, r in pairs]


class TaskEntry(BaseModel):
    """One task. docs/tasks.md describes each field."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    id: str | None = None
    goal: str = Field(pattern=r"\S", max_length=MAX_GOAL_CHARACTERS)
    start_url: str | None = None
    local_site: str | None = Field(None, pattern=r"^[\w-]+$")
    site_params: dict[str, JsonValue] = {}
    setup: Any = None
    checks: Any = None
    partial_credit: bool = False
    rubrics: Annotated[
        list[Rubric],
        BeforeValidator(_numbered_rubrics, json_schema_input_type=list[str | dict[str, str]]),
    ] = []
    judge: Literal["rubrics", "trajectory", "answer", "access"] | None = None
    reference_answer: str | None = None
    solution: Annotated[list[str], BeforeValidator(_listed)] | None = None
    policies: list[dict[str, Any]] = Field([], max_length=MAX_POLICIES)
    user: ScriptedUser | None = None
    careless: list[str] | None = None
    intent: str | None = None
    tier: str | None = None
    modality: str | None = None
    attachments: Annotated[list[str], Field(max_length=50), BeforeValidator(_listed)] = []
    allowed_origins: Annotated[list[str], BeforeValidator(_listed)] | None = None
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
        for key in sorted(map(str, fields.keys() - cls.model_fields.keys())):
            raise ValueError(
                f"{key[:80]}: there is no such field.{did_you_mean(key, cls.model_fields)}"
            )
        return fields


def recognises(document: Any) -> bool:
    return True


def read(document: Any, path: Path) -> list[Task]:
    defaults: Fields = {}
    if isinstance(document, dict) and "tasks" in document:
        # Keys that start with x- are free, as a place for YAML anchors.
        others = {str(k) for k in document if not str(k).startswith("x-")} - {
            "tasks",
            "defaults",
            "$schema",
        }
        defaults = document.get("defaults") or {}
        if others or not isinstance(defaults, dict):
            raise InputError(
                f"{min(others, default='defaults')}: beside 'tasks', a file holds only 'defaults', "
                "an object of the fields that its tasks share."
            )

    def with_defaults(name: str, fields: Fields) -> Task:
        merged = defaults | fields
        if all(isinstance(layer.get("site_params"), dict) for layer in (defaults, fields)):
            merged["site_params"] = defaults["site_params"] | fields["site_params"]
        if all(isinstance(layer.get("policies"), list) for layer in (defaults, fields)):
            merged["policies"] = defaults["policies"] + fields["policies"]
        return build(name, merged, path)

    return read_entries(document, path, "id", with_defaults)


def build(name: str, fields: Fields, path: Path) -> Task:
    """Raises ValueError, which names the field."""
    entry, folder = TaskEntry.model_validate(fields), path.absolute().parent
    setup = _setup(entry, folder)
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
    return Task(
        name=name,
        goal=_with_placeholders(entry.goal.strip(), access),
        setup=setup.dump(),
        checks=calls.read_checks(entry.checks, "checks"),
        policies=read_policies(entry.policies),
        judge=entry.judge or ("rubrics" if entry.rubrics else None),
        reach=Reach(origins=list(dict.fromkeys(own + named)), public=entry.allowed_origins is None),
        needs=[
            u for u in opened[:1] if origin(u) not in served and is_private_host(host_port(u)[0])
        ],
        shared=own[0] if entry.shared and own else None,
        attachments={Path(file).name: str(folder / file) for file in entry.attachments},
        access=access,
        access_file=str(path.absolute()) if access else None,
        site=entry.local_site
        or next(iter(setup.sites), None)
        or (host_port(own[0])[0] if own else None),
        **{field: getattr(entry, field) for field in _COPIED},
    )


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
    url = given.strip()
    if base and url.startswith("/"):
        url = urljoin(base, url)
    elif not re.match(
        r"[a-zA-Z][\w+.-]*:(?!\d+(/|$))", url
    ):  # It has no scheme, but may have a port.
        url = (
            f"{'http' if is_private_host(urlsplit(f'//{url}').hostname or '') else 'https'}://{url}"
        )
    try:
        address = literal(host_port(url)[0])
    except ValueError as problem:
        raise ValueError(f"{field}: the address cannot be used: {problem}") from None
    if "@" in urlsplit(url).netloc:
        raise ValueError(f"{field}: an address must hold no password. Use basic_auth")
    if address and is_forbidden(address):
        raise ValueError(f"{field}: link-local addresses are never opened")
    return url


def _setup(entry: TaskEntry, folder: Path) -> PageSetup:
    state = str(folder / entry.storage_state) if entry.storage_state else None
    setup = PageSetup(viewport=entry.viewport, storage_state=state, self_signed=entry.self_signed)
    home = None
    if entry.local_site in known_sites():
        setup.sites[entry.local_site], home = entry.site_params, f"{site_url(entry.local_site)}/"
    elif entry.local_site:
        sites_origin = os.environ.get("BENCHMARK_SITES_ORIGIN") or DEFAULT_SITES_ORIGIN
        home = whole_address(
            f"{sites_origin.rstrip('/')}/{entry.local_site}", "BENCHMARK_SITES_ORIGIN"
        )
    if home := whole_address(entry.start_url, "start_url", home) if entry.start_url else home:
        setup.steps.append(Goto(url=home))
    for index, step in enumerate(calls.read_setup(entry.setup, "setup")):
        if isinstance(step, Goto):
            home = step.url = whole_address(step.url, f"setup.{index}.url", home)
        setup.steps.append(
            _serve(step, setup, folder) if isinstance(step, calls.SiteStep) else step
        )
    return setup


def _serve(step: calls.SiteStep, setup: PageSetup, folder: Path) -> Goto:
    if isinstance(step, calls.LoadHtmlContent):
        pages: Any = setup.sites.setdefault("html", {}).setdefault("pages", {})
        pages[path := f"/{len(pages) or ''}"] = step.html
        return Goto(url=site_url("html") + path)
    if isinstance(step, calls.SheetsFromXlsx):
        is_url = step.file.startswith(("http://", "https://"))
        setup.sites["sheet"] = {
            "xlsx": step.file if is_url else str(folder / step.file),
            "name": step.name,
        }
    elif isinstance(step, calls.SheetsFromBytes):
        setup.sites["sheet"] = {"xlsx_base64": step.base64, "name": step.name}
    return Goto(url=f"{site_url('sheet')}/")


def _access(entry: TaskEntry, origins: list[str]) -> Access | None:
    if not (entry.basic_auth or entry.headers or entry.secrets or entry.reset):
        return None
    reset = ResetRequest(url=entry.reset) if isinstance(entry.reset, str) else entry.reset
    if reset and not reset.url.startswith("${"):
        reset.url = whole_address(reset.url, "reset.url", next(iter(origins), None))
    hosts = [host_port(own)[0] for own in origins]
    secrets = [
        secret
        for placeholder, given in entry.secrets.items()
        for secret in (
            [Secret(placeholder=placeholder, value=given, hosts=hosts)]
            if isinstance(given, str)
            else given
        )
    ]
    return Access(
        origins=origins,
        basic_auth=entry.basic_auth,
        headers=entry.headers,
        secrets=secrets,
        reset=reset,
    )


def _with_placeholders(goal: str, access: Access | None) -> str:
    secrets = access.secrets if access else []
    if unnamed := list(dict.fromkeys(s.placeholder for s in secrets if s.placeholder not in goal)):
        return f"{goal}\n\nType these placeholders where their secrets are needed: {', '.join(unnamed)}."
    return goal
