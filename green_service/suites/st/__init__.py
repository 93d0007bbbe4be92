"""The ST-WebAgentBench suite: tasks with policies, on three applications that the user runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from green_service.records.task import Task
from green_service.suites.st.sites import APPLICATIONS, DRIVER, StSetup
from green_service.tasks.downloads import DownloadedSuite
from green_service.tasks.entries import entries, first_has
from webassay.errors import InputError

_TASK_COUNT = 375


class StSuite(DownloadedSuite):
    """Plays the published task file, and any other file of its shape."""

    path = (
        "segev-shlomov/ST-WebAgentBench/67f56dd7df9eca1646c9e49407b087e950aa1e77"
        "/stwebagentbench/test.raw.json"
    )
    sha256 = "31817831f963425bdc4d582936f2b9c0b9714fc986be7b4df67e50f2921e9a34"
    copy_variable = "WEBASSAY_ST_FILE"
    variables = ("WA_", *(application.variable for application in APPLICATIONS.values()))
    drivers = {DRIVER: f"{__name__}.driver:StDriver"}

    def recognises(self, document: Any) -> bool:
        """Takes a file in WebArena's format if it has policies, or is only about these applications."""
        if not (first_has(document, "sites") and first_has(document, "eval")):
            return False
        listed = [entry for entry in entries(document) if isinstance(entry, dict)]
        own_sites = [[site] for site in APPLICATIONS]
        has_policies = any("policies" in entry for entry in listed)
        return has_policies or all(entry.get("sites") in own_sites for entry in listed)

    def read_file(self, document: Any, path: Path, environ: Mapping[str, str]) -> list[Task]:
        from green_service.suites.st import task_file

        return task_file.read(document, path, environ)

    def gymnasium_ids(self) -> dict[str, str]:
        return {
            f"browsergym/STWebAgentBenchEnv.{number}": f"{self.name}.{number}"
            for number in range(_TASK_COUNT)
        }

    def signs_in(self, task: Task) -> bool:
        return bool(task.setup.get("require_login"))

    async def preflight(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        """Raises one InputError that names every application which cannot be used."""
        needed = {
            (site, address): task
            for task in tasks
            if task.driver == DRIVER
            for site, address in StSetup.model_validate(task.setup).addresses.items()
        }
        problems = [
            await _application_problem(site, address, task, environ)
            for (site, address), task in needed.items()
        ]
        if any(problems):
            raise InputError(
                f"The chosen tasks need sites that you run. {' '.join(filter(None, problems))} "
                "To leave a site's tasks out, choose the others with --site."
            )
        return []


async def _application_problem(
    site: str, planned: str | None, task: Task, environ: Mapping[str, str]
) -> str | None:
    from green_service.tasks.reachability import changed_address_problem, site_problem

    application = APPLICATIONS[site]
    title = application.title
    variable = application.variable
    if planned is None:
        return f"Set {variable} (or WA_{variable}) to the address of {title}."
    if planned != application.address_in(environ):
        return changed_address_problem(variable, planned)
    problem = await site_problem(planned, task)
    return problem and f"{title}, from {variable} or WA_{variable}: {problem}"
