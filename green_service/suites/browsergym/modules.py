"""Offers as suites the modules that register tasks with BrowserGym, if the operator names them."""

from collections.abc import Iterator, Mapping

from green_service.records.task import Reach, Task
from green_service.suites.browsergym import BrowserGymSuite, published
from green_service.suites.browsergym.published import BenchmarkSetup
from green_service.tasks.suite import Suite
from webassay.errors import InputError

_ENTRY_POINT = "browsergym-modules"


def allowed_modules(environ: Mapping[str, str]) -> list[str]:
    """Returns the modules that the operator has named. No other is ever imported."""
    return environ.get("WEBASSAY_BENCHMARK_MODULES", "").replace(",", " ").split()


class ModuleSuite(BrowserGymSuite):
    """One module's tasks. The instance that the entry point makes stands for all such modules."""

    position = 90
    drivers = {"registered": "green_service.suites.browsergym.driver:BrowserGymDriver"}

    def members(self, environ: Mapping[str, str]) -> list[Suite]:
        return [ModuleSuite(module) for module in dict.fromkeys(allowed_modules(environ))]

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        if self.name == _ENTRY_POINT:
            raise InputError("Name the module itself, and give it to --benchmark-module too.")
        origins = published.extra_origins(environ)
        if not (ids := published.inventory("tasks", self.name, environ)):
            raise InputError(
                f"Importing {self.name} registers no task. Name the module that calls "
                "BrowserGym's register_task."
            )
        return [
            Task(
                name=id,
                suite=_ENTRY_POINT,
                driver="registered",
                setup=BenchmarkSetup(benchmark=self.name, id=id).model_dump(),
                **published.SCORING,
                reach=Reach(public=True, origins=origins),
                worker=self.name,
                extra_timeout=published.IMPORT_SECONDS,
            )
            for id in ids
        ]

    def missing(self, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
        for module in dict.fromkeys(str(task.setup["benchmark"]) for task in tasks):
            if module not in allowed_modules(environ):
                yield (
                    f"The tasks need the module {module!r}, which is imported only at your word. "
                    "If you trust it, add it to WEBASSAY_BENCHMARK_MODULES."
                )

    def browsergym_name(self, task: Task) -> str | None:
        return None
