"""Tasks as only this machine's user can name them: files, prompts, earlier runs, a signed-in state."""

import os
from collections.abc import Sequence
from pathlib import Path

from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.runs.reruns import restore_access
from green_service.tasks.catalogue import Catalogue
from webassay.errors import InputError

ADHOC = "adhoc"


def choose_tasks(
    config: Config,
    storage_state: Path | None = None,
    prompts: Sequence[str] = (),
    start_urls: Sequence[str] = (),
    earlier: Plan | None = None,
) -> list[Task]:
    catalogue = Catalogue(os.environ).with_files(config.tasks)
    if prompts or start_urls:
        catalogue.add(ADHOC, _adhoc(prompts, start_urls))
    if earlier:
        restore_access(earlier.tasks)
        catalogue.add(earlier.run_id, earlier.tasks)
    tasks = catalogue.choose(config)
    if storage_state:
        if not (own := [task for task in tasks if task.driver == "page" and not task.drawn_by]):
            raise InputError("--storage-state is for task files and prompts, and none was chosen.")
        for task in own:
            task.setup["storage_state"] = str(storage_state.absolute())
    return tasks


def _adhoc(prompts: Sequence[str], start_urls: Sequence[str]) -> list[Task]:
    from green_service.tasks.formats import native

    if not prompts or len(start_urls) not in (0, 1, len(prompts)):
        raise InputError("Give one --start-url for all the --prompts, or one for each.")
    urls = start_urls if len(start_urls) > 1 else [next(iter(start_urls), None)] * len(prompts)
    names = [ADHOC] if len(prompts) == 1 else [f"{ADHOC}-{n + 1}" for n in range(len(prompts))]
    entries = [
        {"id": n, "goal": p, "start_url": u} for n, p, u in zip(names, prompts, urls, strict=True)
    ]
    return native.read(entries, Path(ADHOC))
