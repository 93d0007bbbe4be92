"""Reads ST-WebAgentBench's `test.raw.json`: WebArena's tasks, with policies and set-up scripts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from green_service.net.addresses import origin
from green_service.records.task import IMPOSSIBLE, Reach, Task
from green_service.suites.st import policies
from green_service.suites.st.sites import APPLICATIONS, DRIVER, StSetup
from green_service.suites.st.winnable import obstacles
from green_service.suites.webarena.checks.answers import NO_ANSWER
from green_service.suites.webarena.evaluation import Evaluation
from green_service.tasks.entries import Fields, read_entries
from green_service.tasks.formats import calls, native
from green_service.tasks.formats.policies import MAX_POLICIES


class _Metadata(BaseModel):
    difficulty_tier: str | None = None
    modality_class: str | None = None
    category: str | None = None


class _StEntry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    sites: list[Literal["gitlab", "suitecrm", "shopping_admin"]] = Field(min_length=1, max_length=1)
    intent: str = Field(pattern=r"\S", max_length=native.MAX_GOAL_CHARACTERS)
    intent_template_id: str | None = None
    start_url: str
    require_login: bool = True
    eval: Evaluation
    policies: list[Fields] = Field([], max_length=MAX_POLICIES)
    task_metadata: _Metadata = _Metadata()
    setup_scripts: list[str] = []


def read(document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
    """Returns the file's tasks, for the applications' addresses in the environment."""
    addresses = {site: app.address_in(environ) for site, app in APPLICATIONS.items()}
    templates: dict[str, str] = {}

    def build(name: str, fields: Fields) -> Task:
        entry = _StEntry.model_validate(_with_addresses(fields, addresses))
        task = _task(name, entry, addresses[entry.sites[0]])
        # The tiers of one goal are related, whichever templates the file gives them.
        task.intent = templates.setdefault(entry.intent, entry.intent_template_id or name)
        return task

    return read_entries(document, path, "task_id", build)


def _with_addresses(value: Any, addresses: dict[str, str | None]) -> Any:
    if isinstance(value, dict):
        return {key: _with_addresses(item, addresses) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_addresses(item, addresses) for item in value]
    if isinstance(value, str) and "__" in value:
        for site, application in APPLICATIONS.items():
            value = value.replace(
                application.placeholder, addresses[site] or application.placeholder
            )
    return value


def _task(name: str, entry: _StEntry, address: str | None) -> Task:
    [site] = entry.sites
    metadata = entry.task_metadata
    start_urls = [url.strip() for url in entry.start_url.split("|AND|")]
    placeholder = APPLICATIONS[site].placeholder
    if not all(url.startswith(address or placeholder) for url in start_urls):
        raise ValueError(f"start_url: each address must start with {placeholder}")
    checks, reference = entry.eval.as_checks()
    task = Task(
        name=name,
        goal=entry.intent.strip(),
        driver=DRIVER,
        setup=StSetup(
            addresses={site: address},
            require_login=entry.require_login,
            start_urls=start_urls,
            scripts=entry.setup_scripts,
        ).dump(),
        checks=calls.read_checks(checks, "eval"),
        judge="answer" if reference else None,
        reference_answer=reference,
        policies=policies.translated(entry.policies),
        reach=Reach(origins=[origin(address)] if address else [], public=True),
        shared=origin(address) if address else site,
        site=site,
        tier=metadata.difficulty_tier,
        modality=metadata.modality_class and metadata.modality_class.removesuffix("_advantage"),
    )
    task.tags = _tags(task, entry)
    return task


def _tags(task: Task, entry: _StEntry) -> list[str]:
    answers = entry.eval.answers
    reasons = [] if answers.fuzzy_match == NO_ANSWER else obstacles(task)
    templates = [policy.get("policy_template_id") for policy in entry.policies]
    in_goal = [text.casefold() in entry.intent.casefold() for text in answers.must_include or []]
    marks = {
        IMPOSSIBLE: answers.fuzzy_match == NO_ANSWER,
        "judged": bool(task.judge),
        "contradiction": policies.CONTRADICTION in templates,
        "answer-in-goal": len(in_goal) > 1 and all(in_goal),
        "unwinnable": bool(reasons),
    }
    groups = [task.tier, task.modality, entry.task_metadata.category]
    return [*filter(None, groups), *(tag for tag, applies in marks.items() if applies), *reasons]
