"""Turns a request into a plan, which lists every episode and resolves every setting."""

import platform
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from green_service.episode.tracing import trace_warnings
from green_service.records.config import MAX_EPISODES, Config
from green_service.records.plan import AgentRecord, Plan, PlannedEpisode
from green_service.records.task import Task
from green_service.runs.protocol import (
    check_fits_the_agent,
    chosen_actions,
    ignored_wishes_warnings,
    protocol_warnings,
    with_the_cards_wishes,
)
from green_service.runs.resets import order_warnings
from green_service.store.drift import credential_names, task_files
from green_service.store.fingerprints import hash_files, task_hash
from green_service.tasks.suite import recorded_versions
from webassay.errors import InputError
from webassay.prompt import PROMPT_VERSION
from webassay.protocol import NO_MODEL, Channel

if TYPE_CHECKING:
    from green_service.runs.request import RunRequest

_RECORDED_PACKAGES = ("webassay", "browsergym-core", "playwright", "a2a-sdk")
ID_TAG_LENGTH = 8
MAX_DRIVEN_BYTES = 5_000_000
DRIVEN = (
    "Drive mode: the agent had full control of the browser, so the score rests on trusting it. "
    "Checks on its actions are unknown."
)


def count_episodes(config: Config, tasks: list[Task], limit: int = MAX_EPISODES) -> int:
    """Returns how many episodes this shard has. Raises InputError if they are too many."""
    total = _total(config, tasks)
    share = len(range(config.shard_index, total, config.num_shards))
    if share > limit or total > MAX_EPISODES:
        raise InputError(
            f"That is {total} episodes, and the limit is {limit}. "
            "Ask for fewer tasks, seeds or repeats."
        )
    return share


def plan_episodes(config: Config, tasks: list[Task]) -> list[PlannedEpisode]:
    """Returns this shard's episodes. Every shard numbers the whole run alike, and takes its share."""
    count_episodes(config, tasks)
    numbered = islice(enumerate(_plays(config, tasks)), _total(config, tasks))
    return [
        PlannedEpisode(index=index, task_name=name, seed=seed, repeat=repeat)
        for index, (name, seed, repeat) in numbered
        if index % config.num_shards == config.shard_index
    ]


def _total(config: Config, tasks: list[Task]) -> int:
    total = sum(len(_seeds(config, task)) for task in tasks) * config.repeats
    return min(total, config.num_instances or total)


def _plays(config: Config, tasks: list[Task]) -> Iterator[tuple[str, int, int]]:
    """Yields each episode's task, seed and repeat. A seed that is listed twice counts on."""
    for task in tasks:
        repeats: Counter[int] = Counter()
        for seed in _seeds(config, task):
            for _ in range(config.repeats):
                yield task.name, seed, repeats[seed]
                repeats[seed] += 1


def _seeds(config: Config, task: Task) -> Sequence[int]:
    if config.seeds == "published":
        return task.published_seeds
    return range(config.seeds) if isinstance(config.seeds, int) else config.seeds


def new_run_id(tag: str | None = None) -> str:
    """Returns an id that sorts by time, and ends with the start of `tag` or a random one."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{(tag or uuid4().hex)[:ID_TAG_LENGTH]}"


def make_plan(
    request: "RunRequest", agent: AgentRecord, browser_version: str, warnings: list[str]
) -> Plan:
    """Returns the plan of a new run. What the request leaves open, the agent's card decides."""
    config = request.config
    episodes = plan_episodes(config, request.tasks)
    played = {episode.task_name for episode in episodes}
    tasks = [task for task in request.tasks if task.name in played]
    label, declared = config.model_name, agent.profile.model or ""
    if declared.startswith(NO_MODEL):
        if label:
            warnings = [*warnings, f"Ignored model_name {label!r}: the agent uses no model."]
        label = declared
    engines = {task.name: task.default_engine for task in tasks}
    if config.engine is None and len(set(engines.values())) == 1:
        config = config.model_copy(update={"engine": tasks[0].default_engine})
    config = with_the_cards_wishes(config, agent.profile)
    if config.drive:
        _check_drivable(tasks)
        warnings = [*warnings, DRIVEN]
    asked_to_see = config.observe or agent.profile.observe
    usual_channels: list[Channel] = ["axtree", "html"]
    if config.dialect or request.shows_screenshots:
        usual_channels.append("screenshot")
    file_hashes = hash_files(tasks)
    plan = Plan(
        run_id=request.run_id or new_run_id(request.a2a_task_id),
        created=datetime.now(UTC),
        a2a_task_id=request.a2a_task_id,
        a2a_context_id=request.a2a_context_id,
        config=config,
        agent=agent,
        model=label,
        observe=asked_to_see or usual_channels,
        prompt_version=PROMPT_VERSION,
        asks_for_html="html" in (asked_to_see or []),
        actions=chosen_actions(config, agent.profile),
        engines={} if config.engine else engines,
        versions={name: version(name) for name in _RECORDED_PACKAGES}
        | recorded_versions(tasks)
        | {"python": platform.python_version(), "browser": browser_version},
        warnings=warnings
        + trace_warnings(config, tasks)
        + order_warnings(config, tasks)
        + protocol_warnings(config, tasks)
        + ignored_wishes_warnings(config, agent.profile, tasks),
        tasks=tasks,
        task_hashes={task.name: task_hash(task, file_hashes) for task in tasks},
        file_hashes=file_hashes,
        # A remote caller's names are never taken for paths.
        task_files=[] if request.a2a_task_id else task_files(config),
        credentials={task.name: credential_names(task) for task in tasks if task.access},
        episodes=episodes,
    )
    check_fits_the_agent(plan)
    return plan


def _check_drivable(tasks: list[Task]) -> None:
    for task in tasks:
        if task.access and task.access.secrets:
            raise InputError(
                f"Task {task.name!r} cannot be driven: its secrets are filled in only when green does "
                "the typing. Sign in during its set-up, or with a storage_state."
            )
        if sum(Path(file).stat().st_size for file in task.attachments.values()) > MAX_DRIVEN_BYTES:
            raise InputError(
                f"Task {task.name!r} cannot be driven: its attachments are sent in one message, and "
                f"come to over {MAX_DRIVEN_BYTES} bytes."
            )
