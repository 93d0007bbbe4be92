"""Chooses tasks by id, glob or suite, and narrows the choice."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib import import_module

from green_service.records.config import Config
from green_service.records.task import Task
from webassay.errors import InputError, did_you_mean
from webassay.text import clip

SUITES = {"miniwob": "green_service.suites.miniwob"}


class Catalogue:
    """The tasks on offer. A suite is loaded when it is first named."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._loaded: dict[str, dict[str, Task]] = {}

    @property
    def suites(self) -> list[str]:
        return list(SUITES)

    def choose(self, config: Config) -> list[Task]:
        """Raises InputError rather than choose nothing."""
        named = {
            task.name: task for name in dict.fromkeys(config.tasks) for task in self._find(name)
        }
        tasks = _narrow(list(named.values()), config)
        if not tasks:
            raise InputError(
                f"The filters leave none of the {len(named)} tasks named. "
                "See each task's tags, site and split with: webassay tasks"
            )
        return tasks

    def _suite(self, suite: str) -> dict[str, Task]:
        if suite not in self._loaded:
            tasks = import_module(SUITES[suite]).tasks(self._environ)
            self._loaded[suite] = {task.name: task for task in tasks}
        return self._loaded[suite]

    def _find(self, name: str) -> list[Task]:
        if name in self.suites:
            return list(self._suite(name).values())
        prefix = name.partition(".")[0]
        suites = [prefix] if prefix in self.suites else self.suites
        known = {task.name: task for suite in suites for task in self._suite(suite).values()}
        if name in known:
            return [known[name]]
        if matches := [task for task in known.values() if fnmatchcase(task.name, name)]:
            return matches
        listing = f"webassay tasks {prefix}" if prefix in self.suites else "webassay tasks"
        raise InputError(
            f"No task named {clip(name, 200)!r}.{did_you_mean(name, [*known, *self.suites])} "
            f"List them: {listing}"
        )


def spellings(task_name: str) -> tuple[str, str]:
    """A task answers to its whole name, and to its name within its suite."""
    return task_name, task_name.partition(".")[2] or task_name


def matches_any(task_name: str, patterns: list[str]) -> bool:
    names = spellings(task_name)
    return any(
        name == pattern or fnmatchcase(name, pattern) for pattern in patterns for name in names
    )


def _narrow(tasks: list[Task], config: Config) -> list[Task]:
    ids = set(config.task_ids)
    known = {spelling for task in tasks for spelling in spellings(task.name)}
    if missing := sorted(ids - known):
        raise InputError(
            f"task_ids names {clip(missing[0], 200)!r}, which is not among the chosen tasks."
            + did_you_mean(missing[0], known)
        )
    return [
        task
        for task in tasks
        if (not ids or not ids.isdisjoint(spellings(task.name)))
        and not matches_any(task.name, config.exclude)
        and (not config.tag or not set(config.tag).isdisjoint(task.tags))
        and (not config.site or task.site in config.site)
        and (not config.split or task.split in config.split)
    ][: config.limit]
