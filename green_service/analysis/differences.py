"""Finds the settings and tasks that differ between two runs, and so could explain their scores."""

from collections.abc import Callable
from typing import Any

from green_service.analysis.scores import EpisodeScore
from green_service.records.comparison import ChangedSetting
from green_service.records.plan import Plan, PlannedEpisode
from green_service.records.task import Task
from green_service.store.attempts import final_attempt
from green_service.store.fingerprints import short_hash, task_hash, task_hash_by_file_names
from green_service.store.folder import RunFolder
from green_service.store.results import judge_settings

# These settings are not compared as they stand. Any other is, so that a new one is not forgotten.
_CHOOSING = {"tasks", "task_ids", "exclude", "tag", "site", "split", "limit", "seeds", "repeats"}
_SHARDING = {"shard_index", "num_shards", "num_instances"}
_NO_BEARING = {"model_name", "max_tokens", "max_cost"}
_RESOLVED = {"observe", "actions", "max_steps", "episode_timeout", "engine"}

_FOR_EACH_TASK: dict[str, Callable[[Plan, Task], Any]] = {
    "engine": Plan.engine,
    "max_steps": Plan.max_steps,
    "episode_timeout": Plan.episode_timeout,
    "actions": lambda plan, task: sorted(set(plan.actions or task.actions)),
}


def changed_settings(
    a: Plan, of_a: list[EpisodeScore], b: Plan, of_b: list[EpisodeScore]
) -> list[ChangedSetting]:
    """Returns the settings whose values in effect differ, for the paired episodes."""
    names = list(dict.fromkeys(episode.task_name for episode in of_a))
    first, second = _settings(a, names), _settings(b, names)
    # A suite's packages are recorded only by the runs that play it.
    for package in sorted(a.versions.keys() & b.versions.keys()):
        first[f"version of {package}"] = a.versions[package]
        second[f"version of {package}"] = b.versions[package]
    judging_a = judge_settings({judge for episode in of_a for judge in episode.judges})
    judging_b = judge_settings({judge for episode in of_b for judge in episode.judges})
    # A run that is not judged yet has no judge to differ, and gets a warning of its own.
    if judging_a and judging_b:
        first |= {setting: ", ".join(values) for setting, values in judging_a.items()}
        second |= {setting: ", ".join(values) for setting, values in judging_b.items()}
    return [
        ChangedSetting(setting=name, a=first.get(name), b=second.get(name))
        for name in first | second
        if first.get(name) != second.get(name)
    ]


def changed_plans(
    a: Plan, of_a: list[EpisodeScore], b: Plan, of_b: list[EpisodeScore]
) -> list[ChangedSetting]:
    """Returns the settings and the tasks that differ, as far as the plans alone show them."""
    by_content = a.file_hashes is not None and b.file_hashes is not None
    changed = changed_settings(a, of_a, b, of_b)
    for name in dict.fromkeys(episode.task_name for episode in of_a):
        hash_a, hash_b = _planned_hash(a, name, by_content), _planned_hash(b, name, by_content)
        if hash_a != hash_b:
            changed.append(ChangedSetting(setting=f"task {name}", a=hash_a, b=hash_b))
    return changed


def changed_tasks(a: RunFolder, b: RunFolder, paired: list[EpisodeScore]) -> list[ChangedSetting]:
    """Returns the tasks that the two runs did not play alike, each with its hash in both."""
    by_content = a.plan.file_hashes is not None and b.plan.file_hashes is not None
    planned_a, planned_b = a.episodes_by_key(), b.episodes_by_key()
    hashes: dict[str, tuple[list[str], list[str]]] = {}
    for episode in paired:
        name = episode.task_name
        if name not in hashes:
            hashes[name] = (
                [_planned_hash(a.plan, name, by_content)],
                [_planned_hash(b.plan, name, by_content)],
            )
        if a.plan.tasks_by_name[name].drawn_by:
            drawn_a = _drawn_hash(a, planned_a[episode.key])
            drawn_b = _drawn_hash(b, planned_b[episode.key])
            if drawn_a and drawn_b:  # A lost task.json is reported as damage, and is no change.
                hashes[name][0].append(drawn_a)
                hashes[name][1].append(drawn_b)
    return [
        ChangedSetting(setting=f"task {name}", a=_combined(of_a), b=_combined(of_b))
        for name, (of_a, of_b) in hashes.items()
        if of_a != of_b
    ]


def _planned_hash(plan: Plan, name: str, by_content: bool) -> str:
    if by_content:
        return plan.task_hashes.get(name, "")
    # An earlier release hashed the files' paths, so its hashes cannot be set beside today's.
    return task_hash_by_file_names(plan.tasks_by_name[name])


def _drawn_hash(run: RunFolder, planned: PlannedEpisode) -> str | None:
    attempt = final_attempt(run.attempts(planned))
    task = attempt.drawn_task() if attempt else None
    return task_hash(task, {}) if task else None


def _combined(hashes: list[str]) -> str:
    return hashes[0] if len(hashes) == 1 else short_hash(" ".join(hashes))


def _settings(plan: Plan, names: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {"observe": sorted(set(plan.observe))}
    settings["prompt version"] = plan.prompt_version
    settings["HTML in the prompt"] = "always" if plan.asks_for_html else "where needed"
    for setting, read in _FOR_EACH_TASK.items():
        values = {name: read(plan, plan.tasks_by_name[name]) for name in names}
        is_uniform = all(value == values[names[0]] for value in values.values())
        settings[setting] = values[names[0]] if is_uniform else values
    ignored = _CHOOSING | _SHARDING | _NO_BEARING | _RESOLVED
    settings |= plan.config.model_dump(mode="json", exclude=ignored)
    return settings | {"max_batch": plan.config.max_batch or 1}
