"""Any other tasks that a module registers with BrowserGym, once the operator has named it."""

from collections.abc import Iterator, Mapping

from green_service.records.task import Reach, Task
from green_service.suites.browsergym import modules, published
from green_service.suites.browsergym.published import BenchmarkSetup
from webassay.errors import InputError


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    origins = published.extra_origins(environ)
    if not (ids := published.inventory("tasks", suite, environ)):
        raise InputError(
            f"Importing {suite} registers no task. Name the module that calls BrowserGym's "
            "register_task."
        )
    return [
        Task(
            name=id,
            driver="registered",
            setup=BenchmarkSetup(benchmark=suite, id=id).model_dump(),
            **published.SCORING,
            reach=Reach(public=True, origins=origins),
            worker=suite,
            extra_timeout=published.IMPORT_SECONDS,
        )
        for id in ids
    ]


def lacks(suite: str, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
    if suite not in modules(environ):
        yield (
            f"The tasks need the module {suite!r}, which is imported only at your word. "
            "If you trust it, add it to WEBASSAY_BENCHMARK_MODULES."
        )
