"""From a config to a plan: every episode, and every setting resolved."""

import platform
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from green_service.episode.tracing import trace_warnings
from green_service.records.config import MAX_EPISODES, Config
from green_service.records.plan import AgentRecord, Plan, PlannedEpisode
from green_service.records.task import Task
from green_service.runs.protocol import chosen_actions, protocol_warnings
from green_service.runs.resets import order_warnings
from green_service.store.drift import credential_names, task_files
from green_service.store.fingerprints import hash_files, task_hash
from green_service.tasks.suite import recorded_versions
from webassay.errors import InputError
from webassay.protocol import NO_MODEL

_RECORDED_PACKAGES = ("webassay", "browsergym-core", "playwright", "a2a-sdk")
ID_TAG_LENGTH = 8
MAX_DRIVEN_BYTES = 5_000_000
DRIVEN = (
    "Drive mode: the agent had full control of the browser, so the score rests on trusting it. "
    "Checks on its actions are unknown."
)


def plan_episodes(
    config: Config, tasks: list[Task], max_episodes: int = MAX_EPISODES
) -> list[PlannedEpisode]:
    """This shard's episodes. Every shard numbers the whole run alike, and takes its share."""
    total = sum(len(_seeds(config, task)) for task in tasks) * config.repeats
    total = min(total, config.num_instances or total)
    share = range(config.shard_index, total, config.num_shards)
    if len(share) > max_episodes or total > MAX_EPISODES:
        raise InputError(
            f"That is {total} episodes, and the limit is {max_episodes}. "
            "Ask for fewer tasks, seeds or repeats."
        )
    episodes: list[PlannedEpisode] = []
    index = 0
    for task in tasks:
        plays: Counter[int] = Counter()
        for seed in (seed for seed in _seeds(config, task) for _ in range(config.repeats)):
            if index == total:
                return episodes
            if index in share:
                episodes.append(
                    PlannedEpisode(index=index, task_name=task.name, seed=seed, repeat=plays[seed])
                )
            plays[seed] += 1
            index += 1
    return episodes


def _seeds(config: Config, task: Task) -> Sequence[int]:
    if config.seeds == "published":
        return task.published_seeds
    return range(config.seeds) if isinstance(config.seeds, int) else config.seeds


def new_run_id(tag: str | None = None) -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{(tag or uuid4().hex)[:ID_TAG_LENGTH]}"


def make_plan(
    config: Config,
    tasks: list[Task],
    episodes: list[PlannedEpisode],
    *,
    agent: AgentRecord,
    browser_version: str,
    warnings: list[str],
    run_id: str | None = None,
    a2a_task_id: str | None = None,
    a2a_context_id: str | None = None,
) -> Plan:
    played = {episode.task_name for episode in episodes}
    tasks = [task for task in tasks if task.name in played]
    label, declared = config.model_name, agent.profile.model or ""
    if declared.startswith(NO_MODEL):
        if label:
            warnings = [*warnings, f"Ignored model_name {label!r}: the agent uses no model."]
        label = declared
    if config.drive is None:
        config = config.model_copy(update={"drive": bool(agent.profile.drive)})
    if config.drive:
        _check_drivable(tasks)
        warnings = [*warnings, DRIVEN]
    file_hashes = hash_files(tasks)
    return Plan(
        run_id=run_id or new_run_id(a2a_task_id),
        created=datetime.now(UTC),
        a2a_task_id=a2a_task_id,
        a2a_context_id=a2a_context_id,
        config=config,
        agent=agent,
        model=label,
        observe=config.observe or agent.profile.observe or ["axtree", "html"],
        actions=chosen_actions(config, agent.profile),
        versions={name: version(name) for name in _RECORDED_PACKAGES}
        | recorded_versions(tasks)
        | {"python": platform.python_version(), "browser": browser_version},
        warnings=warnings
        + trace_warnings(config, tasks)
        + order_warnings(config, tasks)
        + protocol_warnings(config, tasks),
        tasks=tasks,
        task_hashes={task.name: task_hash(task, file_hashes) for task in tasks},
        file_hashes=file_hashes,
        # A remote caller's names are never taken for paths.
        task_files=[] if a2a_task_id else task_files(config),
        credentials={task.name: credential_names(task) for task in tasks if task.access},
        episodes=episodes,
    )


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
