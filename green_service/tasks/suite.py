"""The Suite class, which every benchmark extends, and the registry of installed suites."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from green_service.extensions import Registry, entries_in, explaining_failure, warning_on_failure
from green_service.records.setup import SiteStep
from green_service.records.task import Task
from webassay.errors import InputError

if TYPE_CHECKING:
    from green_service.records.result import EpisodeResult

SuiteTask = Task
"""The public name of a suite's tasks. `green_service.Task` is another class, for `gym.make`."""


class Suite(ABC):
    """A named set of tasks, with all that is needed to play them. See docs/guides/extending.md.

    Only `tasks` must be defined, and most suites need no more than the first group of members.
    Every command imports each suite's module, so import anything slow inside the methods.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        """The name of its entry point. By custom, its tasks' names begin with this and a dot."""

    # What most suites define.

    variables: Sequence[str] = ()
    """Workers on other machines are sent the variables whose names start with one of these."""

    @abstractmethod
    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        """Returns every task. This is used for listing too, so it should be quick."""

    def draw(self, task: Task, seed: int) -> Task:
        """Returns a task's particulars for a seed. A suite that defines this is seeded."""
        return task

    async def preflight(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        """Returns all that keeps these tasks from being played, each as a sentence with its cure."""
        return []

    def packages(self) -> list[str]:
        """Returns the packages, beside the suite's own, whose versions a run records."""
        return []

    def needs_html(self, task: Task, axtree: str) -> bool:
        """Returns whether this tree of a task's page is too little, so the prompt keeps the HTML."""
        return False

    # Listing and naming tasks.

    is_listed: bool = True
    """False for a suite that is opened only by name, as when its tasks must be downloaded."""
    position: int = 100
    """Suites are listed, and asked about a task file, in this order and then by name."""

    def members(self, environ: Mapping[str, str]) -> list["Suite"]:
        """Returns the suites to offer, for an entry point that stands for several."""
        return [self]

    def default_tasks(self, tasks: list[Task], sites: Sequence[str]) -> list[Task]:
        """Returns the tasks that the suite's name stands for, when no split or id is asked for.

        `sites` are those that the user has asked for, if any.
        """
        return tasks

    def splits_of(self, task: Task) -> set[str]:
        """Returns the splits that a task is in: its own, and any that takes that one in."""
        return {task.split} if task.split else set()

    def find_alias(self, name: str, tasks: Iterable[Task]) -> Task | None:
        """Returns the task that a name stands for, when no task has that name."""
        return None

    def naming_advice(self) -> str:
        """Returns a sentence for someone who named a task that the suite does not have."""
        return ""

    def gymnasium_ids(self) -> dict[str, str]:
        """Returns the ids to register with Gymnasium, each with the name of its task."""
        return {task.name: task.name for task in self.tasks({})} if self.is_listed else {}

    # Task files.

    setup_steps: Sequence[type[SiteStep]] = ()
    """Set-up steps that any task file may use."""

    def recognises(self, document: Any) -> bool:
        """Returns whether a parsed file is in the suite's own format."""
        return False

    def read_file(self, document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
        """Returns the tasks of a file that `recognises` accepted."""
        raise NotImplementedError

    def generate(
        self, count: int, seed: int, kinds: list[str], source: Path | None
    ) -> tuple[dict[str, Any], list[str]]:
        """Returns a new task file's content, and the kinds of task that `source` does not allow."""
        raise NotImplementedError

    # A published benchmark's own browser set-up and rules.

    drivers: Mapping[str, str] = {}
    """The `module:Class` of each name that its tasks give as `driver`. Only workers import them."""
    setup_folders: Mapping[str, Sequence[str]] = {}
    """The keys of `setup` that name a folder, each with the subfolders that a task's hash covers."""

    def signs_in(self, task: Task) -> bool:
        """Returns whether the driver types a password, which a trace would give away."""
        return False

    def browsergym_name(self, task: Task) -> str | None:
        """Returns the name of the task's benchmark in BrowserGym's own list, if it is there."""
        return None

    def with_published_seeds(self, tasks: list[Task], environ: Mapping[str, str]) -> list[Task]:
        """Returns the tasks to play for `--seeds published`, each with its `published_seeds`."""
        return tasks

    async def prepare(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        """Does the last work before a run, once every preflight has passed. Returns warnings."""
        return []

    async def reset_sites(self, server: str, sites: Sequence[str]) -> None:
        """Restores the sites through the server that its tasks' `reset` variable names."""
        raise InputError(f"The suite {self.name!r} has no way to reset its sites.")

    def warm_ups(self, environ: Mapping[str, str]) -> list[Task]:
        """Returns the tasks that the published protocol loads after a reset."""
        return []

    def result_warnings(self, episodes: "list[EpisodeResult]") -> list[str]:
        """Returns warnings for a run's result, given the episodes of this suite."""
        return []


class _NoSuite(Suite):
    """Gives the default behaviour to the tasks that belong to no suite, such as a task file's."""

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        return []


_NO_SUITE = _NoSuite("")
SUITES: Registry[Suite] = Registry("suite", Suite, lambda: entries_in("webassay.suites"))


def naming_suite(name: str, doing: str) -> AbstractContextManager[None]:
    """Turns a crash in a suite's code into an InputError that names the suite."""
    return explaining_failure(f"The suite {name!r}", doing)


@cache
def suite_named(name: str) -> Suite:
    """Returns an installed suite. Raises InputError if there is none, or it is broken."""
    with naming_suite(name, "load"):
        suite = SUITES.load(name)(name)
        # As prefixes, the letters of a text would send most of the environment to other machines.
        if isinstance(suite.variables, str) or not all(suite.variables):
            raise TypeError("`variables` must be a list of names or prefixes")
    return suite


@cache
def installed_suites() -> list[Suite]:
    """Returns the installed suites in their order. A broken one is left out, with a warning."""
    suites = []
    for name in SUITES:
        with warning_on_failure():
            suites.append(suite_named(name))
    return sorted(suites, key=lambda suite: (suite.position, suite.name))


def suite_of(task: Task) -> Suite:
    """Returns the suite that a task belongs to. Raises InputError if it is not installed."""
    name = task.suite or task.drawn_by
    if task.is_data:
        return suite_named(name) if name else _NO_SUITE
    # Only a suite that has the driver will do. Otherwise a stored plan could name another suite,
    # and so skip the preflight that guards this driver.
    candidates = [suite_named(name)] if name else installed_suites()
    owners = {suite.name: suite for suite in candidates if task.driver in suite.drivers}
    if not owners:
        raise InputError(f"No installed suite has the driver {task.driver!r} of {task.name!r}.")
    # Release 0.1.0 stored no `suite`, and named in the set-up those that share a driver.
    return owners.get(str(task.setup.get("benchmark"))) or next(iter(owners.values()))


def by_suite(tasks: Iterable[Task]) -> dict[Suite, list[Task]]:
    """Groups tasks by the suite that they belong to."""
    groups = defaultdict(list)
    for task in tasks:
        groups[suite_of(task)].append(task)
    return groups


def recorded_versions(tasks: Iterable[Task]) -> dict[str, str]:
    """Returns the version of each installed package that these tasks' suites depend on."""
    versions = {}
    for suite in by_suite(tasks):
        own = [SUITES.package_of(suite.name)] if suite.name in SUITES else []
        for package in [*own, *suite.packages()]:
            with suppress(PackageNotFoundError):  # The preflight names any that is needed.
                versions[package] = version(package)
    return versions


def result_warnings(played: "Iterable[tuple[Task, EpisodeResult]]") -> list[str]:
    """Returns what the suites have to say about a run's episodes."""
    episodes = defaultdict(list)
    for task, episode in played:
        with suppress(InputError):  # A stored run can be read where its suite is not installed.
            episodes[suite_of(task)].append(episode)
    warnings = []
    for suite, own in episodes.items():
        with warning_on_failure(), naming_suite(suite.name, "give its warnings"):
            warnings += suite.result_warnings(own)
    return warnings
