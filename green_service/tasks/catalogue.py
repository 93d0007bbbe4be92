"""Chooses tasks by id, glob, suite or file, and narrows the choice."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase, translate
from importlib import import_module
from pathlib import Path
from typing import Self

from green_service.records.config import Config
from green_service.records.task import Task
from green_service.suites import browsergym_tasks as benchmarks
from green_service.suites.browsergym import BENCHMARKS
from green_service.tasks import downloads
from green_service.tasks.downloads import DOWNLOADS
from webassay.errors import InputError, did_you_mean
from webassay.text import clip

SUITES = {
    "miniwob": "green_service.suites.miniwob",
    "shop": "green_service.suites.shop",
    "shop-safe": "green_service.suites.shop_safe",
    "sheets": "green_service.suites.sheets",
    "gitea": "green_service.suites.gitea",
    "modality": "green_service.suites.modality",
}
FILE_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".toml")
MAX_WILDCARDS = 5000
"""In the patterns of one setting. Each pattern is tried on every task, unlike a plain name."""
_MAX_WIDE_RANGES = 100
"""Ranges beyond Latin-1, in a pattern's brackets, take milliseconds each to compile."""
_WILDCARD = re.compile(r"[*?\[]")
_WIDE_RANGE = re.compile(r"-[^\x00-\xff]")


def drawn(task: Task, seed: int) -> Task:
    """The task with its particulars for this seed."""
    if task.drawn_by is None:
        return task
    particular: Task = import_module(SUITES[task.drawn_by]).draw(task, seed)
    return particular


