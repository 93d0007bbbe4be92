"""`webassay play`, which serves one task's site to a person or an outside agent."""

import os
from pathlib import Path
from typing import Annotated

import typer

from webassay.command import Host, Port
from webassay.errors import InputError
from webassay.text import clip

_CAMEL_PROJECT, _CAMEL_FILE = "shopping_mall", "task.json"


def play(
    task: Annotated[
        str | None,
        typer.Argument(metavar="TASK", help="An id, such as shop.add-1, or a task file."),
    ] = None,
    task_id: Annotated[
        str | None, typer.Option("--task-id", "--task-ids", help="Which task of the file.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws a suite's task.")] = 0,
    host: Host = "127.0.0.1",
    port: Port = 5001,
    project: Annotated[
        str | None,
        typer.Option(help=f"{_CAMEL_PROJECT}, as in CAMEL: TASK is by default ./{_CAMEL_FILE}."),
    ] = None,
) -> None:
    """Serve one task's site to a person or an outside agent, until its goal is met."""
    from green_service.cli.hosting import host_task
    from green_service.records.config import Config
    from green_service.runs.task_choice import choose_tasks

    if project not in (None, _CAMEL_PROJECT):
        raise InputError(f"There is no project {clip(project or '', 80)!r}. Use {_CAMEL_PROJECT}.")
    if not task and not project:
        raise InputError("Name a task or a task file, such as: webassay play shop.add-1")
    name = task or (_CAMEL_FILE if Path(_CAMEL_FILE).is_file() else "shop.add-2")
    config = Config.from_values({"tasks": [name], "task_ids": task_id})
    first, *others = choose_tasks(config, os.environ)
    if others:
        raise InputError(
            f"{name} holds {len(others) + 1} tasks. Choose one, such as: --task-id {first.name}"
        )
    host_task(first, seed, host, port)
