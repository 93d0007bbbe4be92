"""`webassay tasks`."""

import json
import os
from typing import TYPE_CHECKING, Annotated

import typer

from green_service.cli import options as opt
from webassay.errors import InputError
from webassay.text import clip, counted

if TYPE_CHECKING:
    from green_service.records.task import Task

_LISTED = {"goal", "tags", "site", "split", "max_steps", "actions", "published_seeds"}


def tasks(
    tasks: opt.Tasks = None,
    task_ids: opt.TaskIds = None,
    exclude: opt.Exclude = None,
    tag: opt.Tag = None,
    site: opt.Site = None,
    split: opt.Split = None,
    limit: opt.Limit = None,
    search: Annotated[
        str | None, opt.choosing("Keep the tasks with all these words in their goal, id or tags.")
    ] = None,
    benchmark_module: opt.BenchmarkModules = None,
    as_json: opt.Json = False,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of task files.")
    ] = False,
) -> None:
    """List tasks. This opens no browser and no site."""
    from green_service.cli import display
    from green_service.records.config import read_config
    from green_service.tasks.catalogue import Catalogue

    if schema:
        from green_service.tasks.formats.schema import task_schema

        print(json.dumps(task_schema(), indent=1))
        return
    opt.allow_modules(benchmark_module)
    catalogue = Catalogue(os.environ).with_files(tasks or [])
    filters = {"task_ids": task_ids, "exclude": exclude, "tag": tag, "site": site, "split": split}
    config, _ = read_config(
        filters | {"tasks": tasks or catalogue.working_suites(), "limit": limit}
    )
    chosen = catalogue.choose(config.model_copy(update={"limit": None}))
    chosen = (_found(chosen, search) if search else chosen)[:limit]
    if as_json:
        listed = [
            {"task_name": t.name} | t.model_dump(include=_LISTED, exclude_none=True) for t in chosen
        ]
        print(json.dumps(listed, indent=1))
        return
    rows = [[t.name, t.site or "", t.split or "", ", ".join(t.tags), t.goal or ""] for t in chosen]
    display.columns(["Task", "Site", "Split", "Tags", "Goal"], rows)
    display.note(counted(len(chosen), "task"))


def _found(tasks: "list[Task]", search: str) -> "list[Task]":
    words = search.lower().split()
    texts = (" ".join([task.name, task.goal or "", *task.tags]).lower() for task in tasks)
    if found := [t for t, text in zip(tasks, texts, strict=True) if all(w in text for w in words)]:
        return found
    unknown = sum(task.goal is None for task in tasks)
    hint = (
        f" The goals of {unknown} are not known here: they are drawn from a seed, or come with "
        "their benchmark's install (make install-bm-NAME)."
    )
    raise InputError(
        f"{clip(search, 200)!r} is in none of the {counted(len(tasks), 'task')}."
        + hint * bool(unknown)
    )