class Catalogue:
    """The tasks on offer. It opens only the files that it is handed, never one that is chosen."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ
        self._loaded: dict[str, dict[str, Task]] = {}
        self._added: list[str] = []

    @property
    def suites(self) -> list[str]:
        """Less those that need a download, which are opened only by name."""
        return [*self._added, *SUITES, *BENCHMARKS, *benchmarks.modules(self.environ)]

    def add(self, suite: str, tasks: Iterable[Task]) -> None:
        if suite in self._added or suite in SUITES:
            raise InputError(f"Two suites are named {suite!r}. Rename the file.")
        self._loaded[suite] = {task.name: task for task in tasks}
        self._added.append(suite)

    def with_files(self, names: Iterable[str]) -> Self:
        """For the command line: each name that is a file or a folder of them becomes a suite."""
        for name in dict.fromkeys(names):
            is_file = name.lower().endswith(FILE_SUFFIXES) or "/" in name or os.path.isfile(name)  # noqa: PTH113
            if is_file and name not in self.suites:
                self.add(name, _unique(task for _, tasks in _read(Path(name)) for task in tasks))
        return self

    def offer(self, path: Path) -> None:
        """For a server: a file, or each file of a folder, becomes a suite under its stem."""
        for file, tasks in _read(path):
            self.add(file.stem, tasks)
        _unique(task for suite in self._added for task in self._loaded[suite].values())

    def choose(self, config: Config) -> list[Task]:
        """Raises InputError rather than choose nothing."""
        names = dict.fromkeys(config.tasks)
        _check_patterns("tasks", names)
        _check_patterns("exclude", set(config.exclude))
        named = _unique(task for name in names for task in self._find(name))
        tasks = _narrow(named, config)
        if not tasks:
            raise InputError(
                f"The filters leave none of the {len(named)} tasks named. "
                "See each task's tags, site and split with: webassay tasks"
            )
        if config.seeds == "published":
            return benchmarks.with_published_seeds(tasks, self.environ)
        return tasks

    def _suite(self, suite: str) -> dict[str, Task]:
        if suite not in self._loaded:
            if suite in DOWNLOADS:
                tasks = downloads.tasks(suite, self.environ)
            elif suite in SUITES:
                tasks = import_module(SUITES[suite]).tasks(self.environ)
            else:
                tasks = benchmarks.tasks(suite, self.environ)
            self._loaded[suite] = {task.name: task for task in tasks}
        return self._loaded[suite]

    def _find(self, name: str) -> list[Task]:
        if name in self.suites or name in DOWNLOADS:
            return list(self._suite(name).values())
        prefix = name.partition(".")[0]
        is_suite = prefix in SUITES or prefix in DOWNLOADS or prefix in BENCHMARKS
        suites = [*self._added, prefix] if is_suite else self.suites
        for suite in suites:
            with suppress(InputError):  # It is raised below, unless another suite has the task.
                if name in self._suite(suite):
                    return [self._suite(suite)[name]]
        known: dict[str, Task] = {}
        for suite in suites:
            known.update(self._suite(suite))
        if matches := _matching(known, [name]):
            return [known[match] for match in matches]
        if aliased := benchmarks.aliased(name, known):
            return [aliased]
        listing = f"webassay tasks {prefix}" if is_suite else "webassay tasks"
        advice = benchmarks.advice(prefix) or did_you_mean(name, [*known, *self.suites, *DOWNLOADS])
        raise InputError(f"No task named {clip(name, 200)!r}.{advice} List them: {listing}")


def _read(path: Path) -> list[tuple[Path, list[Task]]]:
    from green_service.tasks.formats import load_tasks

    if not os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on long names)
        return [(path, load_tasks(path))]
    if not (files := sorted(f for f in path.iterdir() if f.suffix.lower() in FILE_SUFFIXES)):
        raise InputError(f"{path} holds no task file ({', '.join(FILE_SUFFIXES)}).")
    return [(file, load_tasks(file)) for file in files]


def _unique(tasks: Iterable[Task]) -> list[Task]:
    by_name: dict[str, Task] = {}
    for task in tasks:
        if (known := by_name.setdefault(task.name, task)) is not task and known != task:
            raise InputError(f"Two different tasks have the id {task.name!r}. Give each its own.")
    return list(by_name.values())


def spellings(task_name: str) -> tuple[str, str]:
    """A task answers to its whole name, and to its name within its suite."""
    return task_name, task_name.partition(".")[2] or task_name


def matches_any(task_name: str, patterns: list[str]) -> bool:
    names = spellings(task_name)
    return any(
        name == pattern or fnmatchcase(name, pattern) for pattern in patterns for name in names
    )


def _check_patterns(setting: str, names: Iterable[str]) -> None:
    patterns = [name for name in names if _WILDCARD.search(name)]
    wildcards = len(_WILDCARD.findall("".join(patterns)))
    if wildcards > MAX_WILDCARDS:
        raise InputError(
            f"{setting} holds {wildcards} wildcards (*, ? and [), and the limit is "
            f"{MAX_WILDCARDS}. Use fewer patterns, or whole names."
        )
    bracketed = "".join(pattern.partition("[")[2] for pattern in patterns)
    if len(_WIDE_RANGE.findall(bracketed)) > _MAX_WIDE_RANGES:
        raise InputError(
            f"{setting} holds over {_MAX_WIDE_RANGES} ranges of characters beyond Latin-1. "
            "Use fewer patterns, or whole names."
        )


def _matching(names: Collection[str], patterns: Iterable[str]) -> list[str]:
    """The names that equal or match one of the patterns, found in one pass over the names."""
    exact = set(patterns)
    all_names = "\n".join(names)
    # A text search rules a pattern out far faster than trying it on every name would.
    globs = [
        translate(pattern)
        for pattern in exact
        if _WILDCARD.search(pattern) and _longest_literal(pattern) in all_names
    ]
    if not globs:
        return [name for name in names if name in exact]
    any_glob = re.compile("|".join(globs))
    return [name for name in names if name in exact or any_glob.match(name)]


def _longest_literal(pattern: str) -> str:
    """Text that every name which matches the pattern must contain."""
    before_brackets = pattern.partition("[")[0]
    return max(_WILDCARD.split(before_brackets), key=len)


def _narrow(tasks: list[Task], config: Config) -> list[Task]:
    ids = set(config.task_ids)
    known = {spelling for task in tasks for spelling in spellings(task.name)}
    if missing := sorted(ids - known):
        raise InputError(
            f"task_ids names {clip(missing[0], 200)!r}, which is not among the chosen tasks."
            + did_you_mean(missing[0], known)
        )
    excluded = set(_matching(known, config.exclude))
    tags, sites, splits = set(config.tag), set(config.site), set(config.split)
    return [
        task
        for task in tasks
        if (not ids or not ids.isdisjoint(spellings(task.name)))
        and excluded.isdisjoint(spellings(task.name))
        and (not tags or not tags.isdisjoint(task.tags))
        and (not sites or task.site in sites)
        and (not splits or task.split in splits)
    ][: config.limit]
