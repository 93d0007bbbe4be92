"""Benchmarks that BrowserGym's own packages play. Listing one imports none of those packages."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from types import ModuleType

from green_service.records.task import Task

BENCHMARKS = {
    "webarena": "arenas",
    "webarenalite": "arenas",
    "webarena_verified": "arenas",
    "visualwebarena": "arenas",
    "workarena": "workarena",
    "assistantbench": "assistantbench",
}
"""Each one's module, which has `tasks`, `lacks` and `advice`."""
_EVALUATORS = {"webarena_verified": ["webarena-verified"]}
"""The packages that BrowserGym's own do not pin."""


def _module(suite: str) -> ModuleType:
    name = BENCHMARKS.get(suite, "browsergym_tasks.registered").replace("arenas", "webarena")
    return import_module(f"green_service.suites.{name}")


def modules(environ: Mapping[str, str]) -> list[str]:
    """The other modules that the operator has named. Each is a suite, and no more are imported."""
    return environ.get("WEBASSAY_BENCHMARK_MODULES", "").replace(",", " ").split()


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    listed: list[Task] = _module(suite).tasks(suite, environ)
    return listed


def suite_of(task: Task) -> str:
    """Empty for a task of any other kind."""
    return str(task.setup.get("benchmark", ""))


def browsergym_name(task: Task) -> str | None:
    """Returns the name of the task's benchmark in BrowserGym's own list, if it is there."""
    suite = suite_of(task)
    if task.driver == "miniwob":
        return "miniwob"
    if suite == "workarena":
        level = next(tag for tag in task.tags if tag in ("l1", "l2", "l3"))
        return "workarena_l1" if level == "l1" else f"workarena_{level}_agent_curriculum_eval"
    if suite == "webarenalite":
        return "webarena_lite"
    return suite if suite in BENCHMARKS else None


def warm_ups(task: Task, environ: Mapping[str, str]) -> list[Task]:
    """Returns the tasks that BrowserGym loads once it has reset this task's sites."""
    suite = suite_of(task)
    if BENCHMARKS.get(suite) != "arenas":
        return []
    listed: list[Task] = _module(suite).warm_ups(suite, environ)
    return listed


def lacks(tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
    """What is missing on this machine, each with its cure."""
    for suite in filter(None, dict.fromkeys(map(suite_of, tasks))):
        yield from _module(suite).lacks(suite, [t for t in tasks if suite_of(t) == suite], environ)


def versions(tasks: list[Task]) -> dict[str, str]:
    """Of the packages whose evaluators score these tasks."""
    found = {}
    for suite in sorted(BENCHMARKS.keys() & set(map(suite_of, tasks))):
        for package in (f"browsergym-{suite.replace('_', '-')}", *_EVALUATORS.get(suite, ())):
            with suppress(PackageNotFoundError):
                found[package] = version(package)
    return found


def advice(suite: str) -> str:
    """For someone who named a task that it does not have."""
    return str(_module(suite).advice(suite)) if suite in BENCHMARKS else ""


def aliased(name: str, tasks: Mapping[str, Task]) -> Task | None:
    """`webarena.reddit.1` is the second task that uses that site."""
    suite, _, rest = name.partition(".")
    site, _, number = rest.partition(".")
    if BENCHMARKS.get(suite) != "arenas" or not (number.isdecimal() and len(number) < 6):
        return None
    on_site = [task for task in tasks.values() if site in (task.site or "").split("+")]
    return on_site[int(number)] if int(number) < len(on_site) else None


def with_published_seeds(tasks: list[Task], environ: Mapping[str, str]) -> list[Task]:
    """Fills in the seeds that only a benchmark's own code can draw."""
    if all(task.published_seeds for task in tasks):
        return tasks
    seeded: list[Task] = _module("workarena").with_curriculum(tasks, environ)
    return seeded
