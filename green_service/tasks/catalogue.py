"""Chooses tasks by id, glob, suite or file, and narrows the choice."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase, translate
from functools import cached_property
from pathlib import Path
from typing import Self

from green_service.extensions import OWN_PACKAGE, warning_on_failure
from green_service.records.config import Config
from green_service.records.task import Task
from green_service.requirements import require_browsergym
from green_service.tasks.suite import (
    SUITES,
    Suite,
    by_suite,
    installed_suites,
    naming_suite,
    suite_named,
    suite_of,
)
from webassay.errors import InputError, did_you_mean
from webassay.text import clip

logger = logging.getLogger(__name__)

FILE_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".toml")
MAX_WILDCARDS = 5000
"""In the patterns of one setting. Each pattern is tried on every task, unlike a plain name."""
_MAX_WIDE_RANGES = 100
"""Ranges beyond Latin-1, in a pattern's brackets, take milliseconds each to compile."""
_WILDCARD = re.compile(r"[*?\[]")
_WIDE_RANGE = re.compile(r"-[^\x00-\xff]")


def drawn(task: Task, seed: int) -> Task:
    """Returns the task with its particulars for this seed."""
    if task.drawn_by is None:
        return task
    with naming_suite(task.drawn_by, f"draw {task.name} for seed {seed}"):
        particular = suite_named(task.drawn_by).draw(task, seed)
        if particular.name != task.name:
            raise ValueError(f"it returned a task named {particular.name!r}")
        return particular.model_copy(update={"drawn_by": None, "suite": task.suite})


class Catalogue:
    """The tasks on offer: those of the installed suites, and those of the files that are added.

    Choosing never opens a file, so a remote caller's names cannot be taken for paths.
    """

    def __init__(
        self, environ: Mapping[str, str], given_vars: Mapping[str, str] | None = None
    ) -> None:
        """`given_vars` take the place of the task files' own `vars`."""
        require_browsergym()
        self.environ = environ
        self._given_vars = given_vars or {}
        self._loaded: dict[str, dict[str, Task]] = {}
        self._added: list[str] = []

    @property
    def suites(self) -> list[str]:
        """The names of the suites, less those that are opened only by name."""
        listed = [name for name, suite in self._installed.items() if suite.is_listed]
        return [*self._added, *listed]

    def working_suites(self) -> list[str]:
        """Returns `suites`, less any of another package that cannot list its tasks."""
        working = []
        for name in self.suites:
            if name in SUITES and SUITES.package_of(name) != OWN_PACKAGE:
                with warning_on_failure():
                    self._tasks_of(name)
                    working.append(name)
            else:
                working.append(name)
        return working

    def preload(self) -> None:
        """Lists the suites that the operator's settings add, so that no request waits for that."""
        for name in self._installed:
            if name not in SUITES:
                self._tasks_of(name)

    def add(self, suite: str, tasks: Iterable[Task]) -> None:
        """Offers tasks under a new suite's name."""
        if suite in self.suites:
            raise InputError(f"Two suites are named {suite!r}. Rename the file.")
        self._loaded[suite] = {task.name: task for task in tasks}
        self._added.append(suite)

    def with_files(self, names: Iterable[str]) -> Self:
        """Adds as a suite each of a local user's names that is a task file or a folder of them."""
        for name in dict.fromkeys(names):
            has_suffix = name.lower().endswith((*FILE_SUFFIXES, ".csv"))
            is_file = has_suffix or "/" in name or os.path.isfile(name)  # noqa: PTH113
            if is_file and name not in self.suites:
                files = self._read(Path(name))
                self.add(name, _unique(task for tasks in files.values() for task in tasks))
        return self

    def offer(self, path: Path) -> None:
        """Adds a server's task file, or each file of a folder, as a suite named after the file."""
        for file, tasks in self._read(path).items():
            self.add(file.stem, tasks)
        _unique(task for suite in self._added for task in self._loaded[suite].values())

    def choose(self, config: Config) -> list[Task]:
        """Returns the tasks that a config names and keeps. Raises InputError if there are none."""
        self._check_vars_are_used()
        names = dict.fromkeys(config.tasks)
        _check_patterns("tasks", names)
        _check_patterns("exclude", set(config.exclude))
        named = _unique(task for name in names for task in self._find_by_default(name, config))
        tasks = _narrow(named, config)
        if not tasks:
            raise InputError(
                f"The filters leave none of the {len(named)} tasks named. "
                "See each task's tags, site and split with: webassay tasks"
            )
        if config.seeds == "published":
            return self._with_published_seeds(tasks)
        return tasks

    def _check_vars_are_used(self) -> None:
        if not self._given_vars:
            return
        tasks = (task for suite in self._added for task in self._loaded[suite].values())
        used = {name for task in tasks for name in task.given_vars}
        if unused := sorted(self._given_vars.keys() - used):
            raise InputError(
                f"No task file has a variable named {clip(unused[0], 80)!r}. A file defines its "
                "variables under vars."
            )

    def _with_published_seeds(self, tasks: list[Task]) -> list[Task]:
        seeded = {
            task.name: task
            for suite, own in by_suite(tasks).items()
            for task in suite.with_published_seeds(own, self.environ)
        }
        if not seeded:
            raise InputError("None of these tasks has published seeds. Give --seeds a count.")
        return [seeded[task.name] for task in tasks if task.name in seeded]

    @cached_property
    def _installed(self) -> dict[str, Suite]:
        found: dict[str, Suite] = {}
        for suite in installed_suites():
            with warning_on_failure(), naming_suite(suite.name, "name its members"):
                for member in suite.members(self.environ):
                    if member is suite or not (member.name in SUITES or member.name in found):
                        found[member.name] = member
                    else:
                        logger.warning("Ignored a second suite named %r.", member.name)
        return found

    def _tasks_of(self, name: str) -> dict[str, Task]:
        if name not in self._loaded:
            # For a suite that is registered and broken, `suite_named` raises the reason.
            suite = self._installed.get(name) or suite_named(name)
            self._loaded[name] = {task.name: task for task in _list(suite, self.environ)}
        return self._loaded[name]

    def _find_by_default(self, name: str, config: Config) -> list[Task]:
        """Returns what `_find` does, less the tasks that a suite offers only when asked for them."""
        tasks = self._find(name)
        if name in self._added or name not in SUITES or config.split or config.task_ids:
            return tasks
        with naming_suite(name, "choose its default tasks"):
            return suite_named(name).default_tasks(tasks, config.site)

    def _find(self, name: str) -> list[Task]:
        """Returns the tasks that a name stands for: a suite's, one task, or a pattern's matches."""
        if name in self.suites or name in SUITES:
            return list(self._tasks_of(name).values())
        prefix = name.partition(".")[0]
        for suite in [*self._added, prefix] if prefix in SUITES else self.suites:
            with suppress(InputError):  # It is reported below, unless another suite has the task.
                if name in self._tasks_of(suite):
                    return [self._tasks_of(suite)[name]]
        known: dict[str, Task] = {}
        for suite in [*self._added, prefix] if prefix in SUITES else self.working_suites():
            known.update(self._tasks_of(suite))
        if matches := _matching(known, [name]):
            return [known[match] for match in matches]
        advice = ""
        listing = "webassay tasks"
        if prefix in SUITES:
            if aliased := suite_named(prefix).find_alias(name, known.values()):
                return [aliased]
            advice = suite_named(prefix).naming_advice()
            listing += f" {prefix}"
        hint = (
            f" {advice}" if advice else did_you_mean(name, [*known, *self._added, *self._installed])
        )
        raise InputError(f"No task named {clip(name, 200)!r}.{hint} List them: {listing}")

    def _read(self, path: Path) -> dict[Path, list[Task]]:
        # Imported late, so that listing the suites does not load the checks.
        from green_service.tasks.formats import load_tasks

        files = [path]
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on long names)
            files = sorted(file for file in path.iterdir() if file.suffix.lower() in FILE_SUFFIXES)
        if not files:
            raise InputError(f"{path} holds no task file ({', '.join(FILE_SUFFIXES)}).")
        return {file: load_tasks(file, self.environ, self._given_vars) for file in files}


