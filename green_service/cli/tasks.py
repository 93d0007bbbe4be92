"""`webassay tasks`, which lists and searches tasks."""

import json
import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from green_service.cli import options as opt
from green_service.records.config import Config
from green_service.runs.settings import SETTINGS, TASK_FILTERS
from webassay.errors import InputError
from webassay.flags import setting_flags
from webassay.text import clip, counted

if TYPE_CHECKING:
    from green_service.records.task import Task

_LISTED = {"goal", "tags", "site", "split", "max_steps", "actions", "published_seeds"}


@setting_flags(SETTINGS[name] for name in TASK_FILTERS)
def tasks(
    flags: dict[str, Any],
    tasks: opt.Tasks = None,
    search: Annotated[
        str | None, opt.choosing("Keep the tasks with all these words in their goal, id or tags.")
    ] = None,
    var: opt.Vars = None,
    benchmark_module: opt.BenchmarkModules = None,
    as_json: opt.Json = False,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of task files.")
    ] = False,
) -> None:
    """List tasks. This opens no browser and no site."""
    from green_service.cli import display
    from green_service.tasks.catalogue import Catalogue

    if schema:
        from green_service.tasks.formats.schema import task_schema

        print(json.dumps(task_schema(), indent=1))
        return
    opt.allow_modules(benchmark_module)
    catalogue = Catalogue(os.environ, opt.read_vars(var)).with_files(tasks or [])
    config = Config.from_values(flags | {"tasks": tasks or catalogue.working_suites()})
    chosen = catalogue.choose(config.model_copy(update={"limit": None}))
    if search:
        chosen = _search(chosen, search)
    chosen = chosen[: config.limit]
    if as_json:
        listed = [
            {"task_name": t.name} | t.model_dump(include=_LISTED, exclude_none=True) for t in chosen
        ]
        print(json.dumps(listed, indent=1))
        return
    rows = [[t.name, t.site or "", t.split or "", ", ".join(t.tags), t.goal or ""] for t in chosen]
    display.columns(["Task", "Site", "Split", "Tags", "Goal"], rows)
    display.note(counted(len(chosen), "task"))


def _search(tasks: "list[Task]", search: str) -> "list[Task]":
    """Returns the tasks that have all the words. Raises InputError if there are none."""
    from green_service.tasks.search import with_words

    if found := with_words(tasks, search):
        return found
    problem = f"{clip(search, 200)!r} is in none of the {counted(len(tasks), 'task')}."
    if unknown := sum(task.goal is None for task in tasks):
        problem += (
            f" The goals of {unknown} are not known here: they are drawn from a seed, or come with "
            "their benchmark's install (make install-bm-NAME)."
        )
    raise InputError(problem)
