"""What must be alike in two runs for a difference in score to be the agent's doing."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from green_service.records.comparison import ChangedSetting
from green_service.records.plan import Plan
from green_service.records.result import EpisodeResult
from green_service.records.task import Task

# Any other key is compared as it stands, so that a new one cannot be forgotten.
_CHOOSING = {"tasks", "task_ids", "exclude", "tag", "site", "split", "limit", "seeds", "repeats"}
_SHARDING = {"shard_index", "num_shards", "num_instances"}
_NO_BEARING = {"model_name", "max_tokens", "max_cost"}
_RESOLVED = {"observe", "actions", "max_steps", "episode_timeout"}

_FOR_EACH_TASK: dict[str, Callable[[Plan, Task], Any]] = {
    "max_steps": Plan.max_steps,
    "episode_timeout": Plan.episode_timeout,
    "actions": lambda plan, task: sorted(set(plan.actions or task.actions)),
}


def changed_settings(
    a: Plan, of_a: list[EpisodeResult], b: Plan, of_b: list[EpisodeResult]
) -> list[ChangedSetting]:
    """By the values in effect for the paired episodes, however they were asked for."""
    names = list(dict.fromkeys(episode.task_name for episode in of_a))
    first, second = _settings(a, names), _settings(b, names)
    judging_a, judging_b = _judging(of_a), _judging(of_b)
    # A run that is not judged yet has no judge to differ, and gets a warning of its own.
    if judging_a and judging_b:
        first, second = first | judging_a, second | judging_b
    return [
        ChangedSetting(setting=name, a=first.get(name), b=second.get(name))
        for name in first | second
        if first.get(name) != second.get(name)
    ]


def _settings(plan: Plan, names: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {"observe": sorted(set(plan.observe))}
    for setting, read in _FOR_EACH_TASK.items():
        values = {name: read(plan, plan.tasks_by_name[name]) for name in names}
        is_uniform = all(value == values[names[0]] for value in values.values())
        settings[setting] = values[names[0]] if is_uniform else values
    ignored = _CHOOSING | _SHARDING | _NO_BEARING | _RESOLVED
    return (
        settings
        | plan.config.model_dump(mode="json", exclude=ignored)
        | {f"version of {name}": version for name, version in plan.versions.items()}
        | {f"task {name}": plan.task_hashes.get(name) for name in names}
    )


def _judging(episodes: list[EpisodeResult]) -> dict[str, Any]:
    used: dict[str, set[str]] = defaultdict(set)
    for episode in episodes:
        for judgement in episode.details.judgements:
            used["judge_model"].add(judgement.model)
            used["judge_mode"].add(judgement.mode)
            used["judge_prompt"].add(judgement.prompt_version)
    return {setting: ", ".join(sorted(values)) for setting, values in used.items()}
