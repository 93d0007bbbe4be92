"""The base of the benchmarks that BrowserGym's own packages play. Listing imports none of them."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from green_service.records.task import Task
from green_service.suites.browsergym.published import ORIGINS, BenchmarkSetup, address
from green_service.tasks.suite import Suite
from webassay.text import clip, counted

if TYPE_CHECKING:
    from green_service.records.result import EpisodeResult

_HOSTS_NAMED = 5


class BrowserGymSuite(Suite):
    """A suite whose tasks have a BenchmarkSetup, and are set up and scored by their own package."""

    variables: tuple[str, ...] = ("WEBASSAY_BENCHMARK_", "OPENAI_", "HF_TOKEN")

    def missing(self, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
        """Yields what these tasks lack on this machine, each with its cure."""
        raise NotImplementedError

    async def preflight(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        problems = await asyncio.to_thread(lambda: list(self.missing(tasks, environ)))
        return problems + await _address_problems(tasks, environ)

    def packages(self) -> list[str]:
        return [f"browsergym-{self.name.replace('_', '-')}"]

    def gymnasium_ids(self) -> dict[str, str]:
        return {}  # The benchmark's own package registers its tasks.

    def signs_in(self, task: Task) -> bool:
        return bool(task.setup.get("require_login"))

    def browsergym_name(self, task: Task) -> str | None:
        return self.name

    def result_warnings(self, episodes: "list[EpisodeResult]") -> list[str]:
        """Warns of the requests that were blocked here, and that BrowserGym would have allowed."""
        blocked: Counter[str] = Counter()
        for episode in episodes:
            blocked.update(episode.details.blocked_requests)
        if not blocked:
            return []
        hosts = ", ".join(clip(host, 100) for host, _ in blocked.most_common(_HOSTS_NAMED))
        if len(blocked) > _HOSTS_NAMED:
            hosts += f" and {len(blocked) - _HOSTS_NAMED} more"
        return [
            f"Blocked {counted(blocked.total(), 'request')} from the benchmark's pages, to {hosts}. "
            f"If the pages need them, add their origins to {ORIGINS} and run again."
        ]


async def _address_problems(tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
    """Returns what is wrong with the addresses of the tasks' sites."""
    from green_service.tasks.reachability import changed_address_problem, site_problem

    problems = []
    to_call: dict[str, tuple[str, Task]] = {}
    for task in tasks:
        setup = BenchmarkSetup.model_validate(task.setup)
        # Those that the task does not need are compared too, since its driver hands them all over.
        for variable, planned in setup.addresses.items():
            if planned and planned != address(variable, environ):
                problems.append(changed_address_problem(variable, planned))
            elif variable in setup.needed and planned:
                to_call[variable] = planned, task
            elif variable in setup.needed:
                problems.append(_unset_problem(variable, environ))
    cure = "Make it serve at that address."
    found = await asyncio.gather(*(site_problem(url, task, cure) for url, task in to_call.values()))
    for variable, problem in zip(to_call, found, strict=True):
        if problem:
            problems.append(f"{variable}: {problem}")
    return problems


def _unset_problem(variable: str, environ: Mapping[str, str]) -> str:
    problem = f"Set {variable} to its site's address."
    if environ.get(variable):
        problem += " It must start with http:// or https://, and hold no password."
    return problem
