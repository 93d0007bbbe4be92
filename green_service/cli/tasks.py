"""`webassay tasks`."""

import json
import os
from typing import Annotated

import typer

from green_service.cli import options as opt
from webassay.text import counted

_LISTED = {"goal", "tags", "site", "split", "max_steps", "actions"}


def tasks(
    tasks: opt.Tasks = None,
    task_ids: opt.TaskIds = None,
    exclude: opt.Exclude = None,
    tag: opt.Tag = None,
    site: opt.Site = None,
    split: opt.Split = None,
    limit: opt.Limit = None,
    as_json: opt.Json = False,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of task files.")
    ] = False,
) -> None:
    """List tasks. This opens no browser and no site."""
    from green_service.cli import display
    from green_service.records.config import read_config
    from green_service.suites.catalogue import Catalogue

    if schema:
        from green_service.suites.formats.schema import task_schema

        print(json.dumps(task_schema(), indent=1))
        return
    catalogue = Catalogue(os.environ).with_files(tasks or [])
    filters = {"task_ids": task_ids, "exclude": exclude, "tag": tag, "site": site, "split": split}
    config, _ = read_config(filters | {"tasks": tasks or catalogue.suites, "limit": limit})
    chosen = catalogue.choose(config)
    if as_json:
        listed = [
            {"task_name": t.name} | t.model_dump(include=_LISTED, exclude_none=True) for t in chosen
        ]
        print(json.dumps(listed, indent=1))
        return
    rows = [[t.name, t.site or "", t.split or "", ", ".join(t.tags), t.goal or ""] for t in chosen]
    display.columns(["Task", "Site", "Split", "Tags", "Goal"], rows)
    display.note(counted(len(chosen), "task"))