def _list(suite: Suite, environ: Mapping[str, str]) -> list[Task]:
    """Returns a suite's tasks, each marked with its suite and with whether it is seeded."""
    is_seeded = type(suite).draw is not Suite.draw
    with naming_suite(suite.name, "list its tasks"):
        tasks = list(suite.tasks(environ))
        for task in tasks:
            if not isinstance(task, Task):
                raise TypeError("each task must be a SuiteTask, as build_task returns")
            task.suite = task.suite or suite.name
            if is_seeded:
                task.drawn_by = task.suite
    return _unique(tasks)


def _unique(tasks: Iterable[Task]) -> list[Task]:
    """Returns the tasks without repeats. Raises InputError if two different ones share an id."""
    by_name: dict[str, Task] = {}
    for task in tasks:
        known = by_name.setdefault(task.name, task)
        if known is not task and known != task:
            raise InputError(f"Two different tasks have the id {task.name!r}. Give each its own.")
    return list(by_name.values())


def spellings(task_name: str) -> tuple[str, str]:
    """Returns the two names that a task answers to: its whole name, and that within its suite."""
    return task_name, task_name.partition(".")[2] or task_name


def matches_any(task_name: str, patterns: list[str]) -> bool:
    """Returns whether either of a task's names equals or matches one of the patterns."""
    names = spellings(task_name)
    return any(
        name == pattern or fnmatchcase(name, pattern) for pattern in patterns for name in names
    )


def _check_patterns(setting: str, names: Iterable[str]) -> None:
    """Raises InputError for patterns that would take too long to compile or to match."""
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
    """Returns the names that equal or match one of the patterns, in one pass over the names."""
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
    """Returns text that every name which matches the pattern must contain."""
    before_brackets = pattern.partition("[")[0]
    return max(_WILDCARD.split(before_brackets), key=len)


def _narrow(tasks: list[Task], config: Config) -> list[Task]:
    """Returns the tasks that the config's filters and limit keep."""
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
        and (not splits or not splits.isdisjoint(suite_of(task).splits_of(task)))
    ][: config.limit]
